"""The time zone. A test whose result depends on it runs in UTC."""

import os
import time
from typing import Any

from ...generators.base import one_of
from ...model.usage import Usage
from .base import Given, GivenContext

ZONE = "zone"
_FAR_AWAY = "FAR-11:30"
_FIXTURE = """@pytest.fixture
def in_utc():
    with patch.dict(os.environ, TZ="UTC"):
        tzset()
        yield
    tzset()
"""


class Zone(Given):
    prefix = ZONE

    def __init__(self, context: GivenContext) -> None:
        super().__init__(context)
        self._zone = ""
        self.perturb(False)

    def perturb(self, perturbed: bool) -> None:
        zone = _FAR_AWAY if perturbed else "UTC0"
        if zone != self._zone:
            self._zone = zone
            os.putenv("TZ", zone)
            time.tzset()

    def usage(self, detail: str) -> Usage:
        return one_of("UTC")

    def set_up(self, detail: str, value: Any) -> None:
        self.perturb(False)
        self.context.state.used.add(ZONE)
        if script := self.context.state.script:
            script.imports.update(
                ("import os", "from time import tzset", "from unittest.mock import patch")
            )
            script.helpers.add(_FIXTURE)
            script.decorators.append('pytest.mark.usefixtures("in_utc")')
