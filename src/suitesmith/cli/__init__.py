"""The `suitesmith` command.

Each subcommand is a module with `configure(parser)` and `run(args) -> int`. Only the one that
was asked for is imported, so that the command starts at once.
"""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from suitesmith import __version__
from suitesmith.errors import SuitesmithError

COMMANDS = {
    "score": "mutation-test a file or package against its own tests",
    "write": "write a test suite for a file or package",
    "grade": "grade model replies in bulk",
    "vacuous": "label tests that check nothing",
    "compare": "paired statistics between two experiments or revisions",
    "demo": "replay one function through the harness, step by step",
    "init": "make a pipeline workspace",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="suitesmith",
        description="Write pytest suites, prove them by execution and measure them with mutants.",
        epilog="Exit status: 0 done, 1 failing tests or a missed threshold, 2 bad usage or input.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if words[:1] == [name]:
            module = importlib.import_module(f"{__name__}.{name}")
            command.description = module.__doc__
            command.set_defaults(run=module.run)
            module.configure(command)
    args = parser.parse_args(words)
    try:
        status: int = args.run(args)
        sys.stdout.flush()
    except SuitesmithError as error:
        print(f"suitesmith: {error}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status
