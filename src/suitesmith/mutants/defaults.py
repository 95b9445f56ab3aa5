"""Finding equivalent mutants that drop a keyword argument whose value is the default anyway.

Defaults come from the module's own text, or from our own standard library. Neither the project's
code nor its dependencies are imported.
"""

import ast
import importlib
import inspect
from collections import Counter
from collections.abc import Iterable, Iterator

from suitesmith.mutants.edits import dotted_name, names_bound_by
from suitesmith.mutants.text import Text, code_start, parse
from suitesmith.records.mutant import Mutant

_STANDARD_MODULES = {
    *("argparse", "base64", "builtins", "copy", "csv", "dataclasses", "difflib", "functools"),
    *("glob", "heapq", "html", "json", "math", "os", "os.path", "pprint", "re", "shlex", "shutil"),
    *("statistics", "subprocess", "tempfile", "textwrap", "urllib.parse", "warnings"),
}
"""The standard modules that we may import to read signatures, since that has no side effects."""
_WITHOUT_SIGNATURE: dict[str, dict[str, object]] = {"builtins.zip": {"strict": False}}
"""Built-ins whose signature `inspect` can't give on every version of Python."""


def equivalent_mutants(source: str, mutants: Iterable[Mutant]) -> dict[str, str]:
    drops = [m for m in mutants if m.category == "call" and not m.replacement]
    if not drops:
        return {}
    tree, text = parse(source), Text(source)
    callees, reasons = _Callees(tree), {}
    for call in ast.walk(tree):
        if isinstance(call, ast.Call):
            for keyword in callees.redundant_keywords(call):
                reason = f"`{ast.unparse(keyword)}` is the default of `{dotted_name(call.func)}`"
                reasons[text.start(keyword)] = reason
    starts = {mutant.id: code_start(mutant, source) for mutant in drops}
    return {name: reasons[start] for name, start in starts.items() if start in reasons}


class _Callees:
    """Looks up the defaults of called functions, where the name is bound at most once."""

    def __init__(self, tree: ast.Module) -> None:
        self._bindings = Counter(name for node in ast.walk(tree) for name in names_bound_by(node))
        self._definitions: dict[str, ast.stmt] = {}
        self._imports: dict[str, str] = {}
        for node in tree.body:
            match node:
                case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                    self._definitions[name] = node
                case ast.Import(aliases):
                    for alias in aliases:
                        top = alias.name.partition(".")[0]
                        self._imports[alias.asname or top] = alias.name if alias.asname else top
                case ast.ImportFrom(module, aliases, 0):
                    self._imports |= {a.asname or a.name: f"{module}.{a.name}" for a in aliases}

    def redundant_keywords(self, call: ast.Call) -> Iterator[ast.keyword]:
        # With `*args` or `**kwargs`, the keyword may be a duplicate, so dropping it could matter.
        has_star = any(isinstance(argument, ast.Starred) for argument in call.args)
        if has_star or any(keyword.arg is None for keyword in call.keywords):
            return
        for keyword in call.keywords:
            if isinstance(keyword.value, ast.Constant):
                value = keyword.value.value
                defaults = self._defaults(dotted_name(call.func))
                default = defaults.get(keyword.arg or "", inspect.Parameter.empty)
                if type(default) is type(value) and default == value:
                    yield keyword

    def _defaults(self, callee: str) -> dict[str, object]:
        root, dot, rest = callee.partition(".")
        if self._bindings["*"] or self._bindings[root] > 1 or (dot and self._bindings[callee]):
            return {}
        if callee in self._definitions:
            return _written_defaults(self._definitions[callee])
        if root in self._imports:
            return _standard_defaults(self._imports[root] + dot + rest)
        return {} if self._bindings[root] else _standard_defaults(f"builtins.{callee}")


def _written_defaults(definition: ast.stmt) -> dict[str, object]:
    """The constant defaults of a function or class in the module.

    Empty if it has a decorator or a base class, which might notice whether the keyword is passed.
    """
    match definition:
        case ast.ClassDef(_, [], [], body, []):
            constructors = [s for s in body if getattr(s, "name", "") in ("__init__", "__new__")]
            return _written_defaults(constructors[0]) if len(constructors) == 1 else {}
        case ast.FunctionDef(_, args, _, []) | ast.AsyncFunctionDef(_, args, _, []):
            pairs = [
                *zip(reversed(args.args), reversed(args.defaults), strict=False),
                *zip(args.kwonlyargs, args.kw_defaults, strict=True),
            ]
            return {p.arg: value.value for p, value in pairs if isinstance(value, ast.Constant)}
    return {}


def _standard_defaults(name: str) -> dict[str, object]:
    module, _, attribute = name.rpartition(".")
    if name in _WITHOUT_SIGNATURE or module not in _STANDARD_MODULES:
        return _WITHOUT_SIGNATURE.get(name, {})
    try:
        signature = inspect.signature(getattr(importlib.import_module(module), attribute))
    except (AttributeError, TypeError, ValueError):
        return {}
    parameters = signature.parameters.values()
    return {p.name: p.default for p in parameters if p.kind is not p.POSITIONAL_ONLY}
