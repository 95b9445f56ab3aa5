"""The `suitesmith` command.

Each subcommand is a module with `configure(parser)` and `run(args) -> int`. Only the one that
was asked for is imported, so that the command starts at once.
"""

import argparse
import gc
import importlib
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from suitesmith import __version__
from suitesmith.errors import SetupError, SuitesmithError
from suitesmith.progress import say

COMMANDS = {
    "check": "find tests that fail, are flaky or check nothing, and what the rest miss",
    "score": "mutation-test a file or package against its own tests",
    "accept": "take mutants out of the score, in a file to commit",
    "merge": "join the reports of a sharded score",
    "write": "write a test suite for a file or package",
    "grade": "grade model replies in bulk",
    "vacuous": "label tests that check nothing",
    "compare": "paired statistics between two experiments or revisions",
    "demo": "replay one function through the harness, step by step",
    "export": "copy an adapter or a curated set, with its card, for the Hub",
    "init": "make a pipeline workspace, or upgrade one",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # The message may quote an argument, and `say` escapes any control characters in it.
        say(f"{self.format_usage()}{self.prog}: error: {message}")
        sys.exit(2)


def main(argv: Sequence[str] | None = None) -> int:
    # At the default threshold, garbage collection takes a quarter of our time on syntax trees.
    gc.set_threshold(50_000)
    try:
        args = _parse(list(sys.argv[1:] if argv is None else argv))
        with _unwinding_on_termination():
            status: int = args.run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The pipe's reader, such as `head`, has exited.
        _flush_or_discard_output()
        return 141
    except Exception as error:
        _flush_or_discard_output()
        if os.environ.get("SUITESMITH_TRACEBACK"):
            say(traceback.format_exc())
        say(f"suitesmith: {_error_message(error)}")
        return error.exit_status if isinstance(error, SuitesmithError) else 2
    return status


def _parse(words: list[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="suitesmith",
        description="Write pytest suites, prove them by execution and measure them with mutants.",
        epilog="Exit status: 0 done, 1 failing tests or a missed threshold, 2 any other error.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if words[:1] == [name]:
            if os.name != "posix":  # Before the import, which would fail.
                raise SetupError("this runs on Linux and macOS only; on Windows, use WSL 2")
            module = importlib.import_module(f"{__name__}.{name}")
            command.description = module.__doc__
            command.set_defaults(run=module.run)
            module.configure(command)
    runs_pytest = words[:1] in (["check"], ["score"], ["accept"], ["write"])
    end = words.index("--") if runs_pytest and "--" in words else len(words)
    return parser.parse_args(words[:end], argparse.Namespace(pytest_args=words[end + 1 :]))


def _error_message(error: Exception) -> str:
    if isinstance(error, SuitesmithError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:  # Such as a full disk.
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return (
        f"internal error: {type(error).__name__}: {error}\n"
        "This is a fault in suitesmith. Set SUITESMITH_TRACEBACK=1 to see where it happened."
    )


def _flush_or_discard_output() -> None:
    """Flush stdout, or else point it at /dev/null: a failed flush at exit changes the status."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _unwinding_on_termination() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into `SystemExit`, so that cleanup runs as it does on Ctrl-C."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [
        number
        for number in (signal.SIGTERM, signal.SIGHUP)
        # Keep ignoring SIGHUP under `nohup`.
        if is_main_thread and signal.getsignal(number) == signal.SIG_DFL
    ]
    for number in numbers:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
