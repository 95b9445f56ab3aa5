"""The system calls that confined code may make. Any other fails as if the kernel lacked it."""

import errno
import fcntl
import os
import socket
import termios

from landlockpy import AccessFS
from seccompy import Action, CmpOp, Filter, FilterFlag, flag_supported
from seccompy.syscalls import arch

from . import terminals
from .call import AT_FDCWD, AT_SYMLINK_FOLLOW, O_PATH
from .files import METADATA_CALLS

# These calls touch only the caller and its open files, or else Landlock checks their paths. The
# setuid family is safe: without capabilities a process can set only the user that it already has,
# as `make` does.
_HARMLESS = """
read write close fstat newfstatat stat lstat statx lseek mmap munmap mprotect brk futex getdents64
accept accept4 access alarm arch_prctl capget chdir clock_getres clock_gettime clock_nanosleep
close_range copy_file_range creat dup dup2 dup3 epoll_create epoll_create1 epoll_ctl epoll_pwait
epoll_pwait2 epoll_wait eventfd eventfd2 execve execveat exit exit_group faccessat faccessat2
fadvise64 fchdir fdatasync fgetxattr flistxattr flock fstatfs fsync ftruncate get_mempolicy
get_robust_list getcpu getcwd getdents getegid geteuid getgid getgroups getitimer getpgid getpgrp
getpid getppid getpriority getrandom getresgid getresuid getrlimit getrusage getsid getsockopt
gettid gettimeofday getuid madvise membarrier memfd_create mincore mkdir mkdirat mknod mknodat mlock
mremap msync munlock nanosleep pause pidfd_open pipe pipe2 poll ppoll prctl pread64 preadv preadv2
pselect6 pwrite64 pwritev pwritev2 readlink readlinkat readv recvfrom recvmmsg recvmsg
restart_syscall rmdir rseq rt_sigaction rt_sigpending rt_sigprocmask rt_sigreturn rt_sigsuspend
rt_sigtimedwait sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getparam
sched_getscheduler sched_yield select sendfile set_tid_address setgid setitimer setpgid setregid
setresgid setresuid setreuid setrlimit setsid setsockopt setuid shutdown sigaltstack signalfd4
splice statfs symlink symlinkat sync_file_range sysinfo time timer_create timer_delete timer_gettime
timer_settime timerfd_create timerfd_gettime timerfd_settime times umask uname wait4 waitid writev
"""
_EXTENDED_ATTRIBUTES = """
getxattr lgetxattr listxattr llistxattr setxattr lsetxattr fsetxattr removexattr lremovexattr
fremovexattr fallocate
"""
_NOT_ON_ARM = """
access alarm arch_prctl chmod chown creat dup2 epoll_create epoll_wait eventfd fork getdents getpgrp
lchown link lstat mkdir mknod open pause pipe poll readlink rename rmdir select stat symlink time
unlink vfork
"""
_IOCTLS = (termios.FIONBIO, termios.FIONREAD, termios.FIOCLEX, termios.FIONCLEX)
_F_SETOWN_EX, _GET_NOTIFICATION_SIZES = 15, 3
_CLONE_NAMESPACES_OR_PARENT = 0x7E028000
_SOCKET_TYPE, _MSG_FASTOPEN = 0xF, 0x20000000
_TCP_AND_UDP = (socket.SOCK_STREAM, socket.IPPROTO_TCP), (socket.SOCK_DGRAM, socket.IPPROTO_UDP)

Condition = tuple[int, int, int, int]


def _is(index: int, value: int, mask: int = 0xFFFFFFFF) -> Condition:
    """Build the condition `args[index] & mask == value`, comparing only the low 32 bits."""
    return index, CmpOp.MASKED_EQ, value & 0xFFFFFFFF, mask


class Rules:
    """Builds a seccomp filter, in which the first matching rule wins. An invalid rule raises."""

    def __init__(self) -> None:
        # From Linux 5.19, signals can't interrupt a call once the warden has received it.
        flags = FilterFlag.NEW_LISTENER | FilterFlag.WAIT_KILLABLE_RECV
        flags = flags if flag_supported(flags) else FilterFlag.NEW_LISTENER
        self.filter = Filter(Action.ERRNO | errno.ENOSYS, flags=flags)

    def allow(self, names: str, *conditions: Condition) -> None:
        for name in _native(names):
            self.filter.allow(name, args=conditions)

    def ask(self, names: str, *conditions: Condition) -> None:
        """Pass these calls to the warden."""
        for name in _native(names):
            self.filter.notify(name, args=conditions)

    def deny(self, names: str, error: int, *conditions: Condition) -> None:
        for name in _native(names):
            self.filter.errno(name, error, args=conditions)


def _native(names: str) -> list[str]:
    absent = () if arch() == "x86_64" else _NOT_ON_ARM.split()
    return [name for name in names.split() if name not in absent]


def syscall_filter(guarded: AccessFS) -> Filter:
    """Build the seccomp filter. `guarded` is the file access that this kernel's Landlock covers."""
    rules = Rules()
    rules.allow(_HARMLESS)
    _files(rules, guarded)
    _processes(rules)
    _sockets(rules)
    return rules.filter


def _files(rules: Rules, guarded: AccessFS) -> None:
    rules.ask(" ".join(METADATA_CALLS))
    rules.deny(_EXTENDED_ATTRIBUTES, errno.ENOTSUP)
    for name, flags in (("open", 1), ("openat", 2)):
        if AccessFS.TRUNCATE not in guarded:
            rules.deny(name, errno.EACCES, _is(flags, os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE))
        # A filter can't read paths. These are the flags with which libc opens under /dev/shm.
        rules.ask(name, _is(flags, os.O_NOFOLLOW, os.O_NOFOLLOW | os.O_DIRECTORY | O_PATH))
        rules.ask(name, _is(flags, os.O_RDWR | os.O_EXCL, os.O_ACCMODE | os.O_EXCL))
    if AccessFS.TRUNCATE not in guarded:
        rules.deny("truncate", errno.EACCES)
    rules.ask("link unlink")
    rules.ask("linkat", _is(4, 0, ~AT_SYMLINK_FOLLOW & 0xFFFFFFFF))
    rules.ask("unlinkat", _is(0, AT_FDCWD), _is(2, 0))
    if AccessFS.REFER not in guarded:
        rules.ask("rename renameat")
        rules.ask("renameat2", _is(4, 0))
    rules.allow("open openat truncate linkat unlinkat rename renameat renameat2")
    for request in (*_IOCTLS, *terminals.HARMLESS_IOCTLS):
        rules.allow("ioctl", _is(1, request))
    rules.ask("ioctl", _is(1, terminals.OPEN_PEER))
    rules.deny("ioctl", errno.ENOTTY)


def _processes(rules: Rules) -> None:
    # A signal can interrupt any call that waits for the warden, and programs don't expect that of a
    # fork. So allow forks, and count each new process at its first call, `set_robust_list`, whose
    # result glibc ignores.
    rules.allow("clone", _is(0, 0, _CLONE_NAMESPACES_OR_PARENT))
    rules.allow("fork vfork")
    rules.ask("set_robust_list")
    rules.ask("kill tkill tgkill")
    rules.allow("prlimit64 sched_setaffinity", _is(0, 0))
    rules.allow("setpriority", _is(0, os.PRIO_PROCESS), _is(1, 0))
    rules.allow("seccomp", _is(0, _GET_NOTIFICATION_SIZES))  # Called once more after loading.
    for command in (fcntl.F_SETOWN, _F_SETOWN_EX):  # These could send SIGIO to another process.
        rules.deny("fcntl", errno.EPERM, _is(1, command))
    rules.allow("fcntl")


def _sockets(rules: Rules) -> None:
    # A Unix datagram socket could send to any path, in a message that a filter can't read.
    for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET):
        unix = _is(0, socket.AF_UNIX), _is(1, kind, _SOCKET_TYPE)
        rules.allow("socketpair", *unix)
        rules.ask("socket", *unix)
    for family in (socket.AF_INET, socket.AF_INET6):
        for kind, protocol in _TCP_AND_UDP:
            for named in (0, protocol):
                rules.ask("socket", _is(0, family), _is(1, kind, _SOCKET_TYPE), _is(2, named))
    rules.deny("socket socketpair", errno.EACCES)
    rules.ask("bind listen connect getsockname getpeername")
    rules.allow("sendto", _is(3, 0, _MSG_FASTOPEN))  # With MSG_FASTOPEN, a send also connects.
    rules.allow("sendmsg", _is(2, 0, _MSG_FASTOPEN))
