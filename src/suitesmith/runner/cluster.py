"""A version of `run_each` for a Ray cluster. Each node sandboxes its own workers."""

import logging
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.metadata import version
from typing import Any, TypeVar

from suitesmith.dependencies import library_key
from suitesmith.errors import HarnessError, SetupError, require_extra
from suitesmith.runner import Runner
from suitesmith.sandbox import Sandbox

T = TypeVar("T")
R = TypeVar("R")

_JOBS_PER_CORE = 16
"""Jobs in flight for each core, so that one slow job doesn't leave the others idle."""

_RETRIES = 8
"""Ray retries a job when its node is lost. The limit stops a job that always kills its worker."""


def run_on_cluster(
    job: Callable[[Runner, T], R],
    items: Iterable[T],
    *,
    address: str = "auto",
    sandbox: Sandbox = Sandbox(),
) -> Iterator[R]:
    """Yield `job(runner, item)` for each item, in order and once each, even if nodes are lost.

    This joins a running cluster and never starts one.
    """
    ray = _connect(address)
    remote = ray.remote(num_cpus=1, max_retries=_RETRIES)(_run_job)
    shared = ray.put((job, sandbox, _installation()))
    pending: deque[Any] = deque()
    try:
        window = _JOBS_PER_CORE * max(1, int(ray.cluster_resources().get("CPU", 1)))
        for item in items:
            pending.append(remote.remote(shared, item))
            if len(pending) >= window:
                yield ray.get(pending.popleft())
        while pending:
            yield ray.get(pending.popleft())
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    except ray.exceptions.RayError as error:
        raise HarnessError(f"the Ray cluster could not finish a job: {error}") from None
    finally:
        for reference in pending:
            ray.cancel(reference)


def _connect(address: str) -> Any:
    require_extra("ray", "ray")
    if address == "local":  # To Ray this means a new cluster, with its own defaults.
        raise SetupError("start a cluster with `ray start --head`, and give its address")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address.startswith(("127.", "localhost:", "[::1]")):
        # Otherwise Ray replaces a loopback address with the machine's outward-facing one.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    import ray

    if not ray.is_initialized():
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise SetupError(f"cannot join a Ray cluster at {address}: {error}") from None
    return ray


def _run_job(shared: tuple[Callable[[Runner, T], R], Sandbox, tuple[str, ...]], item: T) -> R:
    job, sandbox, installation = shared
    if installation != _installation():
        raise SetupError(
            f"the node {os.uname().nodename} has another version of suitesmith, pytest or Python, "
            "so its results could differ. Install the same on every node."
        )
    return job(_runner(sandbox), item)


@cache
def _runner(sandbox: Sandbox) -> Runner:
    """Return this process's runner. Ray reuses processes, so later jobs reuse its workers."""
    return Runner(sandbox)


@cache
def _installation() -> tuple[str, ...]:
    return library_key(), version("pytest"), sys.version.split()[0]
