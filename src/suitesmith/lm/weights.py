"""Resolving a model's name to a fixed revision, and downloading its files."""

import hashlib
import re
import sys
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from suitesmith.cache import content_key
from suitesmith.errors import InputError, require_extra

ADAPTER_CONFIG = "adapter_config.json"
SMALL_FILES = ("*.json", "*.jinja", "*.txt", "*.model")
ALL_FILES = (*SMALL_FILES, "*.safetensors")
FOLDER_HASH = "sha256:"


class Weights(Struct, frozen=True, omit_defaults=True):
    """A model and optional adapter. A revision is a Hub commit or a hash of a folder's files."""

    model: str
    revision: str | None = None
    adapter: str | None = None
    adapter_revision: str | None = None


def pin(
    name: str, *, revision: str | None = None, adapter: str | None = None, served: bool = False
) -> Weights:
    """Resolve a Hub id or folder, and perhaps an adapter, to fixed revisions.

    `name` and `adapter` may be `id@revision`. `name` may itself be an adapter, whose config then
    names the base model. A `served` name is returned unchanged, since only its server knows it.
    """
    if served:
        if adapter is not None:
            raise InputError("a server cannot be sent an adapter; serve it under its own name")
        return Weights(name)
    name, revision = _resolve(name, revision)
    if adapter is not None:
        return Weights(name, revision, *_resolve(adapter))
    if not (config := fetch(name, revision, SMALL_FILES) / ADAPTER_CONFIG).exists():
        return Weights(name, revision)
    base, base_revision = declared_base(read_config(config))
    if base is None:
        raise InputError(f"{config} does not name the adapter's base model")
    return Weights(*_resolve(base, base_revision), name, revision)


def read_weights(path: Path) -> Weights:
    """Read a JSON file that holds a `Weights`, or pin an adapter's folder."""
    if path.is_dir():
        return pin(str(path))
    try:
        return msgspec.convert(read_config(path), Weights)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {error}") from None


def fetch(name: str, revision: str | None, files: tuple[str, ...] = ALL_FILES) -> Path:
    """Return the model's folder, downloading `files` if needed. Pickles are never downloaded."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    require_extra("transformers", "huggingface_hub")
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HfHubHTTPError
    from huggingface_hub.utils.tqdm import disable_progress_bars, enable_progress_bars

    if files == ALL_FILES and sys.stderr.isatty():
        enable_progress_bars()
    else:
        disable_progress_bars()
    try:
        return Path(
            snapshot_download(
                name, revision=revision, allow_patterns=list(files), ignore_patterns="*/*"
            )
        )
    except (HfHubHTTPError, OSError, ValueError) as error:
        raise InputError(
            f"`{name}` is neither a folder nor a model that the Hugging Face Hub gave us: "
            + str(error).strip().splitlines()[0]
        ) from None


def read_config(path: Path) -> dict[str, Any]:
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=dict[str, Any])
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path} must hold a JSON object in UTF-8 ({error})") from None


def model_config(weights: Weights) -> dict[str, Any]:
    """The model's `config.json`, with a multimodal model's `text_config` merged in."""
    config = read_config(fetch(weights.model, weights.revision, SMALL_FILES) / "config.json")
    return config | (config.get("text_config") or {})


def rough_size(weights: Weights) -> int:
    """Estimate the layers' parameter count from the config, without downloading the weights."""
    config = model_config(weights)
    width = config.get("hidden_size") or config.get("n_embd") or 0
    layers = config.get("num_hidden_layers") or config.get("n_layer") or 0
    return int(12 * layers * width**2)


def declared_base(config: dict[str, Any]) -> tuple[str | None, str | None]:
    """Read the base model's name and revision from an adapter's PEFT or mlx-lm config."""
    base = config.get("base_model_name_or_path") or config.get("model"), config.get("revision")
    try:
        return msgspec.convert(base, tuple[str | None, str | None])
    except msgspec.ValidationError:
        raise InputError(f"in {ADAPTER_CONFIG}, the base and its revision must be text") from None


def _resolve(name: str, revision: str | None = None) -> tuple[str, str]:
    if (folder := Path(name).expanduser()).is_dir():
        files = sorted(file for pattern in ALL_FILES for file in folder.glob(pattern))
        return name, FOLDER_HASH + content_key([(file.name, _digest(file)) for file in files])
    if revision and revision.startswith(FOLDER_HASH):
        raise InputError(f"the model's folder {name} is missing")
    name, _, suffix = name.partition("@")
    revision = suffix or revision
    if revision and re.fullmatch("[0-9a-f]{40}", revision):
        return name, revision
    return name, fetch(name, revision, SMALL_FILES).name


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
