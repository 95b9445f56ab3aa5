"""Confinement and workers: the only way that untrusted code gets run."""

from suitesmith.runner.command import Finished, run_command
from suitesmith.runner.pool import Each, run_each
from suitesmith.runner.runner import Called, Runner
from suitesmith.runner.sandbox import Sandbox
from suitesmith.runner.trial import Trial

__all__ = ["Called", "Each", "Finished", "Runner", "Sandbox", "Trial", "run_command", "run_each"]
