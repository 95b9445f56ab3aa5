"""The `hash_code` step: hashing each stage's library code, so that DVC reruns it on a change."""

from pathlib import Path

from suitesmith.dependencies import LIBRARY, files_used_by
from suitesmith.pipeline.provenance import digest
from suitesmith.records.files import write_json


def hash_code(scripts: Path, *, out: Path) -> None:
    """For each script, write the hashes of the library's files that it imports."""
    for script in sorted(scripts.glob("*.py")):
        files = files_used_by(script)
        hashes = {file.relative_to(LIBRARY).as_posix(): digest(file) for file in files}
        write_json(out / f"{script.stem}.json", hashes)
