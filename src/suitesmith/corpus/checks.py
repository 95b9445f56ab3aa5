"""The static checks that held-out tasks and training rows share."""

import warnings
from itertools import islice

from suitesmith.errors import InputError, Reject
from suitesmith.mutants import iter_mutants


def check_length(source: str, limit: int) -> None:
    lines = source.strip().count("\n") + 1
    if lines > limit:
        raise Reject(f"{lines} lines")


def check_mutants(source: str, minimum: int) -> None:
    """Reject code with few mutants, on which any suite scores about the same."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "solution.py", "exec", dont_inherit=True)  # This runs nothing.
        found = sum(1 for _ in islice(iter_mutants(source, "study"), minimum))
    except (SyntaxError, ValueError, InputError, RecursionError) as error:
        raise Reject(f"does not compile: {error}") from None
    if found < minimum:
        raise Reject(f"{found} live mutants")
