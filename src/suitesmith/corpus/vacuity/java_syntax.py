"""Finding the test in Java that may be a class, a method, or the text after a signature."""

import re
from collections.abc import Iterator
from functools import cache

import tree_sitter_java
from tree_sitter import Language, Node, Parser

_ANY_SIGNATURE = "void test() {\n"
_CLOSING = "\n}\n}"


def test_methods(target: str, source: str) -> list[Node]:
    """The methods that `target` holds, or the one that it completes."""
    root = _parse(target)
    if _declares_method(root):
        return [node for node in nodes(root) if node.type == "method_declaration"]
    # Some prompts stop short of the brace that opens the body.
    for signature in _signature(source), _ANY_SIGNATURE:
        root = _parse(signature + target)
        if _declares_method(root):
            # Only the first: after an empty body, the rest of the class may follow.
            return [next(node for node in nodes(root) if node.type == "method_declaration")]
    return [root]


def is_complete(method: Node) -> bool:
    """Whether it has no error and was closed by its own brace, not by one of ours."""
    root = method
    while root.parent:
        root = root.parent
    own = method.end_byte <= root.end_byte - len(_CLOSING)
    return method.type == "method_declaration" and own and not method.has_error


def _parse(members: str) -> Node:
    """Tree-sitter passes over braces to spare, so there are enough to close a bare body."""
    return _parser().parse(f"class T {{\n{members}{_CLOSING}".encode(errors="replace")).root_node


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_java.language()))


def _declares_method(root: Node) -> bool:
    """Whether the text that we wrapped in a class starts as a method or a class with methods."""
    body = children(root)[0].child_by_field_name("body")
    members = children(body) if body else []
    if not members:
        return False
    if members[0].type == "method_declaration":
        return members[0].child_by_field_name("body") is not None
    return any(
        member.type == "class_declaration" and b"@Test" in (member.text or b"")
        for member in members
    )


def _signature(source: str) -> str:
    """The annotations and signature that `source` ends with."""
    starts = [match.start() for match in re.finditer(r"@(?:[\w.]+\.)?\w*Test\b", source)]
    return source[starts[-1] :] + "\n" if starts else _ANY_SIGNATURE


def nodes(root: Node) -> Iterator[Node]:
    """In reading order, without comments."""
    pending = [root]
    while pending:
        node = pending.pop()
        if not node.type.endswith("comment"):
            yield node
            pending += reversed(node.children)


def children(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.type.endswith("comment")]


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
