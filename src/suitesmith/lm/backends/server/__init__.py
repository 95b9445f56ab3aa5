"""Models behind an OpenAI-compatible server, or behind Ollama."""

from suitesmith.lm.backends.server.connection import ServerError
from suitesmith.lm.backends.server.model import ServerModel

__all__ = ["ServerError", "ServerModel"]
