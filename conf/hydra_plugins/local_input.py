"""Gives conf/ `${local_input:...}`, through which stages come to depend on local files.

A setting may name a file, a URL or something on the Hub, but a dependency in dvc.yaml must be one
path that exists. DVC imports this module when it composes conf/, perhaps without suitesmith.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from omegaconf import DictConfig, ListConfig, OmegaConf

ROOT = Path(__file__).parents[2]
NOTHING = "conf/nothing"


def local_input(*sections: object) -> str:
    """The local file that `sections` name, or the folder that holds them all."""
    paths = {path for section in sections for path in _local_paths(section)}
    if len(paths) <= 1:
        return paths.pop() if paths else NOTHING
    folder = os.path.commonpath([os.path.abspath(ROOT / path) for path in paths])
    return folder if any(map(os.path.isabs, paths)) else os.path.relpath(folder, ROOT)


def _local_paths(node: object) -> Iterator[str]:
    if isinstance(node, ListConfig):
        for item in node:
            yield from _local_paths(item)
    elif isinstance(node, DictConfig):
        for key, value in node.items():
            if key in ("path", "name", "adapter") and isinstance(value, str):
                if os.path.exists(ROOT / value):
                    yield value
            else:
                yield from _local_paths(value)


OmegaConf.register_new_resolver("local_input", local_input, replace=True)
