"""Gives conf/ `${local_input:...}` and its kin, through which stages depend on local files.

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
    return _one_path({path for section in sections for path in _local_paths(section)})


def own_prompts(adapters: DictConfig) -> str:
    """The prompt file that adapters name for themselves, or the folder if they name several."""
    names = {adapter.get("prompt") for adapter in adapters.values() if adapter} - {None}
    return _one_path({f"conf/prompts/{name}.toml" for name in names})


def own_code(train: DictConfig, adapters: DictConfig) -> str:
    """The workspace's package or module that holds the user's own methods and rewards."""
    sections = [train, *(adapter.get("train") or {} for adapter in adapters.values() if adapter)]
    named = [str(section.get(key)) for section in sections for key in ("method", "reward")]
    tops = {name.partition(":")[0].partition(".")[0] for name in named if ":" in name}
    paths = {path for top in tops for path in (top, f"{top}.py")}
    return _one_path({path for path in paths if os.path.exists(ROOT / path)})


def _one_path(paths: set[str]) -> str:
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


for resolver in local_input, own_prompts, own_code:
    OmegaConf.register_new_resolver(resolver.__name__, resolver, replace=True)
