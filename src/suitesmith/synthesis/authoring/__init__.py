"""`write --model`: a model writes a user's test file, and `check` says what to ask it next."""

from suitesmith.synthesis.authoring.author import Author, ModelOptions
from suitesmith.synthesis.authoring.draft import SuiteDraft
from suitesmith.synthesis.authoring.findings import findings
from suitesmith.synthesis.authoring.finishing import finish_draft

__all__ = ["Author", "ModelOptions", "SuiteDraft", "findings", "finish_draft"]
