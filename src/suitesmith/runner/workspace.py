"""Finding uv workspaces, whose members share an environment and may read files in its root."""

import tomllib
from pathlib import Path


def workspace_of(root: Path) -> Path | None:
    """The root of the uv workspace that has the project at `root` as a member, if there is one."""
    for folder in root.parents:
        try:
            settings = tomllib.loads((folder / "pyproject.toml").read_text("utf-8-sig"))
            workspace = settings["tool"]["uv"]["workspace"]
            members, excluded = (
                {found.resolve() for glob in workspace.get(key, ()) for found in folder.glob(glob)}
                for key in ("members", "exclude")
            )
        except (OSError, ValueError, LookupError, TypeError, AttributeError, NotImplementedError):
            continue  # No workspace, or one that uv would refuse as well.
        return folder if root in members - excluded else None
    return None
