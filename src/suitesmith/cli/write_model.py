"""The options of `write` that choose a model."""

import argparse
from typing import TYPE_CHECKING

from suitesmith.errors import InputError

if TYPE_CHECKING:
    from suitesmith.synthesis.authoring import Author


def add_model_options(parser: argparse.ArgumentParser) -> None:
    model = parser.add_argument_group("model")
    model.add_argument("--model", help="a Hub id, a folder, an adapter, or a name at --endpoint")
    model.add_argument(
        "--endpoint", metavar="URL", help="an OpenAI-compatible server; key: $SUITESMITH_API_KEY"
    )
    model.add_argument(
        "--draft",
        choices=["auto", "calls", "file"],
        default="auto",
        help="ask for calls only, or for a whole file (default: calls from a small local model)",
    )
    model.add_argument(
        "--rounds", type=int, choices=range(6), help="requests after the draft (default: 2)"
    )
    model.add_argument(
        "--max-tokens",
        type=int,
        metavar="N",
        help="for one reply (default: 8192 a file, 64 a call)",
    )
    model.add_argument(
        "--device", choices=["auto", "cpu", "cuda", "mps"], default="auto", help="for a local model"
    )
    model.add_argument(
        "--field",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="add to each request to --endpoint; VALUE is JSON or text, and null removes a setting",
    )


def author_from(args: argparse.Namespace) -> "Author | None":
    if not args.model:
        for option in ("endpoint", "field", "max_tokens", "rounds", "draft", "device"):
            if getattr(args, option) not in (None, [], "auto"):
                raise InputError(f"--{option.replace('_', '-')} needs --model")
        return None
    from suitesmith.synthesis.authoring import Author, ModelOptions

    return Author(
        ModelOptions(
            args.model,
            endpoint=args.endpoint,
            device=args.device,
            fields=args.field,
            form=args.draft,
            rounds=args.rounds,
            max_tokens=args.max_tokens,
        )
    )
