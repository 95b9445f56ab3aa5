"""Finding the project's interpreter when pre-commit runs us from an environment of its own."""

import os
import sys
from pathlib import Path


def leave_hook_environment() -> str | None:
    """Unset the `VIRTUAL_ENV` that pre-commit set, so its environment isn't taken for the user's.

    Returns the virtual environment that was active before, if `PATH` shows one.
    """
    ours = Path(sys.prefix)
    if "PRE_COMMIT" not in os.environ or not any(ours.glob(".install_state_v*")):
        return None
    os.environ.pop("VIRTUAL_ENV", None)
    others = (Path(folder).parent for folder in os.get_exec_path() if Path(folder).parent != ours)
    return next((str(folder) for folder in others if (folder / "pyvenv.cfg").exists()), None)
