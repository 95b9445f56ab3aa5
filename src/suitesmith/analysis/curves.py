"""An adapter's training curves: the loss, and the metric that chose its checkpoint."""

from typing import Literal

from msgspec import Struct


class Curve(Struct, frozen=True):
    loss: dict[int, float]
    """The training loss, by step."""
    dev: dict[int, float]
    """By step, the dev score or validation loss of each checkpoint."""
    chosen: int | None = None
    """The step of the chosen checkpoint."""
    base: float | None = None
    """The base model's dev score or validation loss."""
    by: Literal["score", "loss"] = "score"

    @property
    def measure(self) -> str:
        return "grounded score on dev" if self.by == "score" else "validation loss"
