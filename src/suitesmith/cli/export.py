"""Copy an adapter or the curated rows, with the card, into a folder ready for the Hugging Face Hub.

Run it in a workspace with a finished run. Nothing is uploaded.

examples:
  suitesmith export lora hub/my-adapter    one of `adapters`, in PEFT's layout
  suitesmith export curated hub/my-rows    the rows of stage C, as Parquet splits
"""

import argparse
from pathlib import Path

from suitesmith.errors import require_extra


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="an adapter's name, or `curated`")
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")


def run(args: argparse.Namespace) -> int:
    require_extra("pipeline", "dvc", "safetensors", "pyarrow")
    from suitesmith.pipeline.exporting import export

    export(args.name, args.folder)
    print(f"Wrote {args.folder}. Read its README.md before you upload it.")
    return 0
