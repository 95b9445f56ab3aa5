"""Where the stages of dvc.yaml keep their files, relative to the workspace."""

from pathlib import Path

PARAMS = Path("params.yaml")
CONFIG = Path("conf/config.yaml")
DATA = Path("data")
MODELS = Path("models")
METRICS = Path("metrics")

CODE = DATA / "code"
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
LEAKS = METRICS / "leaks"
SELECTIONS = METRICS / "selection"
PLOTS = METRICS / "plots"
SUMMARY = METRICS / "summary.json"
STATS = METRICS / "stats.json"
SCORES = METRICS / "scores.json"
TIMINGS = METRICS / "timings.json"

CURATION = ("corpus", "filter_vacuous", "curate_stageA", "curate_stageB", "curate_stageC")
"""The stages that training rows pass through, in order."""


def rows(stage: str) -> Path:
    """The path of the rows that a stage in `CURATION` kept."""
    return DATA / stage / "rows.jsonl"


def prompt(name: str) -> Path:
    return Path("conf", "prompts", f"{name}.toml")


def manifest(stage: str) -> Path:
    # `report` depends on the manifests folder, so its own manifest can't be there. Nor can
    # `hash_code`'s, or every edit of the library would rerun `report`.
    if stage in ("report", "hash_code"):
        return DATA / f"{stage}.manifest.json"
    return MANIFESTS / f"{stage}.json"


def seed_folder(parent: Path, seed: int) -> Path:
    return parent / f"seed-{seed}"


def seed_folders(parent: Path) -> dict[int, Path]:
    """Map each seed to its `seed-N` folder. Only an adapter has several."""
    found = {int(path.name.removeprefix("seed-")): path for path in parent.glob("seed-*")}
    return dict(sorted(found.items()))
