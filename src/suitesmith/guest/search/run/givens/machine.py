"""Values specific to this machine or this Python, which no test may assert."""

import builtins
import contextlib
import os
import platform
import re
import sys
from collections.abc import Iterator

from ...model.project import LoadedProject


def machine_strings(project: LoadedProject) -> list[str]:
    """List this machine's folders, program name, and versions of Python and loaded packages."""
    versions = [
        getattr(module, "__dict__", {}).get("__version__")
        for name, module in list(sys.modules.items())
        if "." not in name and name not in sys.stdlib_module_names
    ]
    exact = [v for v in versions if type(v) is str and re.match(r"\d+\.\d+\.\d", v)]
    folders = [project.root, sys.prefix, sys.base_prefix]
    folders += [os.environ.get(name, "") for name in ("HOME", "TMPDIR")]
    return [
        *(folder for folder in folders if len(folder) > 5),
        platform.python_version(),
        *exact,
        *(f"{quote}{sys.argv[0]}{quote}" for quote in "'\""),
    ]


@contextlib.contextmanager
def shifted_hashes(project: LoadedProject) -> Iterator[None]:
    """Make `hash` return different values to project code, as another Python version may.

    Calls from `__hash__` methods are unchanged, or dicts that were filled on import would break.
    """
    real = builtins.hash

    def shifted(value: object) -> int:
        caller = sys._getframe(1)
        if project.has_frame(caller) and caller.f_code.co_name != "__hash__":
            return real(value) + 1
        return real(value)

    builtins.hash = shifted
    try:
        yield
    finally:
        builtins.hash = real
