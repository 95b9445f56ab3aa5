"""Confinement: starting a process that can reach only what it is granted."""

from suitesmith.sandbox.command import Finished, run_command
from suitesmith.sandbox.grants import Sandbox

__all__ = ["Finished", "Sandbox", "run_command"]
