"""The vacuity label of a Java test, from its syntax tree."""

import re

from tree_sitter import Node

from suitesmith.suites.vacuity.java_syntax import children, nodes, test_methods, text
from suitesmith.suites.vacuity.labels import Label, best

# Assertion methods of JUnit, AssertJ, Truth, Mockito, ExpectedException, MockMvc, EasyMock, jMock,
# StepVerifier and EqualsTester, and projects' helpers with similar names.
_ASSERTING = re.compile(
    r"(?i:assert|verify)|\w*Assert|(fail|checking|testEquals|expect[A-Z]\w*)$"
    r"|(expect|andExpect|failBecause)([A-Z_]|$)"
)
# Likely assertion helpers. They count only if the class under test has no method of that name.
_HELPER = re.compile(r"(check|validate|ensure|compare)([A-Z_]|$)")
# In REST Assured, BDD styles and Awaitility, a `_CHAINED` call after one of these is a check.
_CHAIN_STARTS = {"then", "await"}
_CHAINED = re.compile(r"statusCode|body|until|(should|is|has|contains)([A-Z]|$)")

_EQUALITY_ASSERTS = {"assertEquals", "assertSame", "assertArrayEquals"}
_EQUALITY_MATCHERS = {"is", "equalTo", "sameInstance", "isEqualTo", "isSameAs"}
_EXPECTED_CONSTANTS = {
    "assertTrue": "true",
    "assertFalse": "false",
    "assertNull": "null",
    "isTrue": "true",
    "isFalse": "false",
    "isNull": "null",
}


def label(target: str, source: str = "") -> Label:
    methods = test_methods(target, source)
    found = _label(methods, source)
    return Label.UNPARSED if found.vacuous and any(m.has_error for m in methods) else found


def _label(methods: list[Node], source: str) -> Label:
    bodies = [method.child_by_field_name("body") or method for method in methods]
    if all(body.type == "block" and not children(body) for body in bodies):
        return Label.EMPTY
    if any(map(_expects_exception, methods)):
        return Label.REAL
    under_test = _focal_names(source)
    return best(_label_check(node, under_test) for body in bodies for node in nodes(body))


def _focal_names(source: str) -> set[str]:
    """The names of the methods that the class under test declares."""
    focal_class = re.split(r"\n(?=class )", source.strip())[0]
    return set(re.findall(r"[\w>\]] +(\w+) *\(", focal_class))


def _expects_exception(method: Node) -> bool:
    """Whether `method` has JUnit's `@Test(expected = …)`, or TestNG's `expectedExceptions`."""
    return any(
        node.type == "element_value_pair"
        and text(node.child_by_field_name("key")) in ("expected", "expectedExceptions")
        and not text(node).endswith("None.class")
        for modifiers in method.children
        if modifiers.type == "modifiers"
        for node in nodes(modifiers)
    )


def _label_check(node: Node, under_test: set[str]) -> Label | None:
    if node.type == "assert_statement":
        condition = children(node)[:1]
        return Label.TAUTOLOGICAL if any(map(_always_true, condition)) else Label.REAL
    if node.type == "object_creation_expression":
        kind = text(node.child_by_field_name("type"))
        thrown = node.parent is not None and node.parent.type == "throw_statement"
        checks = kind.endswith("Verifications") or (thrown and "Assertion" in kind)
        return Label.REAL if checks else None
    if node.type != "method_invocation":
        return None
    name = _name(node)
    if name == "assertThat" and len(_arguments(node)) == 1:
        return _label_assert_that(node)
    if _ASSERTING.match(name):
        return Label.TAUTOLOGICAL if _cannot_fail(name, _arguments(node)) else Label.REAL
    if _HELPER.match(name) and name not in under_test and _is_statement(node):
        return Label.REAL
    if _CHAINED.match(name) and not _CHAIN_STARTS.isdisjoint(_chain_before(node)):
        return Label.REAL
    return None


def _label_assert_that(call: Node) -> Label | None:
    """Label a fluent `assertThat(x)`, which checks nothing until a method is called on it."""
    parent = call.parent
    if parent is None or _is_statement(call):
        return None
    if parent.type == "method_invocation" and _is_statement(parent):
        subject = _arguments(call)[0]
        if _EXPECTED_CONSTANTS.get(_name(parent)) == text(subject) or _compares_with(
            parent, subject
        ):
            return Label.TAUTOLOGICAL
    return Label.REAL


def _cannot_fail(name: str, arguments: list[Node]) -> bool:
    # The optional message argument comes first in JUnit 4, and last in JUnit 5 and TestNG.
    if name == "assertTrue":
        return any(map(_always_true, arguments))
    if name in _EXPECTED_CONSTANTS:
        values = [a for a in arguments if a.type != "string_literal"]
        return bool(values) and all(text(value) == _EXPECTED_CONSTANTS[name] for value in values)
    if name == "assertNotNull":
        return bool(arguments) and all(a.type == "string_literal" for a in arguments)
    if name in _EQUALITY_ASSERTS and len(arguments) >= 2:
        message_first = len(arguments) > 2 and arguments[0].type == "string_literal"
        if message_first and not _same(*arguments[:2]):
            return _same(*arguments[1:3])
        return _same(*arguments[:2])
    if name == "assertThat" and len(arguments) >= 2:
        return _compares_with(arguments[-1], arguments[-2])
    return False


def _compares_with(matcher: Node, subject: Node) -> bool:
    """Whether `matcher` compares `subject` with itself, as `isEqualTo(x)` does for `x`."""
    if matcher.type != "method_invocation" or _name(matcher) not in _EQUALITY_MATCHERS:
        return False
    return any(_same(subject, argument) for argument in _arguments(matcher))


def _always_true(condition: Node) -> bool:
    while condition.type == "parenthesized_expression" and children(condition):
        condition = children(condition)[0]
    if text(condition.child_by_field_name("operator")) in ("==", "<=", ">="):
        return _same(children(condition)[0], children(condition)[-1])
    return text(condition) in ("true", "!false")


def _same(one: Node, other: Node) -> bool:
    """Whether two expressions have the same text, and no call, `new` or `++` to vary them."""
    effects = ("method_invocation", "object_creation_expression", "update_expression")
    return text(one) == text(other) and not any(node.type in effects for node in nodes(one))


def _name(call: Node) -> str:
    return text(call.child_by_field_name("name"))


def _arguments(call: Node) -> list[Node]:
    arguments = call.child_by_field_name("arguments")
    return children(arguments) if arguments else []


def _is_statement(call: Node) -> bool:
    return call.parent is not None and call.parent.type == "expression_statement"


def _chain_before(call: Node) -> list[str]:
    """The methods called earlier in a chain: `b` and `a`, for `c` in `a().b().c()`."""
    names = []
    while (receiver := call.child_by_field_name("object")) and receiver.type == call.type:
        names.append(_name(receiver))
        call = receiver
    return names
