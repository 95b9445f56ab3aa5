"""Random numbers. A test whose result depends on them seeds the generator."""

import random
from typing import Any

from ...generators.base import one_of
from ...model.usage import Usage
from .base import Given

SEED = "seed"


class Randomness(Given):
    prefix = SEED

    def usage(self, detail: str) -> Usage:
        return one_of(*range(40))

    def set_up(self, detail: str, value: Any) -> None:
        random.seed(value)
        self.context.state.used.add(SEED)
        if script := self.context.state.script:
            script.imports.add("import random")
            script.setup.append(f"random.seed({value})")
