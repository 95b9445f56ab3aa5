"""What an arm's `weights` path stands for."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from suitesmith.errors import InputError
from suitesmith.lm.weights import Weights, read_weights
from suitesmith.pipeline import layout
from suitesmith.records.jsonl import read_rows
from suitesmith.records.reply import Reply
from suitesmith.records.task import Task


class _Recorded(Struct, frozen=True):
    id: str | int
    reply: str | None
    completion_tokens: float | None = None


def arm_weights(path: Path) -> dict[int, Weights]:
    """By training seed. Empty for the file of a model that is `null`."""
    if path.is_file() and path.read_bytes().strip() == b"null":
        return {}
    folders = layout.seed_folders(path) or {0: path}
    return {seed: read_weights(folder) for seed, folder in folders.items()}


def recorded_replies(path: Path, tasks: Sequence[Task]) -> list[Reply]:
    replies: dict[str, Reply] = {}
    for row in read_rows(path, _Recorded):
        reply = Reply(id=str(row.id), reply=row.reply or "", tokens=int(row.completion_tokens or 0))
        if replies.setdefault(reply.id, reply) != reply:
            raise InputError(f"{path} has two replies for {row.id}")
    if missing := [task.id for task in tasks if task.id not in replies]:
        raise InputError(f"{path} has no reply for {missing[0]} ({len(missing)} such in the pool)")
    return [replies[task.id] for task in tasks]
