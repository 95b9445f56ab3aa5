"""Building the pool: read the sources, filter the tasks, and split them into dev and test."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

import msgspec

from suitesmith.corpus.overlap.decontamination import Decontamination
from suitesmith.corpus.overlap.index import Overlap
from suitesmith.corpus.overlap.leaks import leaks
from suitesmith.corpus.pool import families
from suitesmith.corpus.pool.frozen import read_frozen
from suitesmith.corpus.pool.notice import write_notice
from suitesmith.corpus.pool.settings import PoolSettings
from suitesmith.corpus.pool.suitability import suitable
from suitesmith.corpus.sieve import Sieve, sifting
from suitesmith.corpus.sources import read_benchmarks
from suitesmith.errors import InputError, Reject
from suitesmith.records.funnel import Dropped, Funnel
from suitesmith.records.jsonl import write_rows
from suitesmith.records.task import Task
from suitesmith.runner import Each, run_each


def harvest(
    out: Path,
    settings: PoolSettings,
    *,
    files: Iterable[Task] = (),
    each: Each = run_each,
    other_layers: Overlap | None = None,
    place: Callable[[Task], Task] | None = None,
) -> Funnel:
    """Write `dev.jsonl`, `test.jsonl`, `overlap.jsonl` and `NOTICE.md` into `out`.

    `files` are further candidates, each with its repository as its family. Dev is checked for
    copies of test with both `settings.overlap` and `other_layers`. `place` attaches a project to a
    row that names a repository, or raises `Reject`.
    """
    with sifting(out) as sieve:
        if settings.frozen:
            dev, test = read_frozen(settings.frozen, settings.imports, sieve)
        else:
            found = chain(files, *(source.functions(sieve) for source in settings.sources))
            candidates = suitable(_unique_by_id(found, sieve), settings, sieve, each)
            tasks = _filter_across_tasks(
                sorted(candidates, key=lambda task: task.id), settings, sieve, out
            )
            dev, test = families.split(tasks, settings.reserve, settings.seed)
        test = _truncate(test, settings.test_size, sieve)
        layers = [settings.overlap, other_layers] if other_layers else [settings.overlap]
        alike = {task.id: likeness for task, likeness in leaks(dev, test, layers)}
        # A frozen pool is evaluated as it is, and its overlap is only recorded.
        if not settings.frozen:
            for id, likeness in alike.items():
                sieve.drop(id, "like_test", likeness)
            dev = [task for task in dev if task.id not in alike]
        dev = _truncate(dev, settings.dev_size, sieve)
        leaked = [Dropped(task.id, "like_test", alike[task.id]) for task in dev if task.id in alike]
        if write_rows(out / "overlap.jsonl", leaked):
            sieve.counts["dev_like_test"] = len(leaked)
        if place and settings.frozen and settings.frozen.names_repositories:
            dev, test = ([*_placed(split, place, sieve)] for split in (dev, test))
        if not test:
            raise InputError(f"the pool has no test rows. {sieve.explain()}")
        for name, split in ("dev", dev), ("test", test):
            sieve.keep(split, name, required=False)
            sieve.counts[name] = len(split)
            sieve.counts[f"{name}_families"] = len({task.family for task in split})
        write_notice(out / "NOTICE.md", dev + test)
    return sieve.funnel


def _placed(tasks: list[Task], place: Callable[[Task], Task], sieve: Sieve) -> Iterator[Task]:
    for task in tasks:
        try:
            yield place(task)
        except Reject as reject:
            sieve.drop(task.id, "no_environment", str(reject))


def _filter_across_tasks(
    tasks: list[Task], settings: PoolSettings, sieve: Sieve, out: Path
) -> list[Task]:
    """Apply the filters that compare tasks: contamination, duplicates and `per_repository`."""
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


def _unique_by_id(tasks: Iterable[Task], sieve: Sieve) -> Iterator[Task]:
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


def _truncate(tasks: list[Task], size: int | None, sieve: Sieve) -> list[Task]:
    """Keep `size` tasks, taken round-robin so that as many families as possible remain."""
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
