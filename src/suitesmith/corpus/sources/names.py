"""Validated types for git arguments and package pins, and removing credentials from URLs."""

import re
from typing import Annotated

from msgspec import Meta

GitArgument = Annotated[str, Meta(pattern=r"^[^-]")]
"""Text that does not start with `-`, so that git cannot mistake it for an option."""
Pin = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][\w.-]*==[\w.!+]+$")]
"""A package at an exact version, such as `toolz==0.12.1`, on pip's configured index."""


def without_credentials(text: str) -> str:
    """Remove the user name and token from any URL in `text`."""
    return re.sub(r"(?<=://)[^/]*@", "", text)
