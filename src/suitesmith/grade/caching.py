"""Running a sandboxed job on many items, with each result cached by a hash of its inputs."""

import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from importlib.metadata import version
from typing import TypeVar

from suitesmith.cache import Cache, content_key
from suitesmith.progress import track
from suitesmith.runner import Each, Runner
from suitesmith.sandbox import Sandbox

Item = TypeVar("Item")
Result = TypeVar("Result")


def cached_each(
    each: Each,
    sandbox: Sandbox,
    job: Callable[[Runner, Item], Result],
    items: Sequence[Item],
    kind: type[Result],
    context: object,
    *,
    label: str,
) -> list[Result]:
    """Map `job` over `items`, with a cache. `context` is whatever else the results depend on.

    `sandbox` is the one that `each` runs jobs in. Keys hash a project's path, not its files.
    """
    versions = sys.version, version("pytest"), version("coverage")
    shared = content_key(context, sandbox, versions)
    keys = [content_key(shared, item) for item in items]
    with closing(Cache(kind.__name__.lower(), kind)) as cache:
        found = {key: result for key in keys if (result := cache.get(key)) is not None}
        missing = {key: item for key, item in zip(keys, items, strict=True) if key not in found}
        if missing:
            results = track(each(job, missing.values()), label, total=len(missing))
            for key, result in zip(missing, results, strict=True):
                cache.put(key, result)
                found[key] = result
    return [found[key] for key in keys]
