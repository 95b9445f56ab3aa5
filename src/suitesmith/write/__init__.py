"""A test file for a user's module: what `suitesmith write` does."""

from suitesmith.write.suite import Written, write_suite

__all__ = ["Written", "write_suite"]
