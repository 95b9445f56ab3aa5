"""The search for tests, which runs whole inside the sandbox. `run` is its entry point."""

from .session import run

__all__ = ["run"]
