"""The results of other experiments and commits, read without checking them out."""

import msgspec
from dvc.api import DVCFileSystem
from dvc.exceptions import DvcException, NotDvcRepoError
from dvc.repo import Repo
from dvc.scm import RevError

from suitesmith.analysis.stats import ScoreTable
from suitesmith.errors import InputError
from suitesmith.pipeline.layout import SCORES


def read_scores(revision: str) -> ScoreTable:
    """Read the per-function scores of a DVC experiment, a git revision or `workspace`."""
    try:
        files = DVCFileSystem(Repo.find_root(), rev=None if revision == "workspace" else revision)
        return msgspec.json.decode(files.read_bytes(f"/{SCORES.as_posix()}"), type=ScoreTable)
    except NotDvcRepoError:
        raise InputError(
            "this is not a pipeline workspace; go to one, or make one with `suitesmith init`"
        ) from None
    except RevError:
        raise InputError(
            f"`{revision}` is neither an experiment nor a git revision; `dvc exp list -A` has names"
        ) from None
    except FileNotFoundError:
        raise InputError(f"{revision} has no {SCORES}: its `stats` stage has not run") from None
    except (DvcException, msgspec.DecodeError) as error:
        raise InputError(f"cannot read {SCORES} of {revision}: {error}") from None
