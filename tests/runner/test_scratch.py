import subprocess
import sys

import pytest

SCRIPT = """
import os, sys, tempfile
from suitesmith.guest.worker.scratch import Snapshot

if os.getuid() == 0:  # No file is locked to root.
    os.setuid(65534)
with tempfile.TemporaryDirectory() as root:
    os.chdir(root)
    os.mkdir("folder")
    for name in "file", "folder/inner":
        with open(name, "w") as file:
            file.write("text")
    os.chmod(sys.argv[1], 0)
    snapshot = Snapshot(root, {})
    open("new", "w").close()
    print(snapshot.restore(), sorted(os.listdir()))
    os.chmod(sys.argv[1], 0o700)
    print(snapshot.restore())
"""


@pytest.mark.parametrize("locked", ["file", "folder"])
def test_what_a_test_locks_is_left_alone_until_it_changes(locked):
    said = subprocess.check_output([sys.executable, "-c", SCRIPT, locked], text=True)
    assert said == "True ['file', 'folder']\nFalse\n"
