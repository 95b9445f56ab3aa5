"""Time and memory of `suitesmith grade` as the rows grow.

    python benchmarks/grading_scale.py 1000 10000

Each row is a small function with constants of its own, so no cache could serve it.
"""

import argparse
import contextlib
import json
import sys
import tempfile
import time
from pathlib import Path

import psutil


def row(number):
    source = f"def f(x):\n    return x + {number} if x > 0 else -x\n"
    reply = f"from solution import f\ndef test_f():\n    assert f(1) == {number + 1}\n"
    return {"id": number, "function": "f", "source": source, "reply": reply}


def resident_mb(process):
    total = 0
    for member in (process, *process.children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            total += member.memory_info().rss
    return total / 2**20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="+", type=int)
    print("| rows | seconds | ms a row | peak MB, all processes |\n|--:|--:|--:|--:|")
    for size in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory() as folder:
            rows = Path(folder, "rows.jsonl")
            rows.write_text("".join(json.dumps(row(number)) + "\n" for number in range(size)))
            options = ["--out", Path(folder, "out"), "--harness", "study", "--workers", "2"]
            began, peak = time.monotonic(), 0
            command = [sys.executable, "-m", "suitesmith", "grade", rows, *options]
            process = psutil.Popen(command, stdout=sys.stderr)
            while process.poll() is None:
                peak = max(peak, resident_mb(process))
                time.sleep(0.25)
            seconds = time.monotonic() - began
        if process.returncode:
            sys.exit(process.returncode)
        print(
            f"| {size:,} | {seconds:.0f} | {1000 * seconds / size:.1f} | {peak:.0f} |", flush=True
        )


if __name__ == "__main__":
    main()
