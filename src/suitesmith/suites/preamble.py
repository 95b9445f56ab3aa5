"""The imports that a benchmark's harness puts in front of all code and tests."""

import re
from collections.abc import Sequence

from suitesmith.suites.syntax import unbound_names


def with_imports(text: str, imports: Sequence[str]) -> str:
    """Prepend only the `imports` that `text` needs: an unused pandas costs a second per run."""
    try:
        wanted = unbound_names(text) if imports else set()
    except (SyntaxError, ValueError, RecursionError):
        return text
    needed = [line for line in imports if re.split(r"\s+", line.strip())[-1] in wanted]
    return "\n".join([*needed, "", text]) if needed else text
