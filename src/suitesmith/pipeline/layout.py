"""Where the stages of dvc.yaml keep their files, relative to the workspace."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from suitesmith.analysis.results import ArmFiles, Results, load_results

PARAMS = Path("params.yaml")
DATA = Path("data")
MODELS = Path("models")
METRICS = Path("metrics")

POOL = DATA / "pool"
DEV = POOL / "dev.jsonl"
TEST = POOL / "test.jsonl"
SYNTHESIS = DATA / "synthesis"
TARGETS = DATA / "targets"
MUTANTS = DATA / "mutants"
REPLIES = DATA / "replies"
SUITES = DATA / "suites"
RESULTS = DATA / "results"
REPORT = DATA / "report"
MANIFESTS = DATA / "manifests"

BASE = MODELS / "base.json"
CHECKPOINTS = MODELS / "checkpoints"
ADAPTERS = MODELS / "adapters"

FUNNELS = METRICS / "funnel"
SELECTIONS = METRICS / "selection"
PLOTS = METRICS / "plots"
SUMMARY = METRICS / "summary.json"
STATS = METRICS / "stats.json"
SCORES = METRICS / "scores.json"
TIMINGS = METRICS / "timings.json"

CURATION = ("corpus", "filter_vacuous", "curate_stageA", "curate_stageB", "curate_stageC")
"""The stages that training rows pass through, in order."""


def rows(stage: str) -> Path:
    """The rows that a stage of `CURATION` kept."""
    return DATA / stage / "rows.jsonl"


def prompt(name: str) -> Path:
    return Path("conf", "prompts", f"{name}.toml")


def manifest(stage: str) -> Path:
    # The report depends on the folder of manifests, so its own cannot be in it.
    return DATA / "report.manifest.json" if stage == "report" else MANIFESTS / f"{stage}.json"


def seed_folder(parent: Path, seed: int) -> Path:
    return parent / f"seed-{seed}"


def seed_folders(parent: Path) -> dict[int, Path]:
    """An adapter, and all that comes of it, has a folder for each seed. Other arms have one."""
    found = {int(path.name.removeprefix("seed-")): path for path in parent.glob("seed-*")}
    return dict(sorted(found.items()))


def replicates(arm: str, root: Path = Path()) -> dict[str, int]:
    """The seeds of `arm` by the names that results give them. The first has the arm's own."""
    seeds = seed_folders(root / REPLIES / arm)
    return {f"{arm}/seed-{seed}" if later else arm: seed for later, seed in enumerate(seeds)}


def read_run(arms: Iterable[str], root: Path = Path()) -> Results:
    def present(path: Path) -> Path | None:
        return path if path.exists() else None

    files = {}
    for arm in arms:
        for name, seed in replicates(arm, root).items():
            results = seed_folder(root / RESULTS / arm, seed)
            files[name] = ArmFiles(
                replies=seed_folder(root / REPLIES / arm, seed) / "replies.jsonl",
                grades=present(results / "grades.jsonl"),
                cosmic_ray=present(results / "cosmic-ray.jsonl"),
                measures=present(results / "measures.jsonl"),
            )
    return load_results(root / TEST, present(root / MUTANTS / "grades.jsonl"), files)


def finished_run(root: Path) -> Results | None:
    """The run in the workspace at `root`, or None where its data are absent, as in a new clone."""
    if not (root / STATS).exists() or not (root / TEST).exists():
        return None
    # Folders of arms from earlier runs may remain, so the statistics say which belong to this one.
    arms = [
        arm for arm in msgspec.json.decode((root / STATS).read_bytes())["arms"] if "/" not in arm
    ]
    if not all((root / folder / arm).exists() for folder in (REPLIES, RESULTS) for arm in arms):
        return None
    return read_run(arms, root)
