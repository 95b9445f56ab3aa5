"""Identifying licences by SPDX identifier, and telling which are permissive."""

import re

UNKNOWN = "NOASSERTION"

_PERMISSIVE = {"MIT", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause"}

# Patterns that identify each licence, from its text or its usual names.
_RESTRICTIVE_PATTERNS = {
    "MPL-2.0": r"mozilla public license",
    "LicenseRef-GPL": r"gnu (lesser |library |affero )?general public licen[sc]e|\b[al]?gpl",
    "LicenseRef-NonCommercial": r"non-?commercial|commons clause|by-nc",
    "BSD-4-Clause": r"all advertising materials mentioning",
}
_PERMISSIVE_PATTERNS = {
    "Apache-2.0": r"apache (software )?licen[sc]e|^apache[ -]?2",
    "MIT": r"permission is hereby granted, free of charge|^(mit|expat)\b",
    "BSD-3-Clause": r"redistribution and use in source.{,800} endorse|^bsd[ -]3|^3-clause bsd",
    "BSD-2-Clause": r"redistribution and use in source|^bsd[ -]2|^2-clause bsd",
}


def identify(text: str) -> str:
    """The SPDX identifier of the licence that `text` contains or names.

    A file may also list the licences of borrowed code. A restrictive licence anywhere in it wins.
    Otherwise the first licence in the text wins, since that is the project's own.
    """
    words = " ".join(text.lower().split())
    for name, pattern in _RESTRICTIVE_PATTERNS.items():
        if re.search(pattern, words):
            return name
    places = {
        name: match.start()
        for name, pattern in _PERMISSIVE_PATTERNS.items()
        if (match := re.search(pattern, words))
    }
    return min(places, key=places.__getitem__, default=UNKNOWN)


def is_permissive(expression: str) -> bool:
    """Whether an SPDX expression allows use under MIT, Apache-2.0 or BSD terms alone."""
    if "(" in expression:  # Don't parse brackets: require every licence to be permissive.
        return _PERMISSIVE.issuperset(set(re.findall(r"[\w.+-]+", expression)) - {"AND", "OR"})
    return any(_PERMISSIVE.issuperset(choice.split(" AND ")) for choice in expression.split(" OR "))


def is_licence_file(name: str) -> bool:
    return name.lower().startswith(("license", "licence", "copying"))
