"""Check the settings, run `dvc repro`, and print the tables even if nothing had to rerun.

params.yaml is composed anew from conf/ when it holds another profile, or when overrides are given.
Otherwise it runs as it stands, with any edits.

  python -m suitesmith.pipeline smoke
  python -m suitesmith.pipeline default method=dpo train.lora.rank=8
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from suitesmith.errors import InputError, SuitesmithError, require_extra
from suitesmith.pipeline.template import require_current
from suitesmith.progress import say


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m suitesmith.pipeline",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "words",
        nargs="*",
        metavar="PROFILE | KEY=VALUE",
        help="a file's name in conf/profile (default: default), and overrides as Hydra takes them",
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--compose", action="store_true", help="only write params.yaml from conf/")
    source.add_argument("--manifest", type=Path, help="run with the settings that it records")
    args = parser.parse_args()
    if args.manifest and args.words:
        parser.error("--manifest takes no profile and no overrides")
    try:
        require_extra("pipeline", "dvc", "hydra")
        if not Path("dvc.yaml").exists():
            raise InputError("there is no dvc.yaml here; `suitesmith init DIR` makes a workspace")
        require_current(Path())
        return _run(args.words, args.manifest, only_compose=args.compose)
    except SuitesmithError as error:
        say(f"suitesmith: {error}")
        return error.exit_status
    except KeyboardInterrupt:
        return 130


def _run(words: list[str], manifest: Path | None, *, only_compose: bool) -> int:
    from suitesmith.pipeline import layout, params

    if manifest:
        settings = params.restore(manifest)
    else:
        overrides = [word if "=" in word or "~" in word else f"profile={word}" for word in words]
        settings = params.choose(overrides, always=only_compose)
    if only_compose:
        return 0
    say(f"Profile: {settings.profile}")
    # The tables are printed below even if DVC skips `report`, so that stage must not print them.
    environment = os.environ | {"SUITESMITH_NO_TABLES": "1"}
    if status := subprocess.call([sys.executable, "-m", "dvc", "repro"], env=environment):
        return status

    from suitesmith.pipeline.summary import read, summary

    print(summary(settings, read(layout.TIMINGS, dict[str, dict[str, float]])["seconds_per_suite"]))
    print(f"The report is {layout.REPORT / 'index.html'}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
