"""A cache of a server's replies, which lasts only until the run that asked for them succeeds.

A server may swap the model behind a name without notice, so a new run must ask again. An
interrupted run leaves its replies on disk, and the next run resumes with them.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from suitesmith.cache import cache_dir
from suitesmith.lm.chat import Completion
from suitesmith.records.files import write_json


class Journal:
    def __init__(self, *, keep: bool) -> None:
        """With `keep`, replies stay on disk even after their run succeeds."""
        self.folder = cache_dir("server-replies", "kept" if keep else "unfinished")
        self._keep = keep
        self.used: set[str] = set()
        """The keys that this run has looked up."""
        self._open_runs = 0

    @contextmanager
    def run(self) -> Iterator[None]:
        """Mark a block as a run. Runs may nest; replies are deleted when the outermost succeeds."""
        self._open_runs += 1
        try:
            yield
        finally:
            self._open_runs -= 1
        if not (self._open_runs or self._keep):
            while self.used:
                (self.folder / self.used.pop()).unlink(missing_ok=True)

    def get(self, key: str) -> Completion | None:
        self.used.add(key)
        try:
            return msgspec.json.decode((self.folder / key).read_bytes(), type=Completion)
        except (FileNotFoundError, msgspec.DecodeError, UnicodeError):
            return None

    def put(self, key: str, completion: Completion) -> None:
        write_json(self.folder / key, completion)
