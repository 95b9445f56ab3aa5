"""Reading a stage's inputs, outputs and settings from dvc.yaml, the only place that lists them.

Asking DVC would add a second to every stage, most of it spent reading dvc.lock.
"""

import re
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from suitesmith.errors import InputError


class Declared(NamedTuple):
    inputs: list[Path]
    outputs: list[Path]
    params: list[str]


def declared(script: str, key: str, params: dict[str, Any]) -> Declared:
    """Read what dvc.yaml declares for the stage `script`, or `script@key` with a `foreach`."""
    stages = msgspec.yaml.decode(Path("dvc.yaml").read_bytes())["stages"]
    if script not in stages:
        raise InputError(f"dvc.yaml has no stage `{script}`")
    stage, context = stages[script], params
    if "foreach" in stage:
        items = look_up(params, stage["foreach"][2:-1])
        if key not in items:
            raise InputError(f"its argument must be one of: {', '.join(items)}")
        item = items[key] if isinstance(items, dict) else key
        stage, context = stage["do"], params | {"key": key, "item": item}

    def listed(*sections: str) -> Iterator[str]:
        for entry in (entry for section in sections for entry in stage.get(section, ())):
            # An entry is a path, or a mapping from a path to its options.
            for text in [entry] if isinstance(entry, str) else entry:
                yield re.sub(r"\$\{(.*?)\}", lambda name: str(look_up(context, name[1])), text)

    outputs = listed("outs", "metrics", "plots")
    return Declared([*map(Path, listed("deps"))], [*map(Path, outputs)], [*listed("params")])


def look_up(params: dict[str, Any], dotted: str) -> Any:
    return reduce(getitem, dotted.split("."), params)
