"""Writing a test file for a user's module: the `suitesmith write` command."""

from suitesmith.write.searching import WriteRequest
from suitesmith.write.suite import Written, write_suite

__all__ = ["WriteRequest", "Written", "write_suite"]
