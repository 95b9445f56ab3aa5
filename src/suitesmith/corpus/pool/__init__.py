"""The held-out pool: the dev and test tasks that no training row may resemble."""

from suitesmith.corpus.pool.harvesting import harvest
from suitesmith.corpus.pool.settings import PoolSettings

__all__ = ["PoolSettings", "harvest"]
