"""Tests that check nothing, found by the published patterns or by reading their syntax."""

from suitesmith.corpus.vacuity.labels import Label, Language, Rule
from suitesmith.corpus.vacuity.rules import guess_language, label
from suitesmith.corpus.vacuity.stage import Mode, VacuitySettings, filter_vacuous

__all__ = [
    "Label",
    "Language",
    "Mode",
    "Rule",
    "VacuitySettings",
    "filter_vacuous",
    "guess_language",
    "label",
]
