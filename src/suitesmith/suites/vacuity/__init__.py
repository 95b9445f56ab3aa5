"""Finding vacuous tests, which check nothing: by a data card's regexes, or from their syntax."""

from suitesmith.suites.vacuity.labels import Label, Language, Rule
from suitesmith.suites.vacuity.rules import guess_language, label

__all__ = ["Label", "Language", "Rule", "guess_language", "label"]
