"""Pseudo-terminals of a sandbox's own, which libraries such as `pexpect` and `sh` need.

Their slave ends are in `/dev/pts` beside the user's real terminals, so no Landlock rule can grant
them.
"""

import errno
import os
import re

from .call import Result, Syscall, opened

OPEN_PEER = 0x5441
"""TIOCGPTPEER: open the slave end of the terminal whose master end the caller holds."""
HARMLESS_IOCTLS = (
    *(0x5401, 0x5402, 0x5403, 0x5404),  # TCGETS and TCSETS*: get and set attributes.
    *(0x802C542A, 0x402C542B, 0x402C542C, 0x402C542D),  # TCGETS2 and TCSETS*2, for newer glibc.
    *(0x5409, 0x540B),  # TCSBRK and TCFLSH: drain and flush.
    *(0x540E, 0x5422, 0x540F, 0x5410),  # TIOCSCTTY, TIOCNOTTY and TIOC*PGRP: job control.
    *(0x5413, 0x5414),  # TIOC*WINSZ: the window size.
    *(0x80045430, 0x40045431),  # TIOCGPTN and TIOCSPTLCK: get a new pty's number, and unlock it.
)


def open_peer(call: Syscall) -> Result:
    number = _number(call)
    with opened(f"/dev/pts/{number}", os.O_RDWR | os.O_NOCTTY) as peer:
        if _number(call) != number:  # If the pty was closed, its number may be reused.
            raise OSError(errno.EBADF, "closed meanwhile")
        return call.hand_over(peer, call.integer(2))


def _number(call: Syscall) -> int:
    with open(f"/proc/{call.thread}/fdinfo/{call.integer(0)}") as details:
        found = re.search(r"(?m)^tty-index:\s*(\d+)", details.read())
    if not found:
        raise OSError(errno.ENOTTY, "not the first end of a terminal")
    return int(found[1])
