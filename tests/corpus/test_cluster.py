"""The Ray executor, on a real cluster of two nodes that can reach nothing but loopback."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

ISOLATED = [
    "unshare",
    "--net",
    "--map-root-user",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]


@pytest.mark.slow
def test_a_node_lost_in_mid_run_changes_no_byte(tmp_path):
    pytest.importorskip("ray")
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("needs `unshare` and `ip` for a network of its own")
    # Without this file Ray asks cloud metadata services where it is, even with statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    settings = {
        "HOME": str(tmp_path),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Keeps every address on loopback.
    }
    script = Path(__file__).with_name("two_nodes.py")
    with tempfile.TemporaryDirectory(dir="/tmp") as short:  # Socket paths have a length limit.
        run = subprocess.run(
            [*ISOLATED, sys.executable, script, tmp_path],
            env=os.environ | settings | {"RAY_TMPDIR": short},
            capture_output=True,
            text=True,
            timeout=600,
        )
    assert run.returncode == 0, run.stderr
    for name in "rows.jsonl", "dropped.jsonl":
        local = (tmp_path / "local" / name).read_bytes()
        assert local
        assert (tmp_path / "ray" / name).read_bytes() == local
    grades = "data/results/recorded/seed-0/grades.jsonl"
    here = (tmp_path / "pipeline here" / grades).read_bytes()
    assert b'"killed"' in here
    assert (tmp_path / "pipeline on ray" / grades).read_bytes() == here
    assert not (tmp_path / "escaped").exists()
