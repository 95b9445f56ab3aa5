"""A Python file from a wheel or a repository, and the pure functions in it."""

from collections.abc import Iterable, Iterator
from importlib.util import decode_source
from pathlib import PurePosixPath

from msgspec import Struct

from suitesmith.corpus.purity import LiftableModule
from suitesmith.corpus.sieve import Sieve
from suitesmith.errors import Reject
from suitesmith.records.task import Task
from suitesmith.suites.syntax import MAX_CHARACTERS

_NOT_LIBRARY = {"test", "tests", "setup", "conftest", "example", "examples", "docs", "bench"}
# Vendored code may have different authors and a different licence from its package.
_VENDORED = {"vendor", "_vendor", "vendored", "_vendored", "external", "externals", "third_party"}


class SourceFile(Struct, frozen=True, kw_only=True):
    package: str
    origin: str
    """The package at an exact version or commit."""
    licence: str
    path: str
    content: bytes


def is_library_code(path: str, size: int) -> bool:
    file = PurePosixPath(path)
    parts = {*file.parent.parts, file.stem}
    return (
        file.suffix == ".py"
        and size <= MAX_CHARACTERS
        and parts.isdisjoint(_NOT_LIBRARY | _VENDORED)
        and not file.name.startswith("test_")
    )


def pure_functions(files: Iterable[SourceFile], sieve: Sieve) -> Iterator[Task]:
    """Yield each pure function as a task, with its package as the family."""
    for file in files:
        place = f"{file.package}:{file.path}"
        try:
            module = LiftableModule(decode_source(file.content))
        except (Reject, SyntaxError, UnicodeError) as error:
            sieve.drop(place, "unreadable_file", str(error))
            continue
        for function in module.functions:
            id = f"{place}::{function.name}"
            try:
                source = module.lift(function)
            except Reject as reject:
                sieve.drop(id, "pure_function", str(reject))
                continue
            yield Task(
                id=id,
                source=source,
                function=function.name,
                family=file.package,
                origin=file.origin,
                licence=file.licence,
            )
