"""The method `self_sft`: train on the model's own best suite, as the harness corrected it."""

from collections.abc import Sequence

from suitesmith.lm.training.methods.base import Method, Preparation
from suitesmith.lm.training.records import Target, target_for
from suitesmith.lm.training.samples import best_first, graded_samples
from suitesmith.records.example import Example


class SelfSft(Method):
    why_dropped = "no_killing_sample"

    def targets(self, rows: Sequence[Example], given: Preparation) -> list[list[Target]]:
        return [
            [target_for(row, best.reply) for best in best_first(samples)[:1]]
            for row, samples in zip(rows, graded_samples(rows, given, corrected=True), strict=True)
        ]
