"""The system calls that confined code may make. Any other fails as if the kernel lacked it."""

import contextlib
import errno
import fcntl
import os
import socket
import termios

from seccompy import Action, CmpOp, Filter, FilterFlag

from . import Orders
from .broker import FILE_CALLS, SIGNAL_CALLS

# They touch only the caller and what it holds open, or else Landlock judges their paths.
_HARMLESS = """
read write close fstat newfstatat stat lstat statx lseek mmap munmap mprotect brk futex getdents64
access alarm arch_prctl capget chdir clock_getres clock_gettime clock_nanosleep close_range
copy_file_range creat dup dup2 dup3 epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_pwait2
epoll_wait eventfd eventfd2 execve execveat exit exit_group faccessat faccessat2 fadvise64 fchdir
fdatasync fgetxattr flistxattr flock fstatfs fsync ftruncate get_mempolicy getcpu getcwd getdents
getegid geteuid getgid getgroups getitimer getpeername getpgid getpgrp getpid getppid getpriority
getrandom getresgid getresuid getrlimit getrusage getsid getsockname getsockopt gettid gettimeofday
getuid link linkat madvise membarrier memfd_create mincore mkdir mkdirat mknod mknodat mremap msync
nanosleep pause pidfd_open pipe pipe2 poll ppoll prctl pread64 preadv preadv2 pselect6 pwrite64
pwritev pwritev2 readlink readlinkat readv recvfrom recvmsg rename renameat renameat2
restart_syscall rmdir rseq rt_sigaction rt_sigpending rt_sigprocmask rt_sigreturn rt_sigsuspend
rt_sigtimedwait sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getparam
sched_getscheduler sched_yield select sendfile set_robust_list set_tid_address setitimer setpgid
setrlimit setsid setsockopt shutdown sigaltstack signalfd4 splice statfs symlink symlinkat sysinfo
time timer_create timer_delete timer_gettime timer_settime timerfd_create timerfd_gettime
timerfd_settime times umask uname unlink unlinkat wait4 waitid writev
"""
_EXTENDED_ATTRIBUTES = """
getxattr lgetxattr listxattr llistxattr setxattr lsetxattr fsetxattr removexattr lremovexattr
fremovexattr fallocate
"""
_IOCTLS = (termios.FIONBIO, termios.FIONREAD, termios.FIOCLEX, termios.FIONCLEX)
_F_SETOWN_EX, _GET_NOTIFICATION_SIZES = 15, 3
_CLONE_THREAD, _CLONE_NAMESPACES_OR_PARENT = 0x10000, 0x7E028000
_SOCKET_TYPE, _MSG_FASTOPEN = 0xF, 0x20000000

Condition = tuple[int, int, int, int]


def _is(index: int, value: int, mask: int = 0xFFFFFFFF) -> Condition:
    """The kernel reads 32 bits of these arguments, so no more may be compared."""
    return index, CmpOp.MASKED_EQ, value, mask


def syscall_filter(orders: Orders, *, truncation: bool) -> Filter:
    """`truncation` says whether Landlock guards that; its first two versions don't."""
    calls = Filter(Action.ERRNO | errno.ENOSYS, flags=FilterFlag.NEW_LISTENER)

    def rule(names: str, action: Action | int, *conditions: Condition) -> None:
        """The first rule that matches a call decides it. A plain number is an error to return."""
        for name in names.split():
            with contextlib.suppress(ValueError):  # Arm lacks the older calls.
                if action is Action.ALLOW:
                    calls.allow(name, args=conditions)
                elif action is Action.USER_NOTIF:
                    calls.notify(name, args=conditions)
                else:
                    calls.errno(name, action, args=conditions)

    allow, ask = Action.ALLOW, Action.USER_NOTIF
    rule(_HARMLESS, allow)
    rule(" ".join([*FILE_CALLS, *SIGNAL_CALLS]), ask)
    rule(_EXTENDED_ATTRIBUTES, errno.ENOTSUP)

    if not truncation:
        rule("open", errno.EACCES, _is(1, os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE))
        rule("openat", errno.EACCES, _is(2, os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE))
        rule("truncate", errno.EACCES)
    rule("open openat truncate", allow)

    rule("clone", allow, _is(0, _CLONE_THREAD, _CLONE_THREAD | _CLONE_NAMESPACES_OR_PARENT))
    rule("clone", ask, _is(0, 0, _CLONE_NAMESPACES_OR_PARENT))
    rule("fork vfork", ask)
    rule("prlimit64 sched_setaffinity", allow, _is(0, 0))
    rule("seccomp", allow, _is(0, _GET_NOTIFICATION_SIZES))  # Loading the filter ends with this.

    for command in (fcntl.F_SETOWN, _F_SETOWN_EX):  # They would aim SIGIO at another process.
        rule("fcntl", errno.EPERM, _is(1, command))
    rule("fcntl", allow)
    for request in _IOCTLS:
        rule("ioctl", allow, _is(1, request))
    rule("ioctl", errno.ENOTTY)

    # A datagram pair could send to any named socket; a stream pair reaches only its other end.
    stream = _is(1, socket.SOCK_STREAM, _SOCKET_TYPE)
    rule("socketpair", allow, _is(0, socket.AF_UNIX), stream)
    rule("sendto", allow, _is(3, 0, _MSG_FASTOPEN))
    rule("sendmsg", allow, _is(2, 0, _MSG_FASTOPEN))
    if orders["ports"]:
        for family in (socket.AF_INET, socket.AF_INET6):
            for protocol in (0, socket.IPPROTO_TCP):
                rule("socket", allow, _is(0, family), stream, _is(2, protocol))
    if orders["sockets"]:
        rule("socket", allow, _is(0, socket.AF_UNIX), stream)
    if orders["ports"] or orders["sockets"]:
        rule("connect bind listen accept accept4", allow)
    rule("socket socketpair connect bind listen", errno.EACCES)
    return calls
