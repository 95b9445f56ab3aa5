"""Level `search`: find inputs that tell the mutants from the code, and write them as tests."""

from suitesmith.harness.search.level import search

__all__ = ["search"]
