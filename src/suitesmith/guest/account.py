"""A fake user account, for confined code that looks up its user in `pwd` or `grp`.

The sandbox can't read the machine's user database, nor write in the real home folder. If a test
clears its environment variables, `expanduser` and `getpass` fall back on that database.
"""

import grp
import os
import pwd
from collections.abc import Callable
from typing import Any


def install_fake_user() -> None:
    """Make `pwd` and `grp` agree with the variables `USER` and `HOME`."""
    name, home = os.environ["USER"], os.environ["HOME"]
    user = pwd.struct_passwd((name, "x", os.getuid(), os.getgid(), name, home, "/bin/sh"))
    group = grp.struct_group((name, "x", os.getgid(), []))
    _patch_lookup(pwd, "getpwuid", user.pw_uid, user)
    _patch_lookup(pwd, "getpwnam", name, user)
    _patch_lookup(grp, "getgrgid", group.gr_gid, group)
    _patch_lookup(grp, "getgrnam", name, group)


def _patch_lookup(module: Any, function: str, key: object, entry: object) -> None:
    look_up: Callable[[object], object] = getattr(module, function)
    setattr(module, function, lambda asked: entry if asked == key else look_up(asked))
