"""Naming a licence by its SPDX identifier."""

import re

UNKNOWN = "NOASSERTION"

_PERMISSIVE = {"MIT", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause"}

# Each licence's most telling words, in its text or in its usual names. The first match wins, so
# that a text which also holds a stricter licence is not taken for a permissive one.
_SIGNS = {
    "LicenseRef-GPL": r"gnu (lesser |library |affero )?general public licen[sc]e|\b[al]?gpl",
    "MPL-2.0": r"mozilla public license",
    "LicenseRef-NonCommercial": r"non-?commercial (use|purposes) only|commons clause|by-nc",
    "Apache-2.0": r"apache (software )?licen[sc]e|^apache[ -]?2",
    "MIT": r"permission is hereby granted, free of charge|^(mit|expat)\b",
    "BSD-3-Clause": r"redistribution and use in source.* endorse|^bsd[ -]3|^3-clause bsd",
    "BSD-2-Clause": r"redistribution and use in source|^bsd[ -]2|^2-clause bsd",
}


def identify(text: str) -> str:
    """The licence that `text` is, or names."""
    words = " ".join(text.lower().split())
    return next((name for name, sign in _SIGNS.items() if re.search(sign, words)), UNKNOWN)


def is_permissive(expression: str) -> bool:
    """Whether an SPDX expression allows use under MIT, Apache-2.0 or BSD terms alone."""
    if "(" in expression:  # Without working out its structure, ask it of every part.
        return _PERMISSIVE.issuperset(set(re.findall(r"[\w.+-]+", expression)) - {"AND", "OR"})
    return any(_PERMISSIVE.issuperset(choice.split(" AND ")) for choice in expression.split(" OR "))


def is_licence_file(name: str) -> bool:
    return name.lower().startswith(("license", "licence", "copying"))
