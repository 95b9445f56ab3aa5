"""`suitesmith check`: which tests fail, are flaky or check nothing, and which mutants they miss."""

from suitesmith.check.checking import check_tests
from suitesmith.check.findings import CheckReport
from suitesmith.check.running import Tests
from suitesmith.check.subjects import Subjects

__all__ = ["CheckReport", "Subjects", "Tests", "check_tests"]
