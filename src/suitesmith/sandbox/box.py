"""One confined process and its scratch folder."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from suitesmith.errors import SetupError
from suitesmith.sandbox import warden
from suitesmith.sandbox.editable import Editables
from suitesmith.sandbox.grants import Sandbox
from suitesmith.sandbox.interpreter import libraries
from suitesmith.sandbox.shadow import into_copy, shadow_environment

BOX_PREFIX = "ssbox-"
"""The scratch folder's prefix. It is short, as a Unix socket's path is limited to ~100 bytes."""
# macOS's default temporary folder would use half of that limit.
_TEMPORARY = "/tmp" if sys.platform == "darwin" else None
_BOOTSTRAP = """\
import importlib.util, sys
name, folder, module, *arguments = sys.argv[1:]
spec = importlib.util.spec_from_file_location(name, folder + "/__init__.py")
sys.modules[name] = package = importlib.util.module_from_spec(spec)
spec.loader.exec_module(package)
importlib.import_module(name + "." + module).main(*arguments)
"""


def by_path(package: Path, module: str, *arguments: str) -> list[str]:
    """Build the `python` arguments that call `module.main`, loading `package` from its path."""
    inner = module.partition(f".{package.name}.")[2]
    return ["-c", _BOOTSTRAP, f"_suitesmith_{package.name}", str(package), inner, *arguments]


class Box:
    """A confined process. Its warden kills it and removes `folder`, even if the host crashes."""

    def __init__(self, sandbox: Sandbox, *, pass_fds: Sequence[int] = ()) -> None:
        self._sandbox = sandbox
        self.folder = Path(tempfile.mkdtemp(prefix=BOX_PREFIX, dir=_TEMPORARY)).resolve()
        """The folder that confined code may read. It holds `scratch`."""
        self.scratch = self.folder / "rw"
        """The folder that confined code may write."""
        self._warden = subprocess.Popen(
            [
                sys.executable,
                "-P",
                *by_path(
                    Path(warden.__path__[0]), "suitesmith.sandbox.warden.main", str(self.folder)
                ),
            ],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=pass_fds,
            start_new_session=True,  # Shield the warden from Ctrl-C, so that it can clean up.
        )
        assert self._warden.stdin
        assert self._warden.stdout
        self._lifeline, self.output = self._warden.stdin, self._warden.stdout
        for name in ("home", "tmp", "shm"):
            (self.scratch / name).mkdir(parents=True)

    def start(
        self,
        argv: Sequence[str],
        *,
        cwd: Path,
        python: str,
        env: Mapping[str, str],
        read: Sequence[str] = (),
        hidden: str | None = None,
    ) -> None:
        """Start `argv`. If `cwd` is the copy of a project, `hidden` is the original's root."""
        sandbox, installs = self._sandbox, Editables(python)
        move = into_copy(Path(hidden), cwd) if hidden else lambda _: None
        needed = libraries(python, installs, Path(hidden) if hidden else None, move)
        shadow = shadow_environment(python, installs, move, self.folder / "env")
        variables = {
            "PATH": f"{Path(shadow).parent}:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(self.scratch / "home"),
            "TMPDIR": str(self.scratch / "tmp"),
            "USER": "suitesmith",
            "LANG": "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8",
            "PYTHONDONTWRITEBYTECODE": "1",
            "GIT_CONFIG_NOSYSTEM": "1",  # Git gives up if it may not read /etc/gitconfig.
            # Native thread pools don't survive a fork, and each thread reserves memory.
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            **needed.env,
            **{name: os.environ[name] for name in sandbox.env if name in os.environ},
            **env,
        }
        spec = warden.LaunchSpec(
            argv=[shadow if word == python else word for word in argv],
            cwd=str(cwd),
            env=variables,
            confine=sandbox.enabled,
            read=[*needed.read, str(self.folder), *read, *map(os.path.abspath, sandbox.read)],
            browse=needed.browse,
            write=[str(self.scratch), str(cwd), *map(os.path.abspath, sandbox.write)],
            scratch=str(self.scratch),
            ports=list(sandbox.ports),
            sockets=sandbox.sockets,
            memory_bytes=sandbox.memory_mb * 2**20,
        )
        with contextlib.suppress(BrokenPipeError):  # If the warden died, `close` reports why.
            self._lifeline.write(json.dumps(spec).encode() + b"\n")

    def wait(self, timeout: float) -> bool:
        """Wait up to `timeout` seconds, and return whether the process has ended."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._warden.wait(timeout)
        return self._warden.returncode is not None

    def close(self) -> int:
        """End the process and return its exit status."""
        if not self._lifeline.closed:
            _, stderr = self._warden.communicate(b"\n")
            if stderr.strip():
                raise SetupError(stderr.decode(errors="replace").strip())
        return self._warden.wait()
