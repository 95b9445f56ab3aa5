"""What `suitesmith check` does: from a test file to a finding for each test, and what they miss."""

from suitesmith.check.checking import check_tests
from suitesmith.check.findings import CheckReport
from suitesmith.check.running import Tests
from suitesmith.check.subjects import Subjects

__all__ = ["CheckReport", "Subjects", "Tests", "check_tests"]
