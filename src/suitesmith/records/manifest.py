"""The manifest of a pipeline stage: its inputs, outputs, settings and versions."""

from typing import Any

from msgspec import Struct


class Manifest(Struct, frozen=True, kw_only=True):
    """A stage's provenance. It is the only output that differs between two runs of the stage."""

    stage: str
    """The stage's name in DVC, such as `generate@zero`."""
    commit: str | None
    """None in a repository with no commit yet."""
    dirty: bool = False
    """Whether the stage's code, prompts or supplied inputs had uncommitted changes."""
    untracked: tuple[str, ...] = ()
    """The uncommitted or modified input files that the user supplied, rather than a stage."""
    profile: str = ""
    params: dict[str, Any] = {}
    """The settings that the stage depends on, by dotted key."""
    settings: dict[str, Any] = {}
    """All of params.yaml, since earlier stages' settings affect this stage's inputs."""
    inputs: dict[str, str] = {}
    """The SHA-256 of each input file, code included, by path."""
    outputs: dict[str, str] = {}
    model: str | None = None
    revision: str | None = None
    seeds: tuple[int, ...] = ()
    licences: dict[str, int] = {}
    """The number of rows under each licence, in a stage that passes rows on or trains on them."""
    versions: dict[str, str] = {}
    started: str = ""
    """The start time, in ISO 8601."""
    seconds: float = 0.0
    timings: dict[str, float] = {}
    """Finer timings than `seconds`, such as `seconds_per_suite`."""
    notes: dict[str, Any] = {}
