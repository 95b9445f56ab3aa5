"""How often the 95% intervals hold the true difference, on simulated pools.

    python benchmarks/interval_coverage.py [--runs 2000]

Scores are shaped like real ones: zero for an invalid suite, else a share of mutants. Families have
from one to six functions, and differ both in difficulty and in how much the second arm helps.
"""

import argparse

import numpy as np
from scipy.special import expit

from suitesmith.analysis.settings import StatsSettings
from suitesmith.analysis.stats.paired import estimate
from suitesmith.analysis.tables import TextTable

BOOTSTRAPS = ("family", "study")


def pool(rng, count, spread):
    """Each function's gain in score, and its family."""
    families = np.repeat(np.arange(count), rng.integers(1, 7, count))
    ease = rng.normal(0.5, 1, count)[families]
    gain = rng.normal(0.4, spread, count)[families]
    first, second = (
        (rng.random(len(families)) < expit(odds)) * rng.beta(5, 1.5, len(families))
        for odds in (ease, ease + gain)
    )
    return second - first, families


def coverage(count, spread, runs):
    rng = np.random.default_rng(0)
    truth = pool(rng, 1_000_000, spread)[0].mean()
    # Pools of one size share the study's draws, which are slow to make.
    pools = sorted((pool(rng, count, spread) for _ in range(runs)), key=lambda each: len(each[0]))
    for bootstrap in BOOTSTRAPS:
        settings = StatsSettings(bootstrap=bootstrap)
        found = [estimate(gains, families, settings) for gains, families in pools]
        yield np.mean([each.low <= truth <= each.high for each in found])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000, help="pools in each row")
    runs = parser.parse_args().runs
    rows = [
        [kind, str(count), *(f"{share:.1%}" for share in coverage(count, spread, runs))]
        for kind, spread in (("the same in every family", 0), ("varies by family", 2))
        for count in (6, 15, 60)
    ]
    print(TextTable(["gain", "families", *BOOTSTRAPS], rows).markdown())


if __name__ == "__main__":
    main()
