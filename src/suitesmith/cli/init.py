"""Make a git and DVC workspace in which the pipeline runs on the installed suitesmith.

  suitesmith init my-study
  cd my-study
  python -m suitesmith.pipeline smoke    # or, for the default profile: dvc repro

The folder must be new or empty. It gets its own dvc.yaml, conf/ and stages/ to edit, and a link to
the library, so that an upgrade reruns the stages that it affects. Needs git and the pipeline extra.
"""

import argparse
from pathlib import Path

from suitesmith.errors import require_extra


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to make the workspace")


def run(args: argparse.Namespace) -> int:
    require_extra("pipeline", "dvc", "hydra")
    from suitesmith.pipeline.workspace import create

    create(args.folder)
    print(f"Made a workspace in {args.folder}. There, try: python -m suitesmith.pipeline smoke")
    return 0
