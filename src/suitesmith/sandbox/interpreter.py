"""What an interpreter must read in order to run. Found without running any of its packages."""

import os
import re
import site
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_SYSTEM = """
/bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/libexec /usr/local/lib /usr/include /nix/store
/usr/share/locale /usr/share/zoneinfo /usr/share/python-wheels /usr/share/fonts /etc/fonts
/etc/ld.so.cache /etc/localtime /etc/mime.types /etc/os-release /etc/ssl/openssl.cnf
/dev/random /dev/urandom /dev/zero /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu
/System/Library /Library/Apple /private/var/db/dyld /private/var/db/timezone /opt/homebrew/Cellar
"""
_INSTALLATION = ("bin", "lib", "lib64", "include", "share/zoneinfo", "Python", "Resources")


class Libraries(NamedTuple):
    read: list[str]
    browse: list[str]
    env: dict[str, str]


def libraries(python: str, *, hidden: str | None = None) -> Libraries:
    """The files of `python`. Editable installs of the project at `hidden` are left out."""
    found = Libraries(_SYSTEM.split(), [], {})
    environment = Path(python).absolute().parent.parent
    prefixes = {environment, Path(python).resolve().parent.parent}
    settings = environment / "pyvenv.cfg"
    if settings.exists():
        found.read.extend([str(settings), str(environment / "share")])
        homes = re.findall(r"(?m)^home\s*=\s*(.+?)\s*$", settings.read_text(errors="replace"))
        prefixes.update(Path(home).resolve().parent for home in homes)
    else:  # It may keep packages in the home folder, which the sandbox replaces.
        found.env["PYTHONUSERBASE"] = site.getuserbase()
        found.read.extend(map(str, Path(site.getuserbase()).glob("lib/python*")))
    found.read.extend(str(prefix / part) for prefix in prefixes for part in _INSTALLATION)
    for path in _editable(environment):
        if hidden is not None and path.is_relative_to(hidden):
            continue
        found.browse.append(str(path))
        found.read.extend(
            str(child)
            for child in path.iterdir()
            if _is_importable(child) and not (hidden and Path(hidden).is_relative_to(child))
        )
    return found


def _editable(environment: Path) -> Iterator[Path]:
    """The folders outside `environment` that it imports from."""
    for packages in environment.glob("lib/python*/site-packages"):
        names = []
        for file in packages.glob("*.pth"):
            names += file.read_text(errors="replace").splitlines()
        for file in packages.glob("__editable__*finder.py"):
            mapping = re.findall(r"(?m)^MAPPING.*", file.read_text(errors="replace"))
            names += re.findall(r"'(/[^']+)'", "".join(mapping))
        for name in names:
            if name.strip() and os.path.isdir(packages / name):
                yield (packages / name).resolve()


def _is_importable(path: Path) -> bool:
    if path.is_dir():
        return path.name.isidentifier()
    return path.suffix in (".py", ".so")
