"""The vacuity rule from the methods2test_small_cleaned data card: two regexes on the raw text."""

import re

from suitesmith.suites.vacuity.labels import Label

_ASSERTION = re.compile(r"\b(?:assert\w*|verify\w*|fail)\s*\(", re.IGNORECASE)
_TAUTOLOGY = re.compile(
    r"""(?: assertTrue \s*\(\s* true
          | assertFalse \s*\(\s* false
          | assertEquals \s*\(\s* ((?a:[\w.'"]+)) \s*,\s* \1
        ) \s*[,)]""",
    re.IGNORECASE | re.VERBOSE,
)


def label(target: str) -> Label:
    if len(target.strip()) < 15:
        return Label.EMPTY
    if not _ASSERTION.search(target):
        return Label.NO_ASSERT
    return Label.TAUTOLOGICAL if _TAUTOLOGY.search(target) else Label.REAL
