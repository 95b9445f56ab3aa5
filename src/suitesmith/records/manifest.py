"""What a stage made, from what, and how to make it again."""

from typing import Any

from msgspec import Struct


class Manifest(Struct, frozen=True, kw_only=True):
    """A stage's provenance. It is the only output that differs between two runs of the stage."""

    stage: str
    """As DVC names it, such as `generate@zero`."""
    commit: str | None
    """None in a repository with no commit yet."""
    dirty: bool = False
    """Whether the stage's code or prompts differed from the commit, or git lacked an input."""
    untracked: tuple[str, ...] = ()
    """The run's local input files, made by no stage, that were uncommitted or modified."""
    profile: str = ""
    params: dict[str, Any] = {}
    """The settings that the stage depends on, by dotted key."""
    settings: dict[str, Any] = {}
    """All of params.yaml, since the stages before this one shaped its inputs."""
    inputs: dict[str, str] = {}
    """SHA-256 by path, code included."""
    outputs: dict[str, str] = {}
    model: str | None = None
    revision: str | None = None
    seeds: tuple[int, ...] = ()
    licences: dict[str, int] = {}
    """The number of rows under each licence, in a stage that passes rows on or trains on them."""
    versions: dict[str, str] = {}
    """The versions of Python and the libraries."""
    started: str = ""
    """In ISO 8601."""
    seconds: float = 0.0
    timings: dict[str, float] = {}
    """Finer timings than `seconds`, such as `seconds_per_suite`."""
    notes: dict[str, Any] = {}
