"""Fingerprints for finding copied code: hashes and n-grams of normalised syntax trees."""

import ast
import builtins
import hashlib
import re
from collections.abc import Iterator

from msgspec import Struct

from suitesmith.errors import Reject
from suitesmith.suites.syntax import Definition, Function, is_docstring, parse, walk

_NGRAM_SIZE = 5
"""The length of the node-type n-grams in a fingerprint."""

_MIN_NODES = 40
"""Definitions with fewer AST nodes, such as getters, are ignored if the file has a larger one."""

_ID_FIELDS = {"id", "arg", "name", "attr"}
_IGNORED_FIELDS = {"type_comment", "kind", "returns"}


class ShapeFingerprint(Struct, frozen=True):
    """Identifies a definition, ignoring names, constants, docstrings, decorators and types."""

    hash: str
    ngrams: frozenset[tuple[str, ...]]


def exact_hash(tree: ast.AST) -> str:
    """A hash that ignores layout, comments, docstrings, annotations and the names the code binds.

    A different operator, constant, attribute or builtin gives a different hash.
    """
    local = set()
    for node in walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            local.add(node.id)
        elif isinstance(node, ast.arg):
            local.add(node.arg)
        elif isinstance(node, Function):
            local.add(node.name)
    # A name that is bound in one scope may still mean the builtin in another.
    return _digest(_flatten(tree, local - vars(builtins).keys())[1])


def shapes(source: str) -> list[ShapeFingerprint]:
    """Fingerprint each top-level definition, so that a copy is found among other code too."""
    try:
        module = parse(source)
    except Reject:
        return []
    kinds = Definition
    definitions: list[ast.AST] = [node for node in module.body if isinstance(node, kinds)]
    flat = [_flatten(node, None) for node in definitions or [module]]
    large = [(types, parts) for types, parts in flat if len(types) >= _MIN_NODES]
    return [
        ShapeFingerprint(_digest(parts), frozenset(_ngrams(types, _NGRAM_SIZE)))
        for types, parts in large or flat
    ]


def word_ngrams(source: str, size: int) -> Iterator[tuple[str, ...]]:
    return _ngrams(re.findall(r"\w+", source), size)


def _ngrams(words: list[str], size: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(size)), strict=False)


def _digest(parts: list[object]) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=12).hexdigest()


def _flatten(root: ast.AST, local: set[str] | None) -> tuple[list[str], list[object]]:
    """Flatten a normalised tree, breadth first, into its node types and its full contents.

    Names in `local` are numbered by first appearance. If `local` is None, all names are numbered,
    and constants' values and decorators are dropped.
    """
    numbers: dict[str, int] = {}
    nodes = [root]
    parts: list[object] = []
    for node in nodes:
        parts.append(type(node).__name__)
        for field in node._fields:
            value = getattr(node, field, None)
            if field in _IGNORED_FIELDS or (field == "annotation" and type(node) is ast.arg):
                continue
            if type(value) is list:
                if field == "decorator_list" and local is None:
                    continue
                if field == "body" and value and is_docstring(value[0]):
                    value = value[1:]
                parts.append([None if isinstance(item, ast.AST) else str(item) for item in value])
                nodes += [item for item in value if isinstance(item, ast.AST)]
            elif isinstance(value, ast.AST):
                nodes.append(value)
                parts.append(field)
            elif type(node) is ast.Constant:
                # In hexadecimal, because `repr` refuses an int of thousands of digits.
                exact = hex(value) if type(value) is int else repr(value)
                parts.append(type(value).__name__ if local is None else exact)
            elif field in _ID_FIELDS and value and (local is None or _is_local(node, value, local)):
                parts.append(numbers.setdefault(value, len(numbers)))
            else:
                parts.append(value)
    return [type(node).__name__ for node in nodes], parts


def _is_local(node: ast.AST, name: str, local: set[str]) -> bool:
    return name in local and not isinstance(node, ast.Attribute | ast.keyword | ast.alias)
