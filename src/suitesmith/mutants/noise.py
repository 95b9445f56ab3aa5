"""Code that is not mutated, and edits that are not made, since no test should notice them."""

import ast
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from suitesmith.mutants.edits import Edit, Parents, dotted_name, is_none, last_name

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DOCUMENTED = (ast.Module, ast.ClassDef, *_FUNCTIONS)
_LOGGING = re.compile(
    r"(.*\.)?_*(log|logger|logging)\.(debug|info|warn|warning|error|exception|critical|log)",
    re.IGNORECASE,
)
_TYPING = {"TypeVar", "ParamSpec", "TypeVarTuple", "NewType", "getLogger"}
_GENERIC = re.compile(
    r"Union|Optional|Callable|Literal|Awaitable|Iter(able|ator)|(Mutable)?(Mapping|Sequence)"
    r"|[Dd]ict|[Ll]ist|[Ss]et|[Tt]uple|[Tt]ype"
)
_PLAIN_TYPES = {"str", "bytes", "int", "float", "bool"}
_METADATA = {"__all__", "__author__", "__version__", "__slots__", "TYPE_CHECKING"}
_INVISIBLE_DECORATORS = {"abstractmethod", "cache", "final", "lru_cache", "overload", "override"}


def docstring(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the docstring of `node`, the only code that the `study` catalogue never mutates."""
    if isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
        yield node.body[0]


def inert(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the parts of `node` not worth mutating: annotations, messages, logging and metadata."""
    for field in ("annotation", "returns", "type_params"):
        value = getattr(node, field, None)
        if isinstance(value, list):
            yield from value
        elif value:
            yield value
    match node:
        case ast.Raise(ast.Call(args=arguments)) | ast.Call(ast.Attribute(attr="warn"), arguments):
            yield from filter(_is_message, arguments)
        case ast.Assert(_, ast.expr() as message):
            yield message
        case ast.Call(function, [kind, _]) if last_name(function) == "cast":
            yield kind
    yield from filter(_is_inert_statement, ast.iter_child_nodes(node))


def _is_message(node: ast.AST) -> bool:
    match node:
        case ast.Constant(str()) | ast.JoinedStr():
            return True
        case ast.BinOp(left) | ast.Call(ast.Attribute(left, "format")):
            return _is_message(left)
    return False


def _is_inert_statement(node: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.Constant()):
            return True
        case ast.Expr(ast.Call(function)):
            return bool(_LOGGING.fullmatch(dotted_name(function)))
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            return not node.orelse
        case ast.If(test):
            return last_name(test) == "TYPE_CHECKING"
        case ast.Assign([ast.Name(name)], value):
            return name in _METADATA or last_name(value) in _TYPING or _is_alias(name, value)
        case ast.AnnAssign(target, annotation):
            return last_name(annotation) == "TypeAlias" or dotted_name(target) in _METADATA
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return "overload" in map(last_name, node.decorator_list)
    return type(node).__name__ == "TypeAlias"


def _is_alias(name: str, value: ast.expr) -> bool:
    """Whether `name = value` defines a type alias: `Row = list[int]`, but not `row = list[0]`."""
    return name.lstrip("_")[:1].isupper() and _is_type(value)


def _is_type(node: ast.expr) -> bool:
    match node:
        case ast.Subscript(generic):
            return bool(_GENERIC.fullmatch(last_name(generic)))
        case ast.BinOp(left, ast.BitOr(), right):
            return any(_is_type(side) or _is_plain_type(side) for side in (left, right))
    return False


def _is_plain_type(node: ast.AST) -> bool:
    return dotted_name(node) in _PLAIN_TYPES or is_none(node)


def is_pointless(edit: Edit, parents: Parents) -> bool:
    """Whether `edit` changes nothing that a sensible test observes."""
    old, parent = edit.old, parents[edit.old]
    match edit.category, old, parent:
        case "decorator", _, _:
            return last_name(old) in _INVISIBLE_DECORATORS
        case "unary", ast.UnaryOp(ast.USub(), ast.Constant(0)), _:
            return True
        case "condition", _, ast.If(_, body, orelse):
            return all(isinstance(s, ast.Pass) or _is_inert_statement(s) for s in body + orelse)
        case "statement", ast.Import() | ast.ImportFrom(), _:
            return _function_of(old, parents) is None
        case "statement", ast.Raise(), ast.FunctionDef() | ast.AsyncFunctionDef() as function:
            return "abstractmethod" in map(last_name, function.decorator_list)
        case "update", ast.Assign() | ast.AugAssign() as assignment, _:
            enclosing = _function_of(old, parents)
            return enclosing is None or not _replaces_a_value(assignment, enclosing)
        # Keep one of the two mutants of `return None`. An early return is dropped; a final one,
        # where dropping would change nothing, returns another value.
        case "statement", ast.Return(), _:
            return _ends_function(old, parents)
        case "statement", ast.Constant(None), ast.Return():
            return not _ends_function(parent, parents)
    return False


def _function_of(node: ast.AST, parents: Parents) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
    while node in parents and not isinstance(node, _FUNCTIONS):
        node = parents[node]
    return node if isinstance(node, _FUNCTIONS) else None


def _replaces_a_value(
    assignment: ast.Assign | ast.AugAssign, function: ast.FunctionDef | ast.AsyncFunctionDef
) -> bool:
    """Whether `assignment` overwrites a value. Dropping a first assignment would merely raise."""
    if isinstance(assignment, ast.AugAssign):
        return True
    first_lines = _first_bindings(function)

    def has_a_value(target: ast.expr) -> bool:
        match target:
            case ast.Name(name):
                return first_lines[name] < assignment.lineno
            case ast.Tuple(targets) | ast.List(targets):
                return all(map(has_a_value, targets))
            case ast.Attribute():
                return function.name not in ("__init__", "__post_init__")
        return isinstance(target, ast.Subscript)

    return all(map(has_a_value, assignment.targets))


@lru_cache(maxsize=16)
def _first_bindings(function: ast.AST) -> dict[str, int]:
    lines: dict[str, int] = {}
    for node in ast.walk(function):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                lines[name] = min(lines.get(name, node.lineno), node.lineno)
            case ast.Global(names) | ast.Nonlocal(names):
                lines |= dict.fromkeys(names, 0)
    return lines


def _ends_function(node: ast.AST, parents: Parents) -> bool:
    """Whether `node` is in tail position: the function returns right after it."""
    while not isinstance(node, _FUNCTIONS):
        last: list[ast.AST]
        match parent := parents[node]:
            case ast.Try(body, handlers, orelse):
                last = [(orelse or body)[-1], *handlers]
            case ast.If(_, body, orelse):
                last = [body[-1], *orelse[-1:]]
            case ast.For() | ast.AsyncFor() | ast.While():
                last = [*parent.orelse[-1:]]
            case ast.Match():
                last = [*parent.cases]
            case _:
                last = vars(parent)["body"][-1:]
        if node not in last or parent not in parents:
            return False
        node = parent
    return True


def calls_matching(tree: ast.Module, patterns: Sequence[str]) -> Iterator[ast.AST]:
    """Yield the calls whose dotted name ends in a pattern: `metrics.*` finds `self.metrics.f()`."""
    for node in ast.walk(tree):
        call = node
        while isinstance(call, ast.Expr | ast.Await):
            call = call.value
        if isinstance(call, ast.Call):
            name = "." + dotted_name(call.func)
            if any(fnmatchcase(name, f"*.{pattern}") for pattern in patterns):
                yield node
