"""Make a git and DVC workspace in which the pipeline runs on the installed suitesmith.

  suitesmith init my-study
  cd my-study
  python -m suitesmith.pipeline smoke    # or, for the default profile: dvc repro

The folder must be new or empty. It gets its own dvc.yaml, conf/ and stages/ to edit, and a link to
the library, so that a new version reruns the stages that it affects. Needs git and the pipeline
extra.

  suitesmith init --upgrade my-study

brings a workspace to the installed version. Its settings, prompts, data, models, metrics and
experiments stay as they are. If you edited a stage that must be replaced, your version is saved.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from suitesmith.cli.terminal import printable
from suitesmith.errors import require_extra
from suitesmith.progress import counted

if TYPE_CHECKING:
    from suitesmith.pipeline.upgrade import UpgradeSummary


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the workspace's folder")
    parser.add_argument("--upgrade", action="store_true", help="update a workspace that exists")


def run(args: argparse.Namespace) -> int:
    require_extra("pipeline", "dvc", "hydra")
    from suitesmith.pipeline.upgrade import upgrade
    from suitesmith.pipeline.workspace import create

    if args.upgrade:
        print(*map(printable, _upgrade_summary(upgrade(args.folder), args.folder)), sep="\n")
    else:
        create(args.folder)
        print(f"Made a workspace in {args.folder}. There, try: python -m suitesmith.pipeline smoke")
    return 0


def _upgrade_summary(done: "UpgradeSummary", folder: Path) -> Iterator[str]:
    sections = {
        "You had edited these, and your edits stand:": done.kept,
        "You had edited these, which had to be replaced. Carry your edits over from the copies:": [
            f"{name} -> {copy}" for name, copy in done.saved.items()
        ],
        "New settings, with values that change nothing:": done.new_settings,
    }
    for title, lines in sections.items():
        if lines:
            yield from (title, *(f"  {line}" for line in lines))
    if done.relinked:
        yield "`lib` and the setting `python` now point at this environment."
    if done.problem:
        yield f"Mend params.yaml and conf/, then run this again: {done.problem}"
    if done.written or done.relinked:
        yield f"Upgraded {folder}: wrote {counted(len(done.written), 'file')} to review and commit."
        yield "`dvc repro` will rerun the stages whose code has changed."
    else:
        yield f"{folder} is up to date."
