"""A test file for a user's module: what `suitesmith write` does."""

from suitesmith.write.searching import Request
from suitesmith.write.suite import Written, write_suite

__all__ = ["Request", "Written", "write_suite"]
