"""A test file for a user's module: what `suitesmith write` does."""

from suitesmith.write.searching import WriteRequest
from suitesmith.write.suite import Written, write_suite

__all__ = ["WriteRequest", "Written", "write_suite"]
