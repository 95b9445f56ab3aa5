"""Reading a repository's requirements from its files, without running any of them."""

import email
import re
import tomllib
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement

from suitesmith.synthesis.fetching import Unusable

_TEST_GROUPS = ("test", "tests", "testing")


def for_building(source: Path) -> list[str] | None:
    """The build requirements; None for a folder of code that is not a distribution."""
    project = _pyproject(source)
    if not ({"project", "build-system"} & project.keys() or (source / "setup.py").exists()):
        return None
    return _sanitised(["setuptools", "wheel", *_list(project.get("build-system"), "requires")])


def of_wheel(wheel: Path) -> tuple[list[str], list[str]]:
    """The wheel's run-time requirements, and its test extras."""
    try:
        with zipfile.ZipFile(wheel) as archive:
            name = next(n for n in archive.namelist() if n.endswith(".dist-info/METADATA"))
            with archive.open(name) as file:
                lines = email.message_from_bytes(file.read(2**20)).get_all("Requires-Dist", [])
    except (zipfile.BadZipFile, StopIteration):
        raise Unusable("its build made a broken wheel") from None
    return _sanitised(lines), _sanitised(lines, _TEST_GROUPS)


def listed(source: Path) -> tuple[list[str], list[str]]:
    """Run-time and test requirements, from requirements files and dependency groups."""
    groups = _pyproject(source).get("dependency-groups")
    testing = [line for group in _TEST_GROUPS for line in _list(groups, group)]
    for pattern in ("*requirements*test*.txt", "test*requirements*.txt", "test*/requirements.txt"):
        testing += [line for file in sorted(source.glob(pattern)) for line in _lines(file)]
    return _sanitised(_lines(source / "requirements.txt")), _sanitised(testing)


def _sanitised(lines: Iterable[object], extras: Iterable[str] = ("",)) -> list[str]:
    """Keep only plain requirements, like `six>=1`. A URL, path or option could run code in pip."""
    found = set()
    for line in lines:
        try:
            requirement = Requirement(str(line))
            marker, requirement.marker = requirement.marker, None
            applies = not marker or any(marker.evaluate({"extra": extra}) for extra in extras)
        except (InvalidRequirement, ValueError):
            continue
        archive = re.search(
            r"\.(whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma)$", requirement.name, re.I
        )
        if applies and not requirement.url and not archive:
            found.add(str(requirement))
    return sorted(found)


def _lines(file: Path) -> list[str]:
    if not file.is_file() or file.is_symlink():
        return []
    data = file.read_bytes()
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    lines = data.decode(encoding, errors="replace").splitlines()
    return [re.sub(r"\s(#|--hash|\\).*", "", line).strip() for line in lines]


def _list(table: object, key: str) -> list[object]:
    value = table.get(key) if isinstance(table, dict) else None
    return value if isinstance(value, list) else []


def _pyproject(source: Path) -> dict[str, Any]:
    file = source / "pyproject.toml"
    try:
        return tomllib.loads(file.read_text("utf-8-sig")) if file.is_file() else {}
    except (ValueError, RecursionError) as error:
        raise Unusable(f"pyproject.toml: {error}") from None
