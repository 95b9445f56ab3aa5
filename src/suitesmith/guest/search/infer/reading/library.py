"""Inferring the first argument of the standard library's parsers and encoders."""

import ast
import datetime
from typing import Any

from ...model.usage import Usage
from .expressions import constant_in
from .facts import package_of

_TEXT_NAMES = {"urllib": "url", "ipaddress": "ip", "uuid": "uuid", "importlib": "module"}
_TEXT_NAMES |= {"mimetypes": "path", "fnmatch": "path", "shlex": "command", "html": ""}
_TEXT_NAMES |= {"textwrap": "text", "unicodedata": "", "email": ""}
"""For each package that takes text, a variable name (like `url`) that suggests realistic text."""
_TAKE_BYTES = {"base64", "binascii", "hashlib", "_hashlib", "zlib", "gzip", "hmac"}
_OTHER_ARGUMENTS = {"urlencode", "urlunparse", "urlunsplit", "join", "reload"}
_ANY_TEXT = {"quote", "quote_plus"}
_ENCODED = {"64decode": "aGVsbG8=", "32decode": "NBSWY3DP", "unhexlify": "cafe", "a2b_hex": "cafe"}
"""A valid input for each decoder, by the end of the decoder's name."""
_MOMENT = datetime.datetime(2024, 5, 17, 9, 30, 45, tzinfo=datetime.UTC)


def read_first_argument(callee: Any, node: ast.Call, first: Usage) -> None:
    package, name = package_of(callee), str(getattr(callee, "__name__", ""))
    if package in _TEXT_NAMES and name not in _OTHER_ARGUMENTS:
        first.note("str")
        if _TEXT_NAMES[package] and name not in _ANY_TEXT:
            first.names.append(_TEXT_NAMES[package])
    elif package in _TAKE_BYTES:
        first.note("text" if "decode" in name else "bytes")
        for text in (text for end, text in _ENCODED.items() if name.endswith(end)):
            first.samples += [text, text.encode()]
    elif name == "strptime":
        forms = [form for form in map(constant_in, node.args[1:]) if type(form) is str]
        first.note("str").samples += map(_MOMENT.strftime, forms)
    elif name == "fromisoformat":
        first.note("str").samples += [_MOMENT.date().isoformat(), _MOMENT.isoformat()]
    elif name.endswith("fromtimestamp"):
        first.note("number").samples.append(int(_MOMENT.timestamp()))
