"""From sources to the two splits."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import msgspec

from suitesmith.corpus.overlap.decontamination import Decontamination
from suitesmith.corpus.pool import families
from suitesmith.corpus.pool.notice import write_notice
from suitesmith.corpus.pool.settings import PoolSettings
from suitesmith.corpus.pool.suitability import suitable
from suitesmith.corpus.sieve import Sieve, sifting
from suitesmith.corpus.sources import Table, read_benchmarks
from suitesmith.errors import InputError, Reject
from suitesmith.records.funnel import Funnel
from suitesmith.records.task import Task
from suitesmith.runner import Each, run_each
from suitesmith.suites.syntax import FUNCTIONS, parse


def harvest(
    out: Path, settings: PoolSettings, *, files: Iterable[Task] = (), each: Each = run_each
) -> Funnel:
    """Write `dev.jsonl`, `test.jsonl` and `NOTICE.md` into `out`.

    `files` are further candidates, each with its repository as its family.
    """
    with sifting(out) as sieve:
        if settings.frozen:
            dev, test = _read_frozen(settings.frozen, sieve)
        else:
            found = chain(files, *(source.functions(sieve) for source in settings.sources))
            fair = suitable(_once(found, sieve), settings, sieve, each)
            tasks = _thin(sorted(fair, key=lambda task: task.id), settings, sieve, out)
            dev, test = families.split(tasks, settings.reserve, settings.seed)
        if not test:
            raise InputError(f"the pool has no test rows. {sieve.explain()}")
        dev = _cut(dev, settings.dev_size, sieve)
        test = _cut(test, settings.test_size, sieve)
        for name, split in ("dev", dev), ("test", test):
            sieve.keep(split, name, required=False)
            sieve.counts[name] = len(split)
            sieve.counts[f"{name}_families"] = len({task.family for task in split})
        write_notice(out / "NOTICE.md", dev + test)
    return sieve.funnel


def _read_frozen(table: Table, sieve: Sieve) -> tuple[list[Task], list[Task]]:
    splits: dict[str, list[Task]] = {"validation": [], "test": []}
    for row in table.examples(sieve, with_tests=False, only=("test", "validation")):
        try:
            fields = msgspec.structs.asdict(row) | {"function": _focus(row)}
        except Reject as reject:
            sieve.drop(row.id, "malformed", str(reject))
        else:
            splits[row.split].append(msgspec.convert(fields, Task))
    dev, test = splits.values()
    # A published split must be evaluated as it is, but its flaw should show.
    if shared := {task.family for task in dev} & {task.family for task in test}:
        sieve.counts["families_in_both_splits"] = len(shared)
    return dev, test


def _focus(task: Task) -> str | None:
    """The function that the row names, or else the only one that it has."""
    if task.language != "python":
        return task.function
    kinds = (*FUNCTIONS, ast.ClassDef)
    names = [node.name for node in parse(task.source).body if isinstance(node, kinds)]
    if task.function and task.function not in names:
        raise Reject(f"the source does not define {task.function}")
    return names[0] if len(names) == 1 else task.function


def _thin(tasks: list[Task], settings: PoolSettings, sieve: Sieve, out: Path) -> list[Task]:
    """Apply the filters that weigh a task against others."""
    if "contaminated" in settings.filters and settings.benchmarks:
        decontamination = Decontamination(settings.overlap)
        tasks = list(decontamination.clean(tasks, read_benchmarks(settings.benchmarks), sieve))
        decontamination.write_report(out / "decontamination.md")
    joined: dict[str, str] = {}
    if "duplicate" in settings.filters:
        tasks, joined = families.merge_copies(tasks, settings.overlap, sieve)
    if "cap" in settings.filters:
        tasks = list(_cap(tasks, settings, sieve))
    return [msgspec.structs.replace(t, family=joined.get(t.family, t.family)) for t in tasks]


def _once(tasks: Iterable[Task], sieve: Sieve) -> Iterator[Task]:
    seen = set()
    for task in tasks:
        if task.id in seen:
            sieve.drop(task.id, "repeated_id")
        else:
            seen.add(task.id)
            yield task


def _cap(tasks: list[Task], settings: PoolSettings, sieve: Sieve) -> Iterator[Task]:
    if settings.shortest_first:
        tasks = sorted(tasks, key=lambda t: ((t.function or "").startswith("_"), len(t.source)))
    taken: Counter[str] = Counter()
    for task in tasks:
        taken[task.family] += 1
        if taken[task.family] > settings.per_repository:
            sieve.drop(task.id, "cap", f"{task.family} has given {settings.per_repository}")
        else:
            yield task


def _cut(tasks: list[Task], size: int | None, sieve: Sieve) -> list[Task]:
    """A task from each family in turn, since more families say more than more of one family."""
    taken: Counter[str] = Counter()
    turns = {}
    for task in tasks:
        turns[task.id] = taken[task.family]
        taken[task.family] += 1
    chosen = set(sorted(turns, key=turns.__getitem__)[:size])
    for task in tasks:
        if task.id not in chosen:
            sieve.drop(task.id, "size")
    return [task for task in tasks if task.id in chosen]
