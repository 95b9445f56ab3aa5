"""Reading functions from git repositories, which may be newer than a model's training data."""

import ast
import datetime
import os
import re
import tempfile
from collections.abc import Iterator
from importlib.util import decode_source
from pathlib import Path

from msgspec import Struct

from suitesmith.cache import cache_dir, content_key
from suitesmith.corpus.overlap.fingerprints import exact_hash
from suitesmith.corpus.sieve import Sieve, batched
from suitesmith.corpus.sources import licences
from suitesmith.corpus.sources.files import SourceFile, is_library_code, pure_functions
from suitesmith.corpus.sources.names import GitArgument, without_credentials
from suitesmith.errors import InputError, Reject
from suitesmith.git import GitError, git
from suitesmith.progress import track
from suitesmith.records.task import Task
from suitesmith.suites.syntax import parse


class Repository(Struct, frozen=True, forbid_unknown_fields=True):
    url: GitArgument
    """A URL or path that `git clone` accepts."""
    revision: GitArgument = "HEAD"

    @property
    def public_url(self) -> str:
        return without_credentials(self.url).rstrip("/")

    @property
    def name(self) -> str:
        """The short name, as `owner/repository`."""
        return "/".join(re.split(r"[/:]", self.public_url.removesuffix(".git"))[-2:])


class Repositories(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind", tag="git"):
    repositories: tuple[Repository, ...]
    after: datetime.date | None = None
    """Take only functions first committed after this day, in UTC."""

    def functions(self, sieve: Sieve) -> Iterator[Task]:
        for repository in track(self.repositories, "repositories", total=len(self.repositories)):
            clone = _Clone(repository)
            old = clone.functions_until(self.after) if self.after else set()
            for task in pure_functions(clone.files(), sieve):
                if old & _identities(task.source):
                    sieve.drop(task.id, "too_old", f"committed by {self.after}")
                else:
                    yield task


class _Clone:
    """A bare clone in the cache. With no working tree, none of its hooks or filters can run."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        url = os.path.abspath(repository.url) if os.path.exists(repository.url) else repository.url
        self._folder = cache_dir("git") / content_key(url)
        revision = f"{repository.revision}^{{commit}}"
        if not self._folder.exists():
            with tempfile.TemporaryDirectory(dir=cache_dir("git")) as scratch:
                self._git("clone", "--mirror", "--quiet", url, f"{scratch}/clone")
                Path(scratch, "clone").replace(self._folder)
        elif not self._has_commit(repository.revision):
            self._git("fetch", "--quiet", "--prune")
        self._commit = self._git("rev-parse", "--verify", revision).decode().strip()

    def _has_commit(self, revision: str) -> bool:
        """Whether `revision` is a commit hash in the clone. False for a branch, which may move."""
        answer = self._git("cat-file", "--batch-check", stdin=f"{revision}\n".encode())
        return answer.startswith(f"{revision} commit".encode())

    def _git(self, command: str, *arguments: str, stdin: bytes = b"") -> bytes:
        place = [] if command == "clone" else [f"--git-dir={self._folder}"]
        try:
            return git(Path(), *place, command, *arguments, stdin=stdin)
        except GitError as error:
            where = f"{self._repository.public_url} at {self._repository.revision}"
            cause = without_credentials(str(error))
            if "--verify" in arguments:
                cause = "there is no such revision"
            raise InputError(f"cannot read {where}: {cause}") from None

    def _blobs(self, ids: list[str]) -> Iterator[bytes]:
        for batch in batched(ids, 200):
            output = self._git("cat-file", "--batch", stdin="\n".join(batch).encode())
            end = 0
            while end < len(output):
                begin = output.index(b"\n", end) + 1
                size = int(output[end:begin].split()[2])
                yield output[begin : begin + size]
                end = begin + size + 1

    def files(self) -> Iterator[SourceFile]:
        code, licence_ids = {}, []
        for entry in self._git("ls-tree", "-rlz", self._commit).split(b"\0")[:-1]:
            fields, _, path = entry.decode(errors="replace").partition("\t")
            mode, _, id, size = fields.split()
            if not mode.startswith("100"):  # A symlink or a submodule.
                continue
            if is_library_code(path, int(size)):
                code[path] = id
            elif "/" not in path and licences.is_licence_file(path):
                licence_ids.append(id)
        licence = licences.identify(b"\n".join(self._blobs(licence_ids)).decode(errors="replace"))
        for path, content in zip(code, self._blobs(list(code.values())), strict=True):
            yield SourceFile(
                package=self._repository.name,
                origin=f"{self._repository.public_url}@{self._commit}",
                licence=licence,
                path=path,
                content=content,
            )

    def functions_until(self, day: datetime.date) -> set[str]:
        """The name and hash of each function in any version of any file, up to the end of `day`.

        Uses the earlier of the author and commit dates, since a rebase keeps the author's. Searches
        all branches: code on any of them may have been trained on.
        """
        if self._git("rev-parse", "--is-shallow-repository").strip() == b"true":
            raise InputError(f"{self._repository.public_url} is shallow, so its history is unknown")
        end = datetime.datetime.combine(day, datetime.time.max, datetime.UTC).timestamp()
        options = ["--all", "--raw", "-m", "--no-renames", "--no-abbrev", "--format=%at %ct"]
        log = self._git("log", *options, "--root", "--full-history", "--", "*.py")
        versions, old = set(), False
        for line in log.decode(errors="replace").splitlines():
            if line.startswith(":"):
                _, mode, _, id = line.split()[:4]
                if old and mode.startswith("100"):
                    versions.add(id)
            elif line:
                old = min(map(int, line.split())) <= end
        identities: set[str] = set()
        for content in self._blobs(sorted(versions)):
            try:
                identities |= _identities(decode_source(content))
            except (Reject, SyntaxError, UnicodeError):  # Perhaps Python 2, so take only the names.
                identities.update(name.decode() for name in re.findall(rb"def +(\w+)", content))
        return identities


def _identities(source: str) -> set[str]:
    """Collect each function's name and hash, so that an edited or renamed one still matches."""
    identities = set()
    for statement in parse(source).body:
        if isinstance(statement, ast.FunctionDef):
            identities |= {statement.name, exact_hash(statement)}
    return identities
