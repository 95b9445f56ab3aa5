"""Formatting and linting a test file with ruff."""

import subprocess
from pathlib import Path

import msgspec
from ruff import find_ruff_bin  # type: ignore[import-untyped]


def tidy(text: str, destination: Path | None = None, root: Path = Path("/")) -> str:
    """Sort the imports of `text` and format it. It is unchanged if ruff can't parse it.

    With a `destination`, the ruff settings that apply there are followed, and any of their rules
    that the file still breaks go into a `noqa` comment at its top. Ruff runs in `root`, which is
    how it recognises first-party imports when there are no settings.
    """

    def ruff(text: str, *arguments: str) -> str | None:
        done = subprocess.run(
            [find_ruff_bin(), *arguments, "--no-cache", "-"],
            input=text.encode(errors="backslashreplace"),
            capture_output=True,
            cwd=root,
        )
        return None if done.returncode else done.stdout.decode()

    place = destination and ["--no-force-exclude", f"--stdin-filename={destination.absolute()}"]
    if not place or ruff("", "format", *place) is None:
        fixed = ruff(text, "check", "--fix-only", "--select=I,F401", "--isolated") or text
        return ruff(fixed, "format", "--isolated") or text
    fixed = ruff(text, "check", "--fix-only", "--extend-select=I", *place) or text
    text = ruff(fixed, "format", *place) or text
    found = ruff(text, "check", "--no-fix", "--exit-zero", "--output-format=json", *place)
    codes = sorted({each["code"] for each in msgspec.json.decode(found or "[]")} - {None})
    return f"# ruff: noqa: {', '.join(codes)}\n{text}" if codes else text
