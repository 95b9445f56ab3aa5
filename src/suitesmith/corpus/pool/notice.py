"""Writing NOTICE.md, which credits the authors of the pool's code."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from suitesmith.corpus.markdown import code, table
from suitesmith.records.files import atomic_write
from suitesmith.records.task import Task


def write_notice(path: Path, tasks: Iterable[Task]) -> None:
    counts = Counter((task.origin, task.licence or "not stated") for task in tasks)
    rows = [(code(origin), code(terms), n) for (origin, terms), n in sorted(counts.items())]
    text = (
        "# Third-party code\n\n"
        "The code in this pool belongs to the authors of these projects and stays under their "
        "licences, whose texts and copyright notices come with each project.\n\n"
        f"{table(['Origin', 'Licence', 'Tasks'], rows)}\n"
    )
    with atomic_write(path) as file:
        file.write(text.encode())
