"""Loading what a setting names as `module:name`, and hashing the code behind it."""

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
    if not is_ours(module) and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(f"cannot import `{import_path}`: {error}") from None


def is_ours(module: str) -> bool:
    return module.partition(".")[0] == "suitesmith"


def source_of(module: str) -> Path:
    return Path(str(import_module(module).__file__))


def home_of(module: str) -> Path:
    """The folder of the top-level package that holds `module`, or its file if it is in none."""
    top = module.partition(".")[0]
    return Path(next(iter(getattr(import_module(top), "__path__", [])), None) or source_of(top))


def own_code_key(module: str) -> str:
    """Hash every file in `home_of` a user's `module`, and the suitesmith code that they import."""
    home = home_of(module)
    files = [file for file in sorted(home.rglob("*")) if file.is_file()] or [home]
    files = [file for file in files if "__pycache__" not in file.parts]
    ours = {used for file in files if file.suffix == ".py" for used in files_used_by(file)}
    return content_key([file.read_bytes() for file in [*files, *sorted(ours)]])
