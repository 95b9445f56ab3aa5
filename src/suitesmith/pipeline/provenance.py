"""Provenance for a stage's manifest: the commit, hashes of inputs, and library versions."""

import hashlib
import platform
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import msgspec

from suitesmith.cache import content_key
from suitesmith.git import git_answer
from suitesmith.pipeline import layout

_LIBRARIES = (
    "suitesmith pytest coverage cosmic-ray tree-sitter-java datasets scikit-learn torch "
    "transformers tokenizers peft trl accelerate mlx mlx-lm httpx2 ray numpy scipy dvc hydra-core"
)


def commit() -> str | None:
    return git_answer(Path(), "rev-parse", "--verify", "--quiet", "HEAD") or None


def is_dirty(paths: Iterable[Path]) -> bool:
    """Whether dvc.yaml, or any of `paths` in src/, stages/ or conf/, has uncommitted changes."""
    sources = [path for path in paths if path.parts[0] in ("src", "stages", "conf")]
    return bool(git_answer(Path(), "status", "--porcelain", "--", "dvc.yaml", *map(str, sources)))


def untracked(paths: Iterable[Path]) -> tuple[str, ...]:
    """The `paths` that are untracked or modified in git, and have no committed `.dvc` file."""

    def is_committed(path: Path) -> bool:
        changes = git_answer(Path(), "status", "--porcelain", "--", path)
        return not changes and bool(git_answer(Path(), "ls-files", "--", path))

    return tuple(str(p) for p in paths if not (is_committed(p) or is_committed(Path(f"{p}.dvc"))))


def digests(inputs: Iterable[Path], library: Path) -> dict[str, str]:
    """Hash each input, by path. A file from `hash_code` is replaced by the hashes that it lists."""
    found: dict[str, str] = {}
    for path in inputs:
        if path.parent == layout.CODE:
            code = msgspec.json.decode(path.read_bytes(), type=dict[str, str])
            found |= {str(library / file): sha256 for file, sha256 in code.items()}
        else:
            found[str(path)] = digest(path)
    return found


def digest(path: Path) -> str:
    """SHA-256 of a file, or of the names and digests of the files in a folder."""
    if path.is_dir():
        files = (file.relative_to(path) for file in sorted(path.rglob("*")) if file.is_file())
        return content_key(
            [
                (file.as_posix(), digest(path / file))
                for file in files
                if not {"__pycache__", ".git"} & set(file.parts)
            ]
        )
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for library in _LIBRARIES.split():
        with suppress(PackageNotFoundError):
            found[library] = version(library)
    return found
