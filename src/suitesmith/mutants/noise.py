"""What the catalogues leave alone."""

import ast
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from suitesmith.mutants.operators import Edit

_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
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


def _dotted(node: ast.AST) -> str:
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(owner, name):
            return f"{_dotted(owner)}.{name}"
        case ast.Call(function):
            return f"{_dotted(function)}()"
    return ""


def _last_name(node: ast.AST) -> str:
    return _dotted(node.func if isinstance(node, ast.Call) else node).rpartition(".")[2]


def docstring(node: ast.AST) -> Iterator[ast.AST]:
    """The children of `node` that the study exempts."""
    if isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
        yield node.body[0]


def inert(node: ast.AST) -> Iterator[ast.AST]:
    """The children of `node` that no sensible test observes: types, prose, logs and metadata."""
    for field in ("annotation", "returns", "type_params"):
        value = getattr(node, field, None)
        yield from value if isinstance(value, list) else [value] if value else []
    match node:
        case ast.Raise(ast.Call(args=arguments)) | ast.Call(ast.Attribute(attr="warn"), arguments):
            yield from filter(_is_message, arguments)
        case ast.Assert(_, ast.expr() as message):
            yield message
        case ast.Call(function, [kind, _]) if _last_name(function) == "cast":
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
            return bool(_LOGGING.fullmatch(_dotted(function)))
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            return not node.orelse
        case ast.If(test):
            return _last_name(test) == "TYPE_CHECKING"
        case ast.Assign([ast.Name(name)], value):
            return name in _METADATA or _last_name(value) in _TYPING or _is_alias(name, value)
        case ast.AnnAssign(target, annotation):
            return _last_name(annotation) == "TypeAlias" or _dotted(target) in _METADATA
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return "overload" in map(_last_name, node.decorator_list)
    return type(node).__name__ == "TypeAlias"


def _is_alias(name: str, value: ast.expr) -> bool:
    """As in `Row = dict[str, int]`. In `row = list[0]`, a variable hides the class."""
    return name.lstrip("_")[:1].isupper() and _is_type(value)


def _is_type(node: ast.expr) -> bool:
    match node:
        case ast.Subscript(generic):
            return bool(_GENERIC.fullmatch(_last_name(generic)))
        case ast.BinOp(left, ast.BitOr(), right):
            return any(_is_type(side) or _is_plain_type(side) for side in (left, right))
    return False


def _is_plain_type(node: ast.AST) -> bool:
    return _dotted(node) in _PLAIN_TYPES or (isinstance(node, ast.Constant) and node.value is None)


def is_pointless(edit: Edit, exempt: set[ast.AST]) -> bool:
    """Whether `edit` can't change behaviour, or replaces what is `exempt`."""
    match edit.category, edit.old:
        case "decorator", decorator:
            return _last_name(decorator) in _INVISIBLE_DECORATORS
        case "unary", ast.UnaryOp(ast.USub(), ast.Constant(0)):
            return True
    return edit.old in exempt


def calls_matching(tree: ast.Module, patterns: Sequence[str]) -> Iterator[ast.AST]:
    """The calls whose dotted name, or an end of it, matches: `metrics.*` finds `self.metrics.f`."""
    for node in ast.walk(tree) if patterns else ():
        call = node
        while isinstance(call, ast.Expr | ast.Await):
            call = call.value
        if isinstance(call, ast.Call):
            name = "." + _dotted(call.func)
            if any(fnmatchcase(name, f"*.{pattern}") for pattern in patterns):
                yield node
