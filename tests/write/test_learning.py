"""`write` starts from the calls that the project itself makes."""

from zlib import crc32

from suitesmith.runner.project import find_project, task_for
from suitesmith.write import WriteRequest, write_suite
from suitesmith.write.placement import default_destination

LOCKS = """
import zlib

class Lock:
    def __init__(self, code):
        self._code = zlib.crc32(code.encode())

    def open(self, word):
        if zlib.crc32(word.encode()) + self._code == {both}:
            return "tested"
        return "documented" if zlib.crc32(word.encode()) == {readme} else None
"""
TESTS = """
import pytest
from locks import Lock

@pytest.fixture
def lock():
    return Lock("yrreblum"[::-1])

def test_opens(lock):
    lock.open("".join(["qui", "nce"]))
"""
README = 'Use it so:\n\n```python\nLock("any").open("medlar")\n```\n'


def test_arguments_come_from_running_the_tests_and_from_the_readme(runner, make_project):
    source = LOCKS.format(both=crc32(b"mulberry") + crc32(b"quince"), readme=crc32(b"medlar"))
    files = {"locks.py": source, "checks/test_locks.py": TESTS, "README.md": README}
    files["pyproject.toml"] = '[tool.pytest.ini_options]\ntestpaths = ["checks"]\n'
    root = make_project(files)
    task = task_for(find_project(root / "locks.py"), root / "locks.py")
    assert default_destination(task, task.project) == root / "checks/test_locks_generated.py"
    suite = write_suite(runner, task, WriteRequest(budget=1)).suite
    assert '"tested"' in suite
    assert '"documented"' in suite
