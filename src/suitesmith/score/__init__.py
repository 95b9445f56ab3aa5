"""Mutation-testing a project against its own tests."""

from suitesmith.score.choosing import Scope
from suitesmith.score.results import FileScore, Interrupted, Score
from suitesmith.score.scoring import score_project
from suitesmith.score.settings import open_project
from suitesmith.score.sources import SourceSpec, source_files
from suitesmith.score.stryker import stryker_report

__all__ = [
    "FileScore",
    "Interrupted",
    "Scope",
    "Score",
    "SourceSpec",
    "open_project",
    "score_project",
    "source_files",
    "stryker_report",
]
