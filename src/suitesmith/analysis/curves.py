"""How an adapter's training went."""

from typing import Literal

from msgspec import Struct


class Curve(Struct, frozen=True):
    loss: dict[int, float]
    """By step."""
    dev: dict[int, float]
    """What checkpoints were chosen by, by step."""
    chosen: int | None = None
    base: float | None = None
    """The same figure for the untrained model."""
    by: Literal["score", "loss"] = "score"

    @property
    def measure(self) -> str:
        return "grounded score on dev" if self.by == "score" else "validation loss"
