"""Input values that a testable's source suggests: its constants, and the exceptions it catches."""

import ast
import math
import re
from collections.abc import Iterator
from typing import Any

from ..model.cases import Call, as_text, expression
from .classes import Classes
from .reading.facts import resolve

_FORMAT = re.compile(r"%[srdf(]|\{\d*\}")
_NON_ASCII_HANDLING = re.compile(r"Unicode\w*Error|isascii|unicodedata|unidecode")
_QUOTED = re.compile(r"""(?<![\w:`])(["']|``?)([^"'`\s](?:[^"'`\n]{0,28}[^"'`\s])?|[ ])\1""")
_ERROR_ARGUMENTS = (
    '"it failed"',
    "",
    '1, "command"',
    '"it failed", "", 0',
    '"utf-8", b"", 0, 1, "it failed"',
    '"https://example.com", 500, "", {}, None',
)


def constants_in(nodes: list[ast.AST]) -> list[Any]:
    """Collect numbers, short strings and words quoted in docstrings. Skip error and log text."""
    found: dict[tuple[type, Any], None] = {}
    queue = list(nodes)
    names = {each.arg for node in nodes for each in ast.walk(node) if isinstance(each, ast.arg)}
    for each in queue:
        if isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant):
            quoted = _QUOTED.findall(str(each.value.value))
            found |= {(str, word): None for _, word in quoted if word not in names}
        elif isinstance(each, ast.Constant):
            value = as_text(each.value)
            short = isinstance(value, str) and 0 < len(value) <= 40 and not _FORMAT.search(value)
            if short or type(value) is int or (type(value) is float and math.isfinite(value)):
                found[type(value), value] = None
        elif not isinstance(each, ast.Raise | ast.JoinedStr | ast.arg) and not _is_log(each):
            queue += ast.iter_child_nodes(each)
    handles_non_ascii = any(_NON_ASCII_HANDLING.search(ast.dump(node)) for node in nodes)
    return [value for _, value in found] + (["é", "café"] if handles_non_ascii else [])


def _is_log(node: ast.AST) -> bool:
    owner = getattr(getattr(node, "func", None), "value", None)
    return getattr(owner, "id", "").strip("_").lower() in ("log", "logger", "logging")


def caught_exceptions(nodes: list[ast.AST], classes: Classes) -> list[Call]:
    """Make an instance of each exception that the code catches, for a patch to raise."""
    found: dict[str, Call] = {}
    for name in _caught(nodes):
        kind = resolve(name, vars(classes.project.module))
        kind = RuntimeError if kind in (Exception, BaseException) else kind
        is_error = isinstance(kind, type) and issubclass(kind, Exception)
        if not is_error or not (reference := classes.reference(kind)):
            continue
        for arguments in _ERROR_ARGUMENTS:
            try:
                eval(f"kind({arguments})", {"kind": kind})
            except Exception:
                continue
            text = f"{reference[0]}({arguments})"
            found[text] = expression(text, *reference[1], external_names=reference[2])
            break
    return list(found.values())


def _caught(nodes: list[ast.AST]) -> Iterator[str]:
    for each in (each for node in nodes for each in ast.walk(node)):
        if isinstance(each, ast.ExceptHandler):
            yield from re.findall(r"[\w.]+", ast.unparse(each.type) if each.type else "Exception")
        elif isinstance(each, ast.Try) and each.finalbody:
            yield "Exception"
