"""How repositories and packages are named, in settings and in what we write."""

import re
from typing import Annotated

from msgspec import Meta

GitArgument = Annotated[str, Meta(pattern=r"^[^-]")]
"""Text that does not start with `-`, so that git cannot mistake it for an option."""
Pin = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][\w.-]*==[\w.!+]+$")]
"""Such as `toolz==0.12.1`, from whichever index pip is set up to use."""


def without_credentials(text: str) -> str:
    """Remove the user name and token from any URL in `text`."""
    return re.sub(r"(?<=://)[^/]*@", "", text)
