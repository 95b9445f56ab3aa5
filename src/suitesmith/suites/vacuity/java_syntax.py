"""Parsing a Java test that is given as a class, a method, or the text after a signature."""

import re
from collections.abc import Iterator
from functools import cache

import tree_sitter_java
from tree_sitter import Language, Node, Parser

from suitesmith.errors import Reject

_MAX_DEPTH = 1000
"""Tree-sitter finds a node's parent by walking from the root, so time is quadratic in depth."""

_ANY_SIGNATURE = "void test() {\n"
_CLOSING = "\n}\n}"
_TEST_SIGN = re.compile(r"@\w*Test\b|void test")


def test_methods(target: str, source: str) -> list[Node]:
    """Parse `target` as the body for the signature that ends `source`, or else as whole methods."""
    if signature := _signature(source):
        members = _members(signature + target)
        if members and _is_method(members[0]):
            return members[:1]  # After an empty body, the rest of the class may follow.
    members = _members(target)
    if any(map(_is_test_class, members)) or (members and _is_method(members[0])):
        return [node for member in members for node in _methods(member)]
    return _members(_ANY_SIGNATURE + target)[:1]


def is_complete(method: Node) -> bool:
    return method.type == "method_declaration" and is_closed(method) and not method.has_error


def is_closed(method: Node) -> bool:
    """Whether the method has its own closing brace, and not one that `_members` added."""
    root = method
    while root.parent:
        root = root.parent
    return method.end_byte <= root.end_byte - len(_CLOSING)


def _members(code: str) -> list[Node]:
    """Parse `code` as a class body, with an extra closing brace in case it lacks one."""
    root = _parser().parse(f"class T {{\n{code}{_CLOSING}".encode(errors="replace")).root_node
    body = children(root)[0].child_by_field_name("body")
    if body is None:  # Not parseable as a class, but the tree still holds the calls.
        return [root]
    return children(body) or [body]


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_java.language()))


def _is_method(node: Node) -> bool:
    """Whether `node` is a real method, and not a call that error recovery mistook for one."""
    body = node.child_by_field_name("body")
    sound = not any(part.has_error for part in node.children if part != body)
    return node.type == "method_declaration" and body is not None and sound


def _is_test_class(node: Node) -> bool:
    return node.type == "class_declaration" and bool(_TEST_SIGN.search(text(node)))


def _methods(member: Node) -> list[Node]:
    return [node for node in nodes(member) if _is_method(node)]


def _signature(source: str) -> str:
    """The annotations and signature that `source` ends with."""
    starts = [match.start() for match in re.finditer(r"@(?:[\w.]+\.)?\w*Test\b", source)]
    return source[starts[-1] :] + "\n" if starts else ""


def nodes(root: Node) -> Iterator[Node]:
    """All the nodes under `root` in source order, without comments."""
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        if depth > _MAX_DEPTH:
            raise Reject(f"the test is nested more than {_MAX_DEPTH:,} deep")
        if not node.type.endswith("comment"):
            yield node
            pending += [(child, depth + 1) for child in reversed(node.children)]


def children(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.type.endswith("comment")]


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
