"""The functions that the scripts in stages/ call.

Users' workspaces hold copies of those scripts, which import only these names, `pipeline.stage` and
`pipeline.layout`. So keep the names stable when the code behind them moves.
"""

from suitesmith.corpus.executed import execute
from suitesmith.corpus.export import export_parquet
from suitesmith.corpus.static import check_statically
from suitesmith.corpus.vacuous import filter_vacuous
from suitesmith.pipeline.steps.checkpoints import choose_checkpoints
from suitesmith.pipeline.steps.code import hash_code
from suitesmith.pipeline.steps.corpus import read_corpus
from suitesmith.pipeline.steps.filling import make_suites
from suitesmith.pipeline.steps.generation import generate_replies
from suitesmith.pipeline.steps.leaks import check_leaks
from suitesmith.pipeline.steps.losses import measure_loss
from suitesmith.pipeline.steps.models import pin_model
from suitesmith.pipeline.steps.mutation import list_mutants
from suitesmith.pipeline.steps.pool import harvest_pool
from suitesmith.pipeline.steps.reporting import write_report
from suitesmith.pipeline.steps.scoring import score_suites
from suitesmith.pipeline.steps.selection import select_rows
from suitesmith.pipeline.steps.statistics import compare_arms
from suitesmith.pipeline.steps.synthesis import synthesize_rows
from suitesmith.pipeline.steps.targets import prepare_targets
from suitesmith.pipeline.steps.training import train_adapter

__all__ = [
    "check_leaks",
    "check_statically",
    "choose_checkpoints",
    "compare_arms",
    "execute",
    "export_parquet",
    "filter_vacuous",
    "generate_replies",
    "harvest_pool",
    "hash_code",
    "list_mutants",
    "make_suites",
    "measure_loss",
    "pin_model",
    "prepare_targets",
    "read_corpus",
    "score_suites",
    "select_rows",
    "synthesize_rows",
    "train_adapter",
    "write_report",
]
