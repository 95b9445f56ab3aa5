"""Formatting and linting a test file with ruff, which reads it and runs none of it."""

import subprocess
from pathlib import Path

import msgspec
from ruff import find_ruff_bin  # type: ignore[import-untyped]


def tidy(text: str, destination: Path | None = None) -> str:
    """`text` with its imports in order, formatted. Unchanged if ruff can't parse it.

    With a `destination`, the ruff settings that apply there are followed, and any of their rules
    that the file still breaks are waived at its top.
    """
    if destination is None or _ruff(["format"], "", destination) is None:
        fixed = _ruff(["check", "--fix-only", "--select=I,F401"], text, None) or text
        return _ruff(["format"], fixed, None) or text
    fixed = _ruff(["check", "--fix-only", "--extend-select=I"], text, destination) or text
    text = _ruff(["format"], fixed, destination) or text
    found = _ruff(["check", "--no-fix", "--exit-zero", "--output-format=json"], text, destination)
    codes = sorted({each["code"] for each in msgspec.json.decode(found or "[]")} - {None})
    return f"# ruff: noqa: {', '.join(codes)}\n{text}" if codes else text


def _ruff(arguments: list[str], text: str, destination: Path | None) -> str | None:
    if destination is None:
        folder, place = Path("/"), ["--isolated"]  # So that no folder's contents sort the imports.
    else:
        folder = next(filter(Path.is_dir, destination.absolute().parents))
        place = ["--no-force-exclude", f"--stdin-filename={destination.absolute()}"]
    done = subprocess.run(
        [find_ruff_bin(), *arguments, "--no-cache", *place, "-"],
        input=text.encode(errors="backslashreplace"),
        capture_output=True,
        cwd=folder,
        check=False,
    )
    return None if done.returncode else done.stdout.decode()
