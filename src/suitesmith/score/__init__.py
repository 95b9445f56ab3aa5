"""Mutation-testing a project against its own tests."""

from suitesmith.score.results import FileScore, Score
from suitesmith.score.scoring import score_project, source_files
from suitesmith.score.settings import open_project
from suitesmith.score.stryker import stryker_report

__all__ = [
    "FileScore",
    "Score",
    "open_project",
    "score_project",
    "source_files",
    "stryker_report",
]
