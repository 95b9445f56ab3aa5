"""The method `dpo`: preference training on ranked pairs of the model's own suites."""

from collections.abc import Sequence

from suitesmith.lm.training.methods.base import Method, Preparation
from suitesmith.lm.training.records import Target, target_for
from suitesmith.lm.training.samples import Sample, best_first, graded_samples
from suitesmith.records.example import Example

MAX_PAIRS = 2
MIN_KILLS_BEHIND = 2
"""A suite that kills at least this many fewer mutants than the best one is rejected."""


class Dpo(Method):
    pairs = True
    why_dropped = "no_pair"

    def targets(self, rows: Sequence[Example], given: Preparation) -> list[list[Target]]:
        rank = grounded_pairs if given.sampling.pairs == "grounded" else pairs_as_written
        return [
            [target_for(row, good.reply, rejected=bad.reply) for good, bad in rank(samples)]
            for row, samples in zip(rows, graded_samples(rows, given), strict=True)
        ]


def pairs_as_written(samples: Sequence[Sample]) -> list[tuple[Sample, Sample]]:
    """Pair suites that pass as written with failing suites, first those that kill once fixed."""
    chosen = [sample for sample in best_first(samples) if sample.grade.valid]
    failing = (sample for sample in samples if not sample.grade.valid)
    rejected = sorted(failing, key=lambda sample: not sample.grade.killed)
    return list(zip(chosen, rejected, strict=False))[:MAX_PAIRS]


def grounded_pairs(samples: Sequence[Sample]) -> list[tuple[Sample, Sample]]:
    """Pair the suites that kill most with those that are invalid or kill far fewer."""
    if not (ranked := best_first(samples)):
        return []
    threshold = max(ranked[0].grade.killed - MIN_KILLS_BEHIND, 0)
    chosen = [sample for sample in ranked if sample.grade.killed > threshold]
    weak = (sample for sample in samples if sample not in chosen)
    rejected = sorted(weak, key=lambda sample: (sample.grade.grounded_valid, sample.grade.killed))
    return list(zip(chosen, rejected, strict=False))[:MAX_PAIRS]
