"""Models behind an OpenAI-compatible server, or behind Ollama."""

from suitesmith.lm.backends.server.faults import ServerError
from suitesmith.lm.backends.server.model import ServerModel

__all__ = ["ServerError", "ServerModel"]
