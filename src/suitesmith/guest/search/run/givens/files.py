"""Files. The code runs in an empty folder, which becomes `tmp_path` in the written test."""

import contextlib
import json
import os
import shutil
import stat
import sys
import tempfile
import zoneinfo
from collections.abc import Callable, Iterator
from typing import Any

from .... import accesses
from ....accesses import Access, PathSet, is_within
from ....hazards.intent import could_change_files
from ....listings import order_listings
from ...idioms import SYSTEM_FILE_READERS
from ...infer.vocabulary import constants_in
from ...model.cases import SURROUNDINGS
from ...model.problems import cannot_build
from ...model.usage import KEY, VALUE, Usage
from ..script import CaseScript
from ..state import ANY_VALUE, SettingRequest
from .base import Given, GivenContext
from .patches import Patches
from .path_globals import PathGlobals

_COST = 12
_MAX_ENTRIES = 12
"""The most changed files and folders that one test checks."""


class Files(Given):
    prefix = "files"

    def __init__(
        self, context: GivenContext, patches: Patches, path_globals: PathGlobals, private: PathSet
    ) -> None:
        super().__init__(context)
        self._patches, self._path_globals = patches, path_globals
        root = context.project.root
        self._private = PathSet(path for path in private.paths if not path.endswith(".py"))
        self._readable = (root, sys.prefix, sys.base_prefix, *filter(os.path.isabs, sys.path))
        self._readable += ("/dev/null", "/dev/urandom", *zoneinfo.TZPATH)
        self._temporary = tempfile.gettempdir()
        self._temporary_paths: list[str] = []
        """The files and folders that `tempfile` has made in this execution."""
        self._given: dict[str, bytes | None] = {}
        self._chmodded: set[str] = set()
        self._spellings: dict[str, str] = {}
        self._descriptors = _open_descriptors()
        """The search's own descriptors, which the code would close if it ran `open(3)`."""
        self._open_before: set[int] | None = None
        """The descriptors that were open when this execution first used a file."""
        self.is_perturbed = False
        self._used_cwd = False
        words = [w for w in constants_in([context.classes.facts.main.tree]) if type(w) is str]
        endings = [w.lstrip("*") for w in words if w.lstrip("*")[:1] == "." and w[2:].isalnum()]
        self._names = ["notes.txt", "docs/guide.md", *(f"sample{end}" for end in endings[:5])]
        for folder in (context.folder, self._temporary):
            shutil.rmtree(folder, ignore_errors=True)
            os.makedirs(folder)
        os.chdir(context.folder)
        context.guard.listeners |= dict.fromkeys(accesses.EVENTS, self._on_event)
        context.guard.listeners["os.chdir"] = self._on_chdir
        self._cwd, self._exists = os.getcwd, os.access
        accesses.watch_stat(self._on_access, context.substitute)
        for name in ("stat", "lstat"):
            accesses.replace_in_os(
                name, self._on_another_disk(getattr(os, name)), context.substitute
            )
        order_listings(lambda: self.is_perturbed, context.substitute)
        os.getcwd = self._working_folder

    def folder(self) -> str:
        self.mark_used()
        return self.context.folder

    def _working_folder(self) -> str:
        if self.context.guard.active:
            self.mark_used()
            self._used_cwd = True
        return self._cwd()

    def _on_another_disk(self, look: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap `os.stat` or `os.lstat`, so that folders have another size in a perturbed run."""

        def perturbed(*args: Any, **kwargs: Any) -> Any:
            found = look(*args, **kwargs)
            if self.is_perturbed and stat.S_ISDIR(found.st_mode):
                fields, extra = found.__reduce__()[1]  # A folder's size depends on the disk.
                return os.stat_result((*fields[:6], fields[6] + 4096, *fields[7:]), extra)
            return found

        return perturbed

    def _on_event(self, event: str, args: tuple[Any, ...]) -> None:
        is_number = event == "open" and type(args[0]) in (int, bool)
        if is_number and (args[0] in self._descriptors or not _is_open(args[0])):
            self.context.guard.stop(cannot_build("arguments: a number is no path"))
        for access in accesses.accesses_in(event, args, next(self.context.frames(), None)):
            self._on_access(access, is_chmod=event == "os.chmod")

    def _on_chdir(self, _: str, args: tuple[Any, ...]) -> None:
        self._used_cwd = True
        if type(args[0]) is not int:
            self._on_access(Access("change", os.fsdecode(args[0])))

    def _on_access(self, access: Access, *, is_chmod: bool = False) -> None:
        if not self.context.guard.active:
            return
        (action, path), folder = access, self.context.folder
        whole = os.path.normpath(os.path.join(self._cwd(), path))
        if action == "make temporary" and is_within(whole, self._temporary):
            self._temporary_paths.append(whole)
        if any(is_within(whole, each) for each in self._temporary_paths):
            self.mark_used()
            self._patches.request_patch("stabilising")  # Temporary names are random.
        elif is_within(whole, folder):
            self._used_cwd |= not os.path.isabs(path)
            self._on_access_inside(access, name := whole[len(folder) + 1 :])
            if is_chmod:
                self._chmodded.add(name)
        elif action == "stat" and (is_within(folder, whole) or whole == self._temporary):
            return
        elif action == "change" or not self._is_safe_to_read(action, whole):
            callers = {frame.f_globals.get("__name__") for frame in self.context.frames()}
            is_system_read = action != "change" and not callers.isdisjoint(SYSTEM_FILE_READERS)
            if whole in self._private or not is_system_read:
                self._path_globals.request_move(whole)
                self._patches.require("uses files outside its own folder")

    def _is_safe_to_read(self, action: str, path: str) -> bool:
        """Whether `path` is part of Python, a library or the project, and is not private.

        A file that our copy of the project lacks is not safe, since the real project may have it.
        """
        root = self.context.project.root
        if not path.startswith(self._readable) or path in self._private:
            return False
        if not is_within(path, root):
            return True
        if action == "list":
            self.context.guard.active = False  # The hooks must ignore our own read of the source.
            is_harmful = could_change_files(self.context.frames(), root)
            self.context.guard.active = True
            lists_private = any(is_within(each, path) for each in self._private.paths)
            return not is_harmful and not lists_private
        return self._exists(path, os.F_OK)

    def _on_access_inside(self, access: Access, name: str) -> None:
        state = self.mark_used()
        state.used.add(self.prefix)
        if self._open_before is None:
            self._open_before = _open_descriptors()

        def request(path: str, content: Any = ANY_VALUE) -> None:
            state.requests.append(SettingRequest(self.prefix, "optional", path, content))

        if access.action == "list":
            for each in self._names:
                request(os.path.join(name, each))
        self._reject_case_clash(name)
        if name and not self._exists(f"{self.context.folder}/{name}", os.F_OK):
            if access.action != "read" and not os.path.splitext(name)[1]:
                request(name, None)  # It may be a folder.
            request(name)
            if access.action == "change" and "/" in name:
                request(os.path.dirname(name), None)

    def _reject_case_clash(self, name: str) -> None:
        """Stop the execution if two names differ only in case: on macOS they are one file."""
        for part in name.split("/"):
            if self._spellings.setdefault(part.casefold(), part) != part:
                self.context.guard.stop(cannot_build("files"))

    def usage(self, detail: str) -> Usage:
        """Describe a dict from each file's path to its text. A text of None makes a folder."""
        usage = Usage().declare("dict")
        usage.part(KEY).declare("str").names.append("path")
        usage.part(VALUE).flows.append(self.context.classes.facts.main.file_text)
        return usage

    def set_up(self, detail: str, value: Any) -> None:
        for name, content in self.context.state.build(value).items():
            is_inside = type(name) is str and os.path.normpath(name) == name and name.isprintable()
            if not is_inside or name.startswith(("/", "..")) or name == ".":
                self.context.guard.stop(cannot_build("files"))
            self._reject_case_clash(name)
            os.makedirs(name if content is None else os.path.dirname(name) or ".", exist_ok=True)
            if content is not None:
                with open(name, "w", encoding="utf-8", newline="") as file:
                    file.write(content)
        self._given = dict(self._contents(self.context.folder, ""))

    def tear_down(self) -> None:
        state, folder = self.context.state, self.context.folder
        given, modes, used_cwd = self._given, self._chmodded, self._used_cwd
        self._given, self._chmodded, self._used_cwd, self._temporary_paths = {}, set(), False, []
        self._spellings.clear()
        if self._open_before is not None:
            state.leaves_file_open = bool(_open_descriptors() - self._open_before)
            self._open_before = None
        state.cost += _COST * (0.3 + len(given))
        try:
            now = dict(self._contents(folder, ""))
            modes_now = {
                name: os.stat(f"{folder}/{name}").st_mode & 0o777 for name in modes & now.keys()
            }
        finally:
            self._clear()
        changed = [name for name in sorted(now | given) if now.get(name, 0) != given.get(name, 0)]
        state.cost += _COST * len(changed)
        for name in changed[:_MAX_ENTRIES]:
            if now.get(name, 0) is not None or not any(k.startswith(f"{name}/") for k in now):
                state.observe(SURROUNDINGS, *_check(f"(tmp_path / {name!r})", now.get(name, False)))
        for name, mode in modes_now.items():
            state.observe(
                SURROUNDINGS, f"oct((tmp_path / {name!r}).stat().st_mode & 0o777)", oct(mode)
            )
        if script := state.script:
            if used_cwd:
                script.setup.append("monkeypatch.chdir(tmp_path)")
            _write(state.settings.get(self.prefix, {}), script)
            missing = (
                any(request.setting == self.prefix for request in state.requests) and not changed
            )
            if any(content is not None for content in given.values()):
                script.tags.append("with the file")
            elif given or missing:
                script.tags.append("with an empty folder" if given else "without the file")

    def _contents(self, folder: str, prefix: str) -> Iterator[tuple[str, bytes | None]]:
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                yield prefix + entry.name, None
                yield from self._contents(entry.path, f"{prefix}{entry.name}/")
            elif entry.is_file() and self._exists(entry.path, os.R_OK):
                with open(entry.path, "rb") as file:
                    yield prefix + entry.name, file.read(2**16)

    def _clear(self) -> None:
        for folder in (self.context.folder, self._temporary):
            os.makedirs(folder, exist_ok=True)
            _empty(folder)
        os.chdir(self.context.folder)


def _open_descriptors() -> set[int]:
    return set(filter(_is_open, range(64)))


def _is_open(descriptor: int) -> bool:
    try:
        return bool(os.fstat(descriptor))
    except (OSError, OverflowError):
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
    """Give an expression about a changed path, and its value.

    `content` is None for a folder, and False for a path that was deleted.
    """
    if not isinstance(content, bytes):
        return (f"{path}.is_dir()", True) if content is None else (f"{path}.exists()", False)
    if content.isascii() and b"\r" not in content and b"\0" not in content:
        with contextlib.suppress(ValueError):
            if content[:1] in (b"{", b"["):  # Compare JSON as data, ignoring its layout.
                return f"json.loads({path}.read_text())", json.loads(content)
        return f"{path}.read_text()", content.decode()
    return f"{path}.read_bytes()", content


def _write(files: dict[str, Any], script: CaseScript) -> None:
    folders = {name if text is None else os.path.dirname(name) for name, text in files.items()}
    for folder in sorted(folders - {""}):
        if not any(other.startswith(f"{folder}/") for other in folders):
            options = "parents=True, exist_ok=True" if "/" in folder else ""
            script.setup.append(f"(tmp_path / {folder!r}).mkdir({options})")
    for name, text in files.items():
        if text is not None:
            source = script.source(text)
            encoding = "" if source.isascii() else ', encoding="utf-8"'
            script.setup.append(f"(tmp_path / {name!r}).write_text({source}{encoding})")
