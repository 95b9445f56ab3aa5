"""Text that is true only of this machine, which no test may expect."""

import os
import platform
import re
import sys

from ...model.project import LoadedProject


def local_facts(project: LoadedProject) -> list[str]:
    """Its folders, the program's name, and the versions of Python and of loaded packages."""
    versions = [
        getattr(module, "__dict__", {}).get("__version__")
        for name, module in list(sys.modules.items())
        if "." not in name and name not in sys.stdlib_module_names
    ]
    exact = [v for v in versions if type(v) is str and re.match(r"\d+\.\d+\.\d", v)]
    folders = (
        project.root,
        sys.prefix,
        sys.base_prefix,
        *(os.environ.get(name, "") for name in ("HOME", "TMPDIR")),
    )
    return [
        *(folder for folder in folders if len(folder) > 5),
        platform.python_version(),
        *exact,
        *(f"{quote}{sys.argv[0]}{quote}" for quote in "'\""),
    ]
