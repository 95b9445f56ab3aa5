"""Labelling a test by the chosen rule, and guessing its language."""

import re

from suitesmith.errors import Reject
from suitesmith.suites.fences import unfenced
from suitesmith.suites.syntax import MAX_CHARACTERS
from suitesmith.suites.vacuity import card, java, python
from suitesmith.suites.vacuity.labels import Label, Language, Rule


def label(target: str, source: str = "", *, language: Language, rule: Rule = "parser") -> Label:
    """Label the test `target`. `source` is the text before it, such as its signature.

    Raises `Reject` for a test too large to parse.
    """
    if rule == "card":
        return card.label(target)
    if len(target) > MAX_CHARACTERS:
        raise Reject(f"the test is longer than {MAX_CHARACTERS:,} characters")
    target = unfenced(target)
    return java.label(target, source) if language == "java" else python.label(target, source)


def guess_language(target: str, source: str = "") -> Language:
    text = f"{source}\n{unfenced(target)}"
    if re.search(r"^[ \t]*(async +)?def +\w+ *[(\[]", text, re.MULTILINE):
        return "python"
    java_signs = r";[ \t]*(\}[ \t}]*)?(/[/*].*)?\r?$|@Test\b|\bvoid +\w+ *\(|\A\s*(\}|/[/*])"
    return "java" if re.search(java_signs, text, re.MULTILINE) else "python"
