"""Options that several commands share."""

import argparse
from pathlib import Path

from suitesmith.errors import InputError
from suitesmith.progress import say
from suitesmith.sandbox import Sandbox

_SERVICE_NOTICE = (
    "Mutants will write to the service that you granted, so it should hold only test data. "
    "One worker runs at a time, unless --workers or the settings ask for more."
)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def port(text: str) -> int:
    if positive(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text} is not a port")
    return int(text)


def add_python_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--python", help="the project's interpreter (default: the active environment, or .venv)"
    )


def add_runner_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--workers", type=positive, metavar="N", help="processes to use (default: one a core)"
    )
    group = parser.add_argument_group(
        "sandbox", "Code gets a scratch folder and its own servers: no network, no variables."
    )
    for name, kind, metavar, meaning in (
        ("read", str, "PATH", "let tests read this file or folder"),
        ("write", str, "PATH", "let tests change this file or folder"),
        ("port", port, "N", "let tests reach another program on this TCP port"),
        ("env", str, "NAME", "pass this environment variable on"),
    ):
        group.add_argument(
            f"--allow-{name}", action="append", default=[], type=kind, metavar=metavar, help=meaning
        )
    group.add_argument(
        "--allow-sockets",
        action="store_true",
        help="let tests reach other programs' Unix sockets where they may write",
    )
    group.add_argument(
        "--memory", type=positive, metavar="MB", help="limit for each process (default: 2048)"
    )
    group.add_argument("--no-sandbox", action="store_true", help="run code unconfined")


def sandbox_from(args: argparse.Namespace, base: Sandbox = Sandbox()) -> Sandbox:
    """Add the command line's sandbox options to `base`. Call it once, as it may print a notice."""
    sandbox = Sandbox(
        enabled=not args.no_sandbox,
        read=(*base.read, *map(_granted, args.allow_read)),
        write=(*base.write, *map(_granted, args.allow_write)),
        ports=(*base.ports, *args.allow_port),
        sockets=base.sockets or args.allow_sockets,
        env=(*base.env, *args.allow_env),
        memory_mb=args.memory or base.memory_mb,
    )
    if sandbox.grants_service:
        say(_SERVICE_NOTICE)
    return sandbox


def _granted(path: str) -> str:
    if not Path(path).exists():
        raise InputError(f"cannot grant {path}: no such file or folder")
    return str(Path(path).resolve())
