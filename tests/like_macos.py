"""A pytest plugin that gives workers Darwin's known differences: `pytest -p tests.like_macos`.

Seatbelt itself can't be simulated. The warden stays Linux's.
"""

import tempfile

import pytest

from suitesmith.runner import worker
from suitesmith.sandbox import box

DARWIN = """
import os, resource, select, signal, socket, sys, time

for module, names in {
    os: "waitid pipe2 memfd_create pidfd_open eventfd sched_getaffinity sched_setaffinity O_PATH "
        "O_TMPFILE getxattr listxattr fdatasync posix_fallocate getresuid splice",
    select: "epoll", resource: "prlimit", signal: "sigtimedwait sigwaitinfo SIGRTMIN",
    socket: "SO_PEERCRED SOCK_CLOEXEC", time: "CLOCK_BOOTTIME pthread_getcpuclockid",
}.items():
    for name in names.split():
        vars(module).pop(name, None)

def no_proc(event, arguments):
    if event in ("open", "os.listdir", "os.scandir") and str(arguments[0]).startswith("/proc"):
        raise FileNotFoundError(2, "No such file or directory", arguments[0])

class Poll:
    # Darwin builds poll on kqueue, so it says nothing of a descriptor with no events asked for.
    def __init__(self, real=select.poll):
        self._real = real()
        self.poll, self.unregister, self.modify = (
            self._real.poll, self._real.unregister, self._real.modify)
    def register(self, descriptor, events=select.POLLIN | select.POLLOUT):
        if events:
            self._real.register(descriptor, events)

def clock_gettime(clock, real=time.clock_gettime):
    if clock < 0:  # Linux's clocks of other processes.
        raise OSError(22, "Invalid argument")
    return real(clock)

select.poll, time.clock_gettime = Poll, clock_gettime
sys.addaudithook(no_proc)
"""


def like_macos(patch, folder):
    def by_path(*arguments):
        flag, bootstrap, *rest = box.by_path(*arguments)
        return [flag, DARWIN + bootstrap, *rest]

    patch.setattr(worker, "by_path", by_path)
    (folder / "private").mkdir()
    (folder / "var").symlink_to("private")  # Temporary folders lie behind a link.
    patch.setattr(tempfile, "tempdir", str(folder / "var"))


@pytest.fixture(scope="session", autouse=True)
def _like_macos(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        like_macos(patch, tmp_path_factory.mktemp("m"))
        yield
