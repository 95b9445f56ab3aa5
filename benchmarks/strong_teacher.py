"""The profile `repo_smith_paper`, with a relay for its teacher.

    python benchmarks/strong_teacher.py WORKSPACE

WORKSPACE is made if it is missing. The relay answers from teacher_replies.jsonl, whose replies are
model-written. It holds only a digest of each prompt, since prompts quote other people's code. A
prompt that it lacks waits in WORKSPACE/relay (see relay.py), and its reply is then added.
"""

import argparse
import hashlib
import json
import sys
import threading
from pathlib import Path

from methods import run
from relay import Relay

RECORD = Path(__file__).with_name("teacher_replies.jsonl")
PORT = 8471


class RecordedRelay(Relay):
    def __init__(self, folder):
        super().__init__(folder, PORT)
        self._replies = {
            row["prompt"]: row["reply"] for row in map(json.loads, RECORD.read_bytes().splitlines())
        }
        self._recording = threading.Lock()

    def reply_to(self, model, prompt):
        digest = hashlib.sha256(prompt.encode()).hexdigest()[:16]
        if digest not in self._replies:
            reply = self._replies[digest] = super().reply_to(digest, prompt)
            row = {"prompt": digest, "written_by": "model", "reply": reply}
            with self._recording, RECORD.open("a") as record:
                print(json.dumps(row), file=record)
        return self._replies[digest]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    args = parser.parse_args()
    if not args.workspace.exists():
        run("suitesmith", "init", args.workspace)
    with RecordedRelay(args.workspace / "relay") as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        pipeline = sys.executable, "-m", "suitesmith.pipeline", "repo_smith_paper"
        run(*pipeline, *args.overrides, cwd=args.workspace)


if __name__ == "__main__":
    main()
