"""Files. The code works in an empty folder, which the test has as `tmp_path`."""

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

from ..cases import SURROUNDINGS
from ..scene import Wish
from ..script import Script
from ..usage import KEY, VALUE, Usage
from ..vocabulary import constants_in
from .base import Given, Stage
from .patches import Patches

_EVENTS = (
    "open",
    "os.listdir",
    "os.scandir",
    "os.mkdir",
    "os.remove",
    "os.rename",
    "os.rmdir",
    "os.chmod",
    "os.symlink",
    "os.link",
    "os.chdir",
    "os.utime",
    "os.truncate",
    "os.chown",
    "sqlite3.connect",
    "shutil.rmtree",
)
_LOOKS = ("open", "os.listdir", "os.scandir", "stat")
_HOUSEKEEPERS = {"gettext", "linecache", "ssl", "zoneinfo", "importlib._bootstrap"}
"""These look around the machine for their own ends."""
_COST = 12
_MOST_ENTRIES = 12
"""Files and folders that one test makes or checks."""


class Files(Given):
    prefix = "files"

    def __init__(self, stage: Stage, patches: Patches, private: list[str]) -> None:
        super().__init__(stage)
        self._patches = patches
        root = stage.project.root
        self._private = {os.path.join(root, path) for path in private if not path.endswith(".py")}
        self._readable = (root, sys.prefix, sys.base_prefix, *filter(os.path.isabs, sys.path))
        self._readable += ("/dev/null", "/dev/urandom", "/usr/share/zoneinfo")
        self._temporary = tempfile.tempdir = stage.folder + "-temporary"
        self._given: dict[str, bytes | None] = {}
        self._modes: set[str] = set()
        self._descriptors = set(filter(_is_open, range(64)))
        """Opening one of these by its number would close it."""
        self.is_perturbed = False
        self._moved = False
        """Whether the code used its working folder."""
        words = [w for w in constants_in([stage.classes.facts.main.tree]) if type(w) is str]
        endings = [w.lstrip("*") for w in words if w.lstrip("*")[:1] == "." and w[2:].isalnum()]
        self._names = ["notes.txt", "docs/guide.md", *(f"sample{end}" for end in endings[:5])]
        for folder in (stage.folder, self._temporary):
            shutil.rmtree(folder, ignore_errors=True)
            os.makedirs(folder)
        os.chdir(stage.folder)
        stage.guard.listeners |= dict.fromkeys(_EVENTS, self._on_event)
        self._cwd, self._exists = os.getcwd, os.access
        for name in ("stat", "lstat", "access"):  # These raise no audit event.
            stage.substitute(os, name, self._watched(getattr(os, name)))
        os.getcwd = self._working_folder

    def folder(self) -> str:
        self.touch()
        return self.stage.folder

    def _working_folder(self) -> str:
        if self.stage.guard.active:
            self._moved = bool(self.touch())
        return self._cwd()

    def _watched(self, look: Callable[..., Any]) -> Callable[..., Any]:
        def watched(path: Any, *args: Any, **kwargs: Any) -> Any:
            if self.stage.guard.active and kwargs.get("dir_fd") is None:
                self._on_path("stat", path, writes=False)
            found = look(path, *args, **kwargs)
            if self.is_perturbed and found is not True and found and stat.S_ISDIR(found.st_mode):
                fields, extra = found.__reduce__()[1]  # A folder's size depends on the disk.
                return os.stat_result((*fields[:6], fields[6] + 4096, *fields[7:]), extra)
            return found

        return watched

    def _on_event(self, event: str, args: tuple[Any, ...]) -> None:
        writes = (
            bool(args[2] & (os.O_WRONLY | os.O_RDWR)) if event == "open" else event not in _LOOKS
        )
        if event == "open" and type(args[0]) in (int, bool) and args[0] in self._descriptors:
            self.stage.guard.stop("no way to build its arguments: a number is no path")
        for path in args[: 2 if event in ("os.rename", "os.symlink", "os.link") else 1]:
            self._on_path(event, "." if path is None else path, writes=writes)

    def _on_path(self, event: str, path: Any, *, writes: bool) -> None:
        if not isinstance(path, str | bytes | os.PathLike) or path == ":memory:":
            return
        path, folder = os.fsdecode(path), self.stage.folder
        if path.startswith("<") or "\0" in path:  # Tracebacks look for the source of "<case>".
            return
        whole = os.path.normpath(os.path.join(self._cwd(), path))
        if whole.startswith(self._temporary):
            self.touch()
            self._patches.wish("steadying")  # Its name is random.
        elif f"{whole}/".startswith(f"{folder}/"):
            self._moved |= not os.path.isabs(path)
            self._inside(event, whole, writes=writes)
        elif event == "stat" and f"{folder}/".startswith(whole.rstrip("/") + "/"):
            return
        elif writes or not self._is_part_of_the_code(whole):
            callers = {frame.f_globals.get("__name__") for frame in self.stage.frames()}
            if writes or whole in self._private or callers.isdisjoint(_HOUSEKEEPERS):
                self._patches.require("uses files outside its own folder")

    def _is_part_of_the_code(self, path: str) -> bool:
        """What is missing from the project's copy may well exist on the user's machine."""
        is_present = self._exists(path, os.F_OK) or not path.startswith(self.stage.project.root)
        return is_present and path.startswith(self._readable) and path not in self._private

    def _inside(self, event: str, whole: str, *, writes: bool) -> None:
        scene, name = self.touch(), whole[len(self.stage.folder) + 1 :]
        scene.used.add(self.prefix)
        if event == "os.chmod":
            self._modes.add(name)
        if event in ("os.listdir", "os.scandir"):
            keys = (os.path.join(name, each) for each in self._names)
            scene.wishes += [Wish(self.prefix, "optional", key) for key in keys]
        if name and not self._exists(whole, os.F_OK):
            if event != "open" and not os.path.splitext(name)[1]:
                scene.wishes.append(Wish(self.prefix, "optional", name, None))
            scene.wishes.append(Wish(self.prefix, "optional", name))
            if writes and "/" in name:
                scene.wishes.append(Wish(self.prefix, "optional", os.path.dirname(name), None))

    def usage(self, detail: str) -> Usage:
        """A dict of each file's text by its path. None makes a folder."""
        usage = Usage().declare("dict")
        usage.part(KEY).declare("str").names.append("path")
        usage.part(VALUE).flows.append(self.stage.classes.facts.main.file_text)
        return usage

    def set_up(self, detail: str, value: Any) -> None:
        for name, content in self.stage.scene.build(value).items():
            is_inside = type(name) is str and os.path.normpath(name) == name and name.isprintable()
            if not is_inside or name.startswith(("/", "..")) or name == ".":
                self.stage.guard.stop("no way to build its files")
            os.makedirs(name if content is None else os.path.dirname(name) or ".", exist_ok=True)
            if content is not None:
                with open(name, "w", encoding="utf-8", newline="") as file:
                    file.write(content)
        self._given = dict(self._contents(self.stage.folder, ""))

    def tear_down(self) -> None:
        scene, folder = self.stage.scene, self.stage.folder
        given, modes, moved = self._given, self._modes, self._moved
        self._given, self._modes, self._moved = {}, set(), False
        scene.cost += _COST * (0.3 + len(given))
        try:
            now = dict(self._contents(folder, ""))
            modes_now = {
                name: os.stat(f"{folder}/{name}").st_mode & 0o777 for name in modes & now.keys()
            }
        finally:
            self._clear()
        changed = [name for name in sorted(now | given) if now.get(name, 0) != given.get(name, 0)]
        scene.cost += _COST * len(changed)
        for name in changed[:_MOST_ENTRIES]:
            if now.get(name, 0) is not None or not any(k.startswith(f"{name}/") for k in now):
                scene.look(SURROUNDINGS, *_check(f"(tmp_path / {name!r})", now.get(name, False)))
        for name, mode in modes_now.items():
            scene.look(
                SURROUNDINGS, f"oct((tmp_path / {name!r}).stat().st_mode & 0o777)", oct(mode)
            )
        if script := scene.script:
            script.setup += ["monkeypatch.chdir(tmp_path)"] * moved
            _write(scene.settings.get(self.prefix, {}), script)
            missing = any(wish.setting == self.prefix for wish in scene.wishes) and not changed
            script.tags += ["with the file"] if given else ["without the file"] * missing

    def _contents(self, folder: str, prefix: str) -> Iterator[tuple[str, bytes | None]]:
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                yield prefix + entry.name, None
                yield from self._contents(entry.path, f"{prefix}{entry.name}/")
            elif entry.is_file() and self._exists(entry.path, os.R_OK):
                with open(entry.path, "rb") as file:
                    yield prefix + entry.name, file.read(2**16)

    def _clear(self) -> None:
        for folder in (self.stage.folder, self._temporary):
            os.makedirs(folder, exist_ok=True)
            _empty(folder)
        os.chdir(self.stage.folder)


def _is_open(descriptor: int) -> bool:
    try:
        return bool(os.fstat(descriptor))
    except OSError:
        return False


def _empty(folder: str) -> None:
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        os.chmod(folder, 0o700)
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            _empty(entry.path)
            os.rmdir(entry.path)
        else:
            os.unlink(entry.path)


def _check(path: str, content: bytes | bool | None) -> tuple[str, Any]:
    """An expression about a changed file, and its value. None is a folder, and False is nothing."""
    if not isinstance(content, bytes):
        return (f"{path}.is_dir()", True) if content is None else (f"{path}.exists()", False)
    if content.isascii() and b"\r" not in content and b"\0" not in content:
        return f"{path}.read_text()", content.decode()
    return f"{path}.read_bytes()", content


def _write(files: dict[str, Any], script: Script) -> None:
    folders = {name if text is None else os.path.dirname(name) for name, text in files.items()}
    for folder in sorted(folders - {""}):
        if not any(other.startswith(f"{folder}/") for other in folders):
            options = "parents=True, exist_ok=True" * ("/" in folder)
            script.setup.append(f"(tmp_path / {folder!r}).mkdir({options})")
    for name, text in files.items():
        if text is not None:
            source = script.source(text)
            encoding = ', encoding="utf-8"' * (not source.isascii())
            script.setup.append(f"(tmp_path / {name!r}).write_text({source}{encoding})")
