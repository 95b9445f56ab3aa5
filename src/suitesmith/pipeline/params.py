"""Reading params.yaml, and composing it from conf/ just as `dvc exp run` does."""

import tempfile
from collections.abc import Iterator, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import msgspec
from dvc.exceptions import DvcException
from dvc.utils.serialize import parse_yaml

from suitesmith.errors import InputError
from suitesmith.pipeline import layout
from suitesmith.pipeline.checks import check
from suitesmith.pipeline.settings import Settings, to_settings
from suitesmith.progress import say
from suitesmith.records.files import atomic_write
from suitesmith.records.manifest import Manifest

Params = dict[str, Any]


def read_params(path: Path = layout.PARAMS) -> Params:
    try:
        return parse(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path}: not UTF-8 text; save the file as UTF-8") from None


def parse(text: str) -> Params:
    """Parse YAML with DVC's own reader, for which `1e-5` is a number and `off` is a string."""
    try:
        params = parse_yaml(text, layout.PARAMS)
    except DvcException as error:
        raise InputError(f"{error}: {error.__cause__}") from None
    except RecursionError:
        raise InputError(f"{layout.PARAMS}: nested too deeply") from None
    if not isinstance(params, dict):
        raise InputError(f"{layout.PARAMS} must hold a mapping")
    return params


def validate(params: Params) -> Settings:
    settings = to_settings(params)
    check(settings)
    return settings


def choose(overrides: Sequence[str], *, always: bool = False) -> Settings:
    """Write params.yaml from conf/ and `overrides`, and return its settings.

    If `overrides` only name params.yaml's current profile, it is left as is, unless `always`.
    """
    text = compose(overrides)
    if not always and layout.PARAMS.exists() and all(o.startswith("profile=") for o in overrides):
        ours, composed = read_params(), parse(text)
        if ours.get("profile") == composed["profile"]:
            if edited := ", ".join(differences(ours, composed)):
                say(f"params.yaml differs from conf/ in {edited}; --compose would reset it")
            return validate(ours)
    return _validate_and_write(text)


def restore(path: Path) -> Settings:
    """Write params.yaml from the manifest at `path`, keeping this machine's `lib` and `python`."""
    try:
        manifest = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=Manifest)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path} is no manifest: {error}") from None
    here = parse(compose())
    params = manifest.settings | {key: here[key] for key in ("lib", "python")}
    add_settings(params, new_settings(read_params(layout.CONFIG), params))
    base = params.get("models", {}).get("base")
    if base and base.get("name") == manifest.model:
        base["revision"] = manifest.revision  # A branch on the Hub may have moved since.
    return _validate_and_write(msgspec.yaml.encode(params).decode())


def new_settings(ours: Params, stored: Params) -> dict[tuple[str, ...], Any]:
    """Map the key path of each setting in `ours` that the older `stored` lacks to its default.

    These settings must be added because DVC needs every key that dvc.yaml names. An arm or a model
    that only `ours` has is not included.
    """

    def missing(ours: Any, stored: Any, defaults: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
        if all(isinstance(tree, dict) for tree in (ours, stored, defaults)):
            for key in filter(defaults.__contains__, ours):
                if key not in stored:
                    yield (key,), defaults[key]
                for path, value in missing(ours[key], stored.get(key), defaults[key]):
                    yield (key, *path), value

    defaults = msgspec.json.decode(msgspec.json.encode(to_settings(stored)))
    return dict(missing(ours, stored, defaults))


def add_settings(tree: Params, settings: dict[tuple[str, ...], Any]) -> None:
    """Add each of `settings`, a mapping from key path to value, that `tree` lacks."""
    for (*parents, key), value in settings.items():
        node: Any = tree
        if parents:  # conf/config.yaml may lack a section that a Hydra config group supplies.
            tree.setdefault(parents[0], {})
        for parent in parents:
            node = node.get(parent) if isinstance(node, dict) else None
        if isinstance(node, dict):
            node.setdefault(key, deepcopy(value))


def _validate_and_write(text: str) -> Settings:
    settings = validate(parse(text))
    with atomic_write(layout.PARAMS) as file:
        file.write(text.encode())
    return settings


def compose(overrides: Sequence[str] = (), root: Path = Path()) -> str:
    """The text of params.yaml under Hydra's `overrides`."""
    from dvc.utils.hydra import compose_and_dump
    from hydra.errors import HydraException
    from omegaconf.errors import OmegaConfBaseException
    from yaml import YAMLError  # type: ignore[import-untyped]

    conf = str(root.absolute() / "conf")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "params.yaml")
        try:
            compose_and_dump(path, conf, None, "config", conf, list(overrides))
        except (HydraException, OmegaConfBaseException, YAMLError) as error:
            raise InputError(str(error).partition("\nConfig search path")[0].strip()) from None
        return path.read_text(encoding="utf-8")


def differences(ours: object, theirs: object, key: str = "") -> Iterator[str]:
    """The dotted keys at which two trees of params differ."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for name in {**ours, **theirs}:
            yield from differences(ours.get(name), theirs.get(name), f"{key}.{name}".lstrip("."))
    elif ours != theirs:
        yield key
