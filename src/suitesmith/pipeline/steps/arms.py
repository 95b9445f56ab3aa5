"""Reading an arm's `weights`: a model, an adapter's seeds, or recorded replies."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from suitesmith.errors import InputError
from suitesmith.lm.weights import Weights, read_weights
from suitesmith.pipeline import layout
from suitesmith.records.jsonl import read_rows
from suitesmith.records.reply import Reply
from suitesmith.records.task import Task


class _RecordedReply(Struct, frozen=True):
    id: str | int
    reply: str | None
    completion_tokens: float | None = None
    sample: int = 0


def arm_weights(path: Path) -> dict[int, Weights]:
    """The arm's weights, by training seed. Empty if the model's file holds `null`."""
    if path.is_file() and path.read_bytes().strip() == b"null":
        return {}
    folders = layout.seed_folders(path) or {0: path}
    return {seed: read_weights(folder) for seed, folder in folders.items()}


def recorded_replies(path: Path, tasks: Sequence[Task]) -> list[Reply]:
    """Read the replies in task order. With a `sample` column, every task needs samples 0 to N."""
    replies: dict[tuple[str, int], Reply] = {}
    for row in read_rows(path, _RecordedReply):
        tokens = int(row.completion_tokens or 0)
        reply = Reply(id=str(row.id), sample=row.sample, reply=row.reply or "", tokens=tokens)
        if replies.setdefault((reply.id, reply.sample), reply) != reply:
            raise InputError(f"{path} has two replies for {row.id}; number them under `sample`")
    samples = range(len({sample for _, sample in replies}) or 1)
    wanted = [(task.id, sample) for task in tasks for sample in samples]
    if missing := [key for key in wanted if key not in replies]:
        id, sample = missing[0]
        which = f"{id}, sample {sample}" if len(samples) > 1 else id
        raise InputError(f"{path} has no reply for {which} ({len(missing)} such in the pool)")
    return [replies[key] for key in wanted]
