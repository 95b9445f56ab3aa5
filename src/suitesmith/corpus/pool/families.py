"""Families: tasks related by a repository or a copy, which stay on one side of the split."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence

from suitesmith.corpus.overlap.index import Index, Overlap
from suitesmith.corpus.sieve import Sieve
from suitesmith.records.task import Task


def merge_copies(
    tasks: Sequence[Task], overlap: Overlap, sieve: Sieve
) -> tuple[list[Task], dict[str, str]]:
    """Keep the lowest id of each set of copies. Also map each family to its merged family."""
    found = Index(tasks, overlap).with_matches(tasks)
    pairs = [(task.id, match.id) for task, matches in found for match in matches if match.is_copy]
    repository = {task.id: task.family for task in tasks}
    survivor = _lowest_connected(repository, pairs)
    for id, lowest in survivor.items():
        if id != lowest:
            sieve.drop(id, "duplicate", f"like {lowest}")
    links = [(repository[one], repository[other]) for one, other in pairs]
    kept = [task for task in tasks if survivor[task.id] == task.id]
    return kept, _lowest_connected(repository.values(), links)


def _lowest_connected(names: Iterable[str], pairs: list[tuple[str, str]]) -> dict[str, str]:
    """Map each name to the lowest name in its connected component, with `pairs` as the edges."""
    from scipy.cluster.hierarchy import DisjointSet

    groups = DisjointSet(names)
    for pair in pairs:
        groups.merge(*pair)
    return {name: group[0] for group in sorted(map(sorted, groups.subsets())) for name in group}


def split(tasks: Iterable[Task], reserve: int, seed: int) -> tuple[list[Task], list[Task]]:
    """Split into dev and test: shuffled families go to test until it holds `reserve` tasks."""
    members = defaultdict(list)
    for task in tasks:
        members[task.family].append(task)
    order = sorted(members)
    random.Random(seed).shuffle(order)
    dev: list[Task] = []
    test: list[Task] = []
    for family in order:
        # Dev must not be empty, since checkpoints are chosen on it. Give it the last family.
        if len(test) >= reserve or (len(order) > 1 and family == order[-1]):
            dev += members[family]
        else:
            test += members[family]
    return dev, test
