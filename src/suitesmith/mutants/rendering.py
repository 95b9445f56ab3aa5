"""Turning an edit of the syntax tree into the smallest equivalent edit of the source text."""

import ast
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from suitesmith.mutants.edits import Edit, Parents
from suitesmith.mutants.text import Text

_SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.In: "in",
    ast.Is: "is",
    ast.NotIn: "not in",
    ast.IsNot: "is not",
    ast.And: "and",
    ast.Or: "or",
}
_CHANGES_PRECEDENCE = (ast.Pow, ast.BitAnd, ast.BitOr, ast.BitXor)
_OPERATIONS = (ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare)
_LOW_PRECEDENCE = (ast.BoolOp, ast.IfExp, ast.Lambda, ast.NamedExpr, ast.Yield, ast.YieldFrom)
_SPACE = r"(?:\s|\\|#[^\r\n]*+)"
_OPERATOR = re.compile(rf"(?:{_SPACE}|\))*+(is{_SPACE}+not\b|not{_SPACE}+in|\w+|[^\s(#\\]+)")
_COMMA_AFTER = re.compile(rf"{_SPACE}*+,\s*")
_REUSED_QUOTES = re.compile(r"""f'(?!'')([^"']*+'[^"]*)'""")
_RUNS_TOGETHER = re.compile(r"\w\w|\{\{")
_TO_NEXT_STATEMENT = re.compile(rf"(?:{_SPACE}|\))*+")


class Span(NamedTuple):
    start: int
    end: int
    text: str


def outermost_fstring(node: ast.AST, parents: Parents) -> ast.AST | None:
    """The outermost f-string or t-string around `node`, which must be unparsed whole; or None.

    An expression in a t-string is edited in place, like ordinary code: `ast.unparse` would copy
    its original text, whatever the tree says.
    """
    found = None
    while not isinstance(node, ast.stmt | ast.Module):
        child, node = node, parents[node]
        if type(node).__name__ == "Interpolation" and child is vars(node)["value"]:
            break
        if type(node).__name__ in ("JoinedStr", "TemplateStr"):
            found = node
    return found


def render(edit: Edit, text: Text, parents: Parents) -> Span:
    old, new, parent = edit.old, edit.new, parents[edit.old]
    if fstring := outermost_fstring(old, parents):
        # Before Python 3.12, positions inside an f-string are wrong and its quotes can't nest.
        with _substituted(parent, old, new):
            span = Span(text.start(fstring), text.end(fstring), _unparse(fstring))
    elif new is None:
        return _deletion(old, text)
    else:
        span = (
            _header_edit(old, text)
            or _wrapped_condition(edit, text)
            or _token_swap(old, new, parent, text)
            or _rewrite(old, new, parent, text)
        )
    return _with_spaces(span, text.source)


@contextmanager
def _substituted(parent: ast.AST, old: ast.AST, new: ast.AST | None) -> Iterator[None]:
    """Temporarily replace `parent`'s child `old` with `new`."""
    before = dict(vars(parent))
    for field, value in before.items():
        if value is old:
            setattr(parent, field, new)
        elif isinstance(value, list) and old in value:
            items = [new if item is old else item for item in value if new or item is not old]
            setattr(parent, field, items)
    try:
        yield
    finally:
        vars(parent).update(before)


def _header_edit(old: ast.AST, text: Text) -> Span | None:
    """Replace only the header: `except:` becomes `except ():`, and `with x:` becomes `if True:`."""
    match old:
        case ast.ExceptHandler():
            return Span(text.start(old), text.start(old) + len("except"), "except ()")
        case ast.With():
            return Span(text.start(old), text.header_end(text.start(old)), "if True:")
    return None


def _wrapped_condition(edit: Edit, text: Text) -> Span | None:
    """Wrap a condition's text as `x or True`, `x and False` or `not x`, without unparsing it."""
    match edit:
        case Edit("condition", _, old, ast.BoolOp(op, [_, outcome])):
            template = f"{{}} {_SYMBOLS[type(op)]} {ast.unparse(outcome)}"
        case Edit("statement", _, old, ast.UnaryOp(ast.Not())):
            template = "not {}"
        case _:
            return None
    start, end = text.start(old), text.end(old)
    condition = text.source[start:end]
    if isinstance(old, _LOW_PRECEDENCE):
        condition = f"({condition})"
    return Span(start, end, template.format(condition))


def _token_swap(old: ast.AST, new: ast.AST, parent: ast.AST, text: Text) -> Span | None:
    """Replace just an operator or an attribute's name. None if precedence would change the tree."""

    def between(left: ast.AST, right: ast.AST, symbol: str) -> Span:
        found = _OPERATOR.match(text.source, text.end(left), text.start(right))
        assert found, "operands have an operator between them"
        return Span(*found.span(1), symbol)

    match old, new:
        case ast.Attribute(owner), ast.Attribute(same, name) if same is owner:
            return Span(text.end(old) - len(old.attr), text.end(old), name)
        case ast.AugAssign(target, _, value), ast.AugAssign(op=op):
            return between(target, value, _SYMBOLS[type(op)] + "=")
        case ast.AugAssign(target, _, value), ast.Assign():
            return between(target, value, "=")
        case ast.BinOp(left, was, right), ast.BinOp(a, op, b) if (a, b) == (left, right):
            is_alone = not any(isinstance(node, _OPERATIONS) for node in (parent, left, right))
            if is_alone or not isinstance(was, _CHANGES_PRECEDENCE):
                return between(left, right, _SYMBOLS[type(op)])
        case ast.Compare(left, before, rest), ast.Compare(_, after, same) if same is rest:
            at = next(i for i, op in enumerate(after) if op is not before[i])
            return between([left, *rest][at], rest[at], _SYMBOLS[type(after[at])])
        case ast.BoolOp(_, [left, right]), ast.BoolOp(op, values) if values == [left, right]:
            if not any(isinstance(node, ast.BoolOp) for node in (parent, left, right)):
                return between(left, right, _SYMBOLS[type(op)])
    return None


def _rewrite(old: ast.AST, new: ast.AST, parent: ast.AST, text: Text) -> Span:
    start, end = text.start(old), text.end(old)
    written = _unparse(new)
    if _needs_brackets(old, new, parent):
        written = f"({written})"
    elif '"' in text.source[start:end] and not set(written) & {'"', "\\"}:
        written = written.replace("'", '"')  # Match the file's quotes, for a smaller diff.
    return Span(start, end, written)


def _unparse(node: ast.AST) -> str:
    """`ast.unparse`, but avoiding `f'{a['k']}'`, which 3.12 and 3.13 write and 3.11 can't read."""
    written = ast.unparse(node)
    if "f'" in written:
        for string in (ast.unparse(n) for n in ast.walk(node) if isinstance(n, ast.JoinedStr)):
            if found := _REUSED_QUOTES.fullmatch(string):
                written = written.replace(string, f'f"{found[1]}"')
    return written


def _needs_brackets(old: ast.AST, new: ast.AST, parent: ast.AST) -> bool:
    is_primary = isinstance(parent, ast.Attribute | ast.Subscript | ast.Await | ast.Dict)
    if isinstance(old, ast.Call) and (is_primary or getattr(parent, "func", None) is old):
        # Dropping `abs` from `abs(a - b).real` must leave `(a - b).real`.
        is_number = isinstance(new, ast.Constant) and isinstance(new.value, int)
        if isinstance(new, (*_OPERATIONS, ast.Await)) or is_number:
            return True
    is_operand = isinstance(parent, (*_OPERATIONS, ast.Starred))
    return isinstance(new, ast.IfExp | ast.Lambda) or (is_operand and isinstance(new, _OPERATIONS))


def _deletion(old: ast.AST, text: Text) -> Span:
    """Remove a `case` with its block, a keyword with its comma, or a decorator with its `@`."""
    source = text.source
    if isinstance(old, ast.match_case):
        start = text.line_start(text.line_at(text.case_keyword(old)))
        return Span(start, text.lines_of(old.body[-1])[1], "")
    start, end = text.start(old), text.end(old)
    if isinstance(old, ast.keyword):
        if comma := _COMMA_AFTER.match(source, end):
            return Span(start, comma.end(), "")
        if source.endswith(", ", 0, start):
            start -= len(", ")
        return Span(start, end, "")
    following = _TO_NEXT_STATEMENT.match(source, end)
    assert following, "the pattern matches anywhere"
    return Span(source.rindex("@", 0, start), following.end(), "")


def _with_spaces(span: Span, source: str) -> Span:
    """Add spaces where words would run together, as when `return-1` becomes `returnNone`."""
    before, after = source[span.start - 1 : span.start], source[span.end : span.end + 1]
    lead = " " if _RUNS_TOGETHER.fullmatch(before + span.text[0]) else ""
    trail = " " if _RUNS_TOGETHER.fullmatch(span.text[-1] + after) else ""
    return span._replace(text=lead + span.text + trail)
