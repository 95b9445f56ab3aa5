"""The sources of rows: tables, wheels and repositories. Their code is read, and never run."""

from suitesmith.corpus.sources.git import Repositories, Repository
from suitesmith.corpus.sources.suites import Suites
from suitesmith.corpus.sources.tables import TableSource, read_benchmarks
from suitesmith.corpus.sources.wheels import Wheels

__all__ = ["Repositories", "Repository", "Suites", "TableSource", "Wheels", "read_benchmarks"]
