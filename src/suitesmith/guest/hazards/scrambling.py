"""Scrambling the contents of the sandbox's copies of private files, while keeping their format."""

import functools
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..accesses import PathSet, accesses_in

_SHIFTED = bytes.maketrans(
    b"123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
    b"234567891bcdefahijklmnopqrstuvwxyzgBCDEFAHIJKLMNOPQRSTUVWXYZG",
)
"""Maps a letter or non-zero digit to the next, so that digits stay digits and hex stays hex."""
_WORD = re.compile(rb"\\(?:u\w{4}|x\w\w|.)|&\w+;|<\?xml.*?\?>|([A-Za-z0-9]+)")
"""Group 1 is a word to scramble. Escapes, entities and the XML header match only to be skipped."""
_PYTHON_VALUE = re.compile(rb'''(?s)""".*?"""|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\b\d+\b''')
_KEYWORDS = {b"true", b"false", b"null", b"yes", b"no", b"on", b"off", b"http", b"https"}
_TABLES = (".csv", ".tsv", ".txt", ".jsonl")


def scramble_on_open(private: Iterable[str]) -> None:
    """Scramble each `private` file, or file in a `private` folder, when it is first opened."""
    root, hidden, done = Path.cwd(), PathSet(private), set()

    def audit(event: str, args: tuple[Any, ...]) -> None:
        if event not in ("open", "sqlite3.connect"):
            return
        for access in accesses_in(event, args, None):
            if (path := os.path.abspath(access.path)) in hidden and path not in done:
                done.add(path)
                _replace(Path(path), _public_words(root, frozenset(hidden.paths)))

    if hidden.paths:
        sys.addaudithook(audit)


def _replace(file: Path, public: set[bytes]) -> None:
    if file.is_file():
        data = file.read_bytes()
        file.unlink()  # Unlink first: a large file is a link to the user's original.
        file.write_bytes(scrambled(data, file.suffix, public))


def scrambled(data: bytes, suffix: str, public: set[bytes]) -> bytes:
    """Scramble the numbers and non-`public` words in `data`, and add a row if it is a table."""

    def word(found: re.Match[bytes]) -> bytes:
        is_kept = not found[1] or found[0] in public or found[0].lower() in _KEYWORDS
        return found[0] if is_kept else found[0].translate(_SHIFTED)

    if suffix == ".py":
        return _PYTHON_VALUE.sub(lambda value: _WORD.sub(word, value[0]), data)
    if b"\0" in data or re.search(r"[\1-\10\ufffd]", data[:4096].decode(errors="replace")[:-1]):
        return bytes(byte ^ 1 for byte in data[: 2**20])
    lines = _WORD.sub(word, data).splitlines(keepends=True)
    if suffix in _TABLES and len(lines) > 1:
        lines.append(lines[-1])
    return b"".join(lines)


@functools.cache
def _public_words(root: Path, private: frozenset[str]) -> set[bytes]:
    """Collect the words in the project's code. They stay unscrambled, so key lookups work."""
    files = (file for file in root.rglob("*.py") if str(file) not in private and file.is_file())
    # Skip the test files, since one may hold a secret.
    code = (file for file in files if not file.name.startswith("test_"))
    return {
        word for file in code for word in re.findall(rb"[A-Za-z][A-Za-z0-9]*", file.read_bytes())
    }
