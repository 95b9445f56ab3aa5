"""Finding the files that an interpreter must read, without running any of its packages."""

import mimetypes
import re
import site
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from suitesmith.sandbox.editable import Editables

_SYSTEM = """
/bin /sbin /lib /lib64 /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/libexec /usr/include /usr/share
/usr/local/bin /usr/local/lib /usr/local/include /usr/local/share /nix/store
/etc/ld.so.cache /etc/localtime /etc/timezone /etc/magic /etc/fonts /etc/os-release
/etc/debian_version /etc/lsb-release /etc/hosts /etc/host.conf /etc/nsswitch.conf /etc/gai.conf
/etc/services /etc/protocols /etc/ssl/openssl.cnf /etc/ssl/certs /etc/ssl/cert.pem
/etc/pki/tls/certs /etc/pki/ca-trust
/dev/random /dev/urandom /dev/zero /sys/devices/system/cpu /sys/fs/cgroup/cpu.max
/proc/cpuinfo /proc/meminfo /proc/stat /proc/vmstat /proc/loadavg /proc/uptime /proc/version
"""
_MACOS = """
/System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Apple
/private/var/db/dyld /private/var/db/timezone /private/var/select
/Library/Developer/CommandLineTools
/opt/homebrew/Cellar /opt/homebrew/lib /opt/homebrew/share /usr/local/Cellar /opt/local/lib
/opt/homebrew/etc/openssl@3/openssl.cnf /opt/homebrew/etc/ca-certificates
/usr/local/etc/openssl@3/openssl.cnf /usr/local/etc/ca-certificates
"""
"""macOS's system libraries, the real programs behind `/usr/bin/git` etc., Homebrew and MacPorts."""
_INSTALLATION = (
    *("bin", "lib", "lib64", "include", "share/zoneinfo", "ssl/cacert.pem", "ssl/openssl.cnf"),
    *("Python", "Resources", "etc/openssl/cert.pem"),  # In a framework build for macOS.
)


class Libraries(NamedTuple):
    read: list[str]
    browse: list[str]
    """Folders that may be listed, but whose files may not be read."""
    env: dict[str, str]


def libraries(
    python: str, installs: Editables, project: Path | None, copied: Callable[[Path], object]
) -> Libraries:
    """List the paths that `python` needs, except those in `project`, whose copy is used instead."""

    def holds_project(path: Path) -> bool:
        return bool(project and (copied(path) or project.is_relative_to(path)))

    # Programs list their file descriptors in /proc, so allow listing it. Don't allow reading it,
    # which would show other programs' arguments.
    found = Libraries(_SYSTEM.split(), ["/proc" if sys.platform == "linux" else "/dev/fd"], {})
    found.read.extend(_MACOS.split() if sys.platform == "darwin" else ())
    # `mimetypes` fails if one of these exists and cannot be read.
    found.read.extend(map(str, mimetypes.knownfiles))
    environment = installs.prefix
    prefixes = {environment, Path(python).resolve().parent.parent}
    settings = environment / "pyvenv.cfg"
    if settings.exists():
        found.read.extend([str(settings), str(environment / "share")])
        homes = re.findall(r"(?m)^home\s*=\s*(.+?)\s*$", settings.read_text(errors="replace"))
        prefixes.update(Path(home).resolve().parent for home in homes)
    else:  # Outside a venv, packages may be in the home folder, which the sandbox replaces.
        found.env["PYTHONUSERBASE"] = site.getuserbase()
        found.read.extend(map(str, Path(site.getuserbase()).glob("lib/python*")))
    found.read.extend(str(prefix / part) for prefix in prefixes for part in _INSTALLATION)
    for path in installs.folders():
        if not copied(path):
            found.browse.append(str(path))
            children = filter(_is_installed_code, path.iterdir())
            found.read.extend(str(child) for child in children if not holds_project(child))
    found.read.extend(str(path) for _, path in installs.packages() if not holds_project(path))
    return found


def _is_installed_code(path: Path) -> bool:
    """Whether `path` is a module or package, or a package's metadata or bundled libraries."""
    if path.is_dir():
        return path.name.isidentifier() or path.suffix in (".dist-info", ".egg-info", ".libs")
    return path.suffix in (".py", ".so")
