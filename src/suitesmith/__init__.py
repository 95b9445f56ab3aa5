"""Language models write pytest suites, execution proves them, and mutants measure them."""

import sys

__version__ = "0.1.0"

# An outdated workspace's stage would fail on its next import, so only here can it be told why.
if sys.argv[0].startswith("stages/"):
    from suitesmith.pipeline.template import stop_outdated_stage

    stop_outdated_stage()
