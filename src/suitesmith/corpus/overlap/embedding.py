"""Embedding code, to find copies that share neither tokens nor syntax."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

from suitesmith.cache import Cache, content_key
from suitesmith.corpus.sieve import batched
from suitesmith.dependencies import code_key
from suitesmith.errors import InputError, require_extra

_BATCH = 16
_MAX_TOKENS = 512


class Embedder:
    """A Hub encoder with mean pooling, as sentence-transformers uses it.

    Vectors are cached, since the pool, curation and the leak check embed the same texts.
    """

    def __init__(self, model: str, revision: str) -> None:
        require_extra("pipeline", "torch", "transformers")
        self._name, self._revision = model, revision
        self._context = code_key(__name__), model, self._version()

    def _version(self) -> object:
        """Identify the weights for cache keys: a folder's modification times, or the Hub commit."""
        from huggingface_hub import hf_hub_download

        if (folder := Path(self._name)).is_dir():
            return [(file.name, file.stat().st_mtime_ns) for file in sorted(folder.iterdir())]
        try:
            config = hf_hub_download(self._name, "config.json", revision=self._revision)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot load the embedding model {self._name}: {error}") from None
        return Path(config).parent.name  # The Hub's cache names this folder after the commit.

    def embed(self, texts: Sequence[str]) -> Any:
        """Return a numpy array with one embedding per text."""
        import numpy

        keys = {text: content_key(self._context, text) for text in texts}
        with closing(Cache("embeddings", bytes)) as cache:
            found = {text: cache.get(key) for text, key in keys.items()}
            for text, vector in self._compute([text for text in found if not found[text]]):
                cache.put(keys[text], vector)
                found[text] = vector
        return numpy.array([numpy.frombuffer(found[text] or b"", "float32") for text in texts])

    @cached_property
    def _encoder(self) -> tuple[Any, Any]:
        import torch
        import transformers

        transformers.logging.disable_progress_bar()
        name, revision = self._name, self._revision
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
            model = transformers.AutoModel.from_pretrained(
                name, revision=revision, dtype=torch.float32, trust_remote_code=False
            )
        except (OSError, ValueError) as error:
            raise InputError(f"cannot load the embedding model {name}: {error}") from None
        return tokenizer, model.to("cuda" if torch.cuda.is_available() else "cpu")

    def _compute(self, texts: list[str]) -> Iterator[tuple[str, bytes]]:
        for chunk in batched(sorted(texts, key=len), _BATCH):
            import torch

            tokenizer, model = self._encoder
            batch = tokenizer(
                chunk,
                padding=True,
                truncation=True,
                max_length=min(_MAX_TOKENS, tokenizer.model_max_length),
                return_tensors="pt",
            ).to(model.device)
            with torch.no_grad():
                states = model(**batch).last_hidden_state
            mask = batch["attention_mask"].unsqueeze(-1)
            vectors = ((states * mask).sum(1) / mask.sum(1)).cpu().numpy()
            yield from zip(chunk, (vector.tobytes() for vector in vectors), strict=True)
