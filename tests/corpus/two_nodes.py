"""Stage B here and on a cluster that loses a node; then a whole pipeline on both.

`test_cluster.py` runs this off the network.
"""

import os
import subprocess
import sys
import threading
import time
from functools import partial
from itertools import islice
from pathlib import Path

import pytest
import ray
from ray.cluster_utils import Cluster

from suitesmith.corpus.executed import ExecutedSettings, execute
from suitesmith.errors import InputError
from suitesmith.records.example import Example
from suitesmith.records.jsonl import write_rows
from suitesmith.runner.cluster import run_on_cluster

FOLDER = Path(sys.argv[1])
SIZE = 60


def make_rows():
    for n in range(SIZE):
        check = f"open('{FOLDER}/escaped', 'w')" if n % 7 == 0 else f"assert f({n % 3}) == {n + 1}"
        source = f"def f(x):\n    return x + {n} if x < 9 else 0\n"
        tests = f"from solution import f\ndef test_f():\n    {check}\n"
        yield Example(id=str(n), source=source, tests=tests)


def until_stuck(job, doomed, runner, item):
    """The doomed node finishes some jobs, and then holds one until it is stopped."""
    node = ray.get_runtime_context().get_node_id()
    if node == doomed:
        with (FOLDER / "taken").open("a") as log:
            log.write("x")
        if (FOLDER / "taken").stat().st_size > 2:
            time.sleep(600)
    else:
        while not (FOLDER / "taken").exists():
            time.sleep(0.1)
    return node, job(runner, item)


def stop_when_stuck(cluster, node):
    while not (FOLDER / "taken").exists() or (FOLDER / "taken").stat().st_size <= 2:
        time.sleep(0.1)
    cluster.remove_node(node, allow_graceful=False)


def refuse(runner, item):
    raise InputError(f"no {item}")


def run_pipeline(name, *overrides):
    command = partial(subprocess.run, check=True)
    command([sys.executable, "-m", "suitesmith", "init", workspace := FOLDER / name])
    rows = [{"id": r.id, "source": r.source, "reply": r.tests} for r in islice(make_rows(), 4)]
    write_rows(workspace / "replies.jsonl", rows)
    replay = ["replay", "pool.frozen.path=replies.jsonl", "harness.levels=[study]", *overrides]
    command(
        [sys.executable, "-m", "suitesmith.pipeline", *replay],
        cwd=workspace,
        env=os.environ | {"SUITESMITH_CACHE": f"{workspace} cache"},
    )


def main():
    write_rows(FOLDER / "in.jsonl", make_rows())
    settings = ExecutedSettings(filters=("valid", "kills"))
    os.environ["SUITESMITH_CACHE"] = str(FOLDER / "local cache")
    local = execute(FOLDER / "in.jsonl", FOLDER / "local", settings)
    os.environ["SUITESMITH_CACHE"] = str(FOLDER / "ray cache")

    node = {
        "num_cpus": 1,
        "num_gpus": 0,
        "resources": {"TPU": 0},
        "node_ip_address": "127.0.0.1",
        "object_store_memory": 80 * 2**20,
    }
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        worker = cluster.add_node(**node)
        each = partial(run_on_cluster, address=cluster.address)
        results = []

        def losing_a_node(job, items):
            threading.Thread(target=stop_when_stuck, args=(cluster, worker), daemon=True).start()
            for where, result in each(partial(until_stuck, job, worker.node_id), items):
                results.append((where, result[0]))
                yield result

        assert execute(FOLDER / "in.jsonl", FOLDER / "ray", settings, each=losing_a_node) == local
        assert len(results) == len({key for _, key in results}) == SIZE
        assert len({where for where, _ in results}) == 2
        assert not worker.any_processes_alive()
        with pytest.raises(InputError, match=r"^no 1$"):
            list(each(refuse, [1]))
        run_pipeline("pipeline here")
        jobs = len(ray._private.state.jobs())
        run_pipeline("pipeline on ray", "executor=ray", f"ray_address={cluster.address}")
        assert len(ray._private.state.jobs()) >= jobs + 2  # At least `oracle_fill` and `score`.
    finally:
        ray.shutdown()
        cluster.shutdown()


if __name__ == "__main__":
    main()
