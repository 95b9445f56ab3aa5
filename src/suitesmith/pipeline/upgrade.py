"""Upgrading a workspace to the installed version, without losing or changing the user's work.

Template code (dvc.yaml, stages and Hydra's plugin) is replaced, after backing up any file that the
user edited. Settings, prompts and DVC's configuration are kept. A new setting is written with its
default value, so that existing runs behave as before.
"""

import io
import itertools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from suitesmith.errors import InputError
from suitesmith.pipeline import layout, template
from suitesmith.pipeline.params import add_settings, new_settings, parse
from suitesmith.pipeline.workspace import INSTALL, installation
from suitesmith.records.files import atomic_write

_GRAPH, _CONFIG = "dvc.yaml", layout.CONFIG.as_posix()
_CODE = (_GRAPH, "stages/", "conf/hydra_plugins/", "conf/plots/")


@dataclass
class UpgradeSummary:
    """What an upgrade did. Paths are relative to the workspace."""

    written: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """Template files that the user had edited, and that were left alone."""
    saved: dict[str, str] = field(default_factory=dict)
    """Template files that the user had edited and that were replaced, with each one's backup."""
    new_settings: list[str] = field(default_factory=list)
    relinked: bool = False
    """Whether the `lib` symlink pointed at another installation, and now points at this one."""
    problem: str = ""
    """The error message if the workspace's settings are invalid."""


def upgrade(folder: Path) -> UpgradeSummary:
    if not template.is_workspace(folder):
        raise InputError(f"{folder} is not a workspace that `suitesmith init` made")
    try:
        return _upgrade(folder)
    except OSError as error:
        raise InputError(f"cannot upgrade {folder}: {error}") from None


def _upgrade(folder: Path) -> UpgradeSummary:
    """Plan every change before the first write, so that bad input changes nothing."""
    done, ours = UpgradeSummary(), template.our_files()
    changes = _file_changes(folder, ours, done)
    done.relinked = (folder / template.LINK).resolve() != template.LIBRARY.resolve()
    changes |= _setting_changes(folder, ours[_CONFIG], done)
    for name, copy in done.saved.items():
        _write(folder / copy, (folder / name).read_bytes())
    for name, content in changes.items():
        _write(folder / name, content)
    if done.relinked:
        (folder / template.LINK).unlink()
        (folder / template.LINK).symlink_to(template.LIBRARY)
    _write(folder / template.RECORD, template.record_of(ours))
    done.written = list(changes)
    return done


def _file_changes(folder: Path, ours: dict[str, bytes], done: UpgradeSummary) -> dict[str, bytes]:
    _, recorded = template.read_record(folder)
    candidates = (f"edited-{number}" for number in itertools.count(1))
    backups = next(name for name in candidates if not (folder / name).exists())
    changes = {}
    for name, content in ours.items():
        is_code, new = name.startswith(_CODE), template.checksum(content)
        if not (folder / name).exists():
            if is_code or name not in recorded:  # Otherwise the user has deleted it.
                changes[name] = content
            continue
        present = template.checksum((folder / name).read_bytes())
        if present == new or name == INSTALL:
            continue
        if present == recorded.get(name):  # The user has not edited it.
            if is_code:
                changes[name] = content
        elif is_code and new != recorded.get(name):
            done.saved[name] = f"{backups}/{name}.txt" if name == _GRAPH else f"{backups}/{name}"
            changes[name] = _with_user_stages(folder, content) if name == _GRAPH else content
        else:
            done.kept.append(name)
    return changes


def _with_user_stages(folder: Path, content: bytes) -> bytes:
    """The new dvc.yaml, plus the stages and sections that the user added to theirs."""
    graph, theirs = _load(content, _GRAPH), _load((folder / _GRAPH).read_bytes(), _GRAPH)
    for ours, own in (graph, theirs), (graph["stages"], theirs.get("stages") or {}):
        ours.update({key: value for key, value in own.items() if key not in ours})
    return _dump(graph)


def _setting_changes(folder: Path, our_config: bytes, done: UpgradeSummary) -> dict[str, bytes]:
    names = str(layout.PARAMS), _CONFIG, INSTALL
    params, config, install = (_load((folder / name).read_bytes(), name) for name in names)
    before = [_dump(tree) for tree in (params, config, install)]
    ours = parse(our_config.decode())
    try:
        new = new_settings(ours, parse(before[0].decode()))
    except InputError as error:
        new, done.problem = {}, str(error)
    done.new_settings = [".".join(path) for path in new]
    add_settings(params, new)
    # `inputs` are interpolated by Hydra, so conf/ gets the template's expressions, not values.
    expressions = {path: ours["inputs"][path[1]] for path in new if path[0] == "inputs"}
    add_settings(config, new | expressions)
    if done.relinked:
        params.update(installation())
        install.update(installation())
    after = map(_dump, (params, config, install))
    return {name: text for name, old, text in zip(names, before, after, strict=True) if text != old}


def _yaml() -> YAML:
    """A YAML reader and writer that keeps comments, order and quotes."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 2**16
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml


def _load(content: bytes, name: str) -> Any:
    try:
        tree = _yaml().load(content.decode("utf-8-sig").replace("\r\n", "\n"))
    except (YAMLError, UnicodeError) as error:
        raise InputError(f"{name}: {error}\nNothing was changed.") from None
    if not isinstance(tree, dict):
        raise InputError(f"{name} must hold a mapping. Nothing was changed.")
    return tree


def _dump(tree: Any) -> bytes:
    text = io.BytesIO()
    _yaml().dump(tree, text)
    return text.getvalue()


def _write(path: Path, content: bytes) -> None:
    with atomic_write(path) as file:
        file.write(content)
