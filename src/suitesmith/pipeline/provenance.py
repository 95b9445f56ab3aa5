"""The facts about a stage's surroundings that go in its manifest."""

import hashlib
import platform
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from suitesmith.cache import content_key

_LIBRARIES = (
    "suitesmith pytest coverage cosmic-ray tree-sitter-java datasets scikit-learn torch "
    "transformers tokenizers peft trl accelerate mlx mlx-lm openai ray numpy scipy dvc hydra-core"
)


def commit() -> str | None:
    return _git("rev-parse", "--verify", "--quiet", "HEAD") or None


def is_dirty(paths: Iterable[Path]) -> bool:
    """Whether any of the tracked inputs among `paths` differs from the commit."""
    sources = [path for path in paths if path.parts[0] in ("src", "stages", "conf")]
    return bool(_git("status", "--porcelain", "--", "dvc.yaml", *map(str, sources)))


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


def _git(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], capture_output=True, text=True).stdout.strip()
