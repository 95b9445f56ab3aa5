"""Finding a finished run's files in a workspace."""

from collections.abc import Collection, Iterable
from pathlib import Path

import msgspec

from suitesmith.analysis.results import ArmFiles, Results, load_results
from suitesmith.pipeline import layout


def replicates(arm: str, root: Path = Path()) -> dict[str, int]:
    """Map `arm`, or each `arm/seed-N`, to its seed, for the seeds that have replies."""
    return seeds_by_name(arm, layout.seed_folders(root / layout.REPLIES / arm))


def seeds_by_name(name: str, seeds: Collection[int]) -> dict[str, int]:
    """Name each seed's results: `name` if there is only one seed, or else `name/seed-N`."""
    return {f"{name}/seed-{seed}" if len(seeds) > 1 else name: seed for seed in seeds}


def read_run(
    arms: Iterable[str], root: Path = Path(), *, results: Path = layout.RESULTS
) -> Results:
    def present(path: Path) -> Path | None:
        return path if path.exists() else None

    files = {}
    for arm in arms:
        for name, seed in replicates(arm, root).items():
            folder = layout.seed_folder(root / results / arm, seed)
            files[name] = ArmFiles(
                replies=layout.seed_folder(root / layout.REPLIES / arm, seed) / "replies.jsonl",
                grades=present(folder / "grades.jsonl"),
                cosmic_ray=present(folder / "cosmic-ray.jsonl"),
                bugs=present(folder / "bugs.jsonl"),
                measures=present(folder / "measures.jsonl"),
            )
    return load_results(root / layout.TEST, present(root / layout.MUTANTS / "grades.jsonl"), files)


def finished_run(root: Path) -> Results | None:
    """Read the run in the workspace `root`; None if its data are missing, as in a new clone."""
    if not (root / layout.STATS).exists() or not (root / layout.TEST).exists():
        return None
    # Take the arms from stats.json, since the folders of earlier runs' arms may remain.
    arms = [
        arm
        for arm in msgspec.json.decode((root / layout.STATS).read_bytes())["arms"]
        if "/" not in arm
    ]
    if not all(
        (root / folder / arm).exists()
        for folder in (layout.REPLIES, layout.RESULTS)
        for arm in arms
    ):
        return None
    return read_run(arms, root)
