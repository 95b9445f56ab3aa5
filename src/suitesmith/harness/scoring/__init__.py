"""Mutation-testing a project against its own tests."""

from suitesmith.harness.scoring.results import FileScore, Score
from suitesmith.harness.scoring.scoring import score_project, source_files
from suitesmith.harness.scoring.settings import open_project
from suitesmith.harness.scoring.stryker import stryker_report

__all__ = [
    "FileScore",
    "Score",
    "open_project",
    "score_project",
    "source_files",
    "stryker_report",
]
