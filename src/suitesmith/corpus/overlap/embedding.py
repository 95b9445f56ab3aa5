"""Code as vectors, for copies that share neither words nor shape."""

from collections.abc import Sequence
from typing import Any

from suitesmith.errors import InputError, require_extra

_BATCH = 16
_MAX_TOKENS = 512


class Embedder:
    """A Hub encoder with mean pooling, as sentence-transformers uses it."""

    def __init__(self, model: str, revision: str) -> None:
        require_extra("pipeline", "torch", "transformers")
        import torch
        import transformers

        transformers.logging.disable_progress_bar()
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(model, revision=revision)
            self._model = transformers.AutoModel.from_pretrained(
                model, revision=revision, dtype=torch.float32, trust_remote_code=False
            ).to("cuda" if torch.cuda.is_available() else "cpu")
        except (OSError, ValueError) as error:
            raise InputError(f"cannot load the embedding model {model}: {error}") from None

    def embed(self, texts: Sequence[str]) -> Any:
        """An array with a row for each text."""
        import torch

        vectors = torch.empty(len(texts), self._model.config.hidden_size)
        by_length = sorted(range(len(texts)), key=lambda place: len(texts[place]))
        for start in range(0, len(texts), _BATCH):
            places = by_length[start : start + _BATCH]
            batch = self._tokenizer(
                [texts[place] for place in places],
                padding=True,
                truncation=True,
                max_length=min(_MAX_TOKENS, self._tokenizer.model_max_length),
                return_tensors="pt",
            ).to(self._model.device)
            with torch.no_grad():
                states = self._model(**batch).last_hidden_state
            mask = batch["attention_mask"].unsqueeze(-1)
            vectors[places] = ((states * mask).sum(1) / mask.sum(1)).cpu()
        return vectors.numpy()
