"""Importing an object that a setting names as `module:name`, and hashing its code."""

import re
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from suitesmith.cache import content_key
from suitesmith.dependencies import files_used_by
from suitesmith.errors import InputError


def load(import_path: str) -> Any:
    """Import `module:name`, from the installed packages or else from the current folder."""
    if not re.fullmatch(r"\w+(\.\w+)*:\w+", import_path):
        raise InputError(f"`{import_path}` is no import path, such as `my_package.rewards:brevity`")
    module, _, name = import_path.partition(":")
    if not is_suitesmith(module) and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(f"cannot import `{import_path}`: {error}") from None


def is_suitesmith(module: str) -> bool:
    return module.partition(".")[0] == "suitesmith"


def source_file(module: str) -> Path:
    return Path(str(import_module(module).__file__))


def package_path(module: str) -> Path:
    """The folder of `module`'s top-level package, or its own file if it is in no package."""
    top = module.partition(".")[0]
    folders = list(getattr(import_module(top), "__path__", []))
    return Path(folders[0]) if folders else source_file(top)


def user_code_key(module: str) -> str:
    """Hash every file in the package of a user's `module`, and the suitesmith code they import."""
    package = package_path(module)
    files = [file for file in sorted(package.rglob("*")) if file.is_file()] or [package]
    files = [file for file in files if "__pycache__" not in file.parts]
    ours = {used for file in files if file.suffix == ".py" for used in files_used_by(file)}
    return content_key([file.read_bytes() for file in [*files, *sorted(ours)]])
