"""Switching quickly between the real module, its traced copy and its mutants.

Where it can, a variant only swaps the `__code__` of live functions. So the rest of the project,
which has imported those functions and classes, runs the variant too.
"""

import __future__

import ast
import gc
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import NamedTuple

from ... import budget
from ..infer.reading.facts import Function, first_line
from ..model.cases import Namespace
from ..model.spans import Spans

Place = tuple[str, int]
"""A function's qualified name and first line."""


class SourceEdit(NamedTuple):
    start: int
    end: int
    replacement: str


class Variant:
    """A context manager that swaps other code objects, or other globals, into the module."""

    def __init__(
        self,
        namespace: Namespace,
        codes: list[tuple[FunctionType, CodeType]],
        module_globals: Namespace | None = None,
    ) -> None:
        self.namespace = namespace
        self._codes, self._globals = codes, module_globals
        self._saved: Namespace = {}

    def swap(self) -> None:
        for at, (function, code) in enumerate(self._codes):
            self._codes[at] = function, function.__code__
            function.__code__ = code

    def __enter__(self) -> None:
        if self._codes:
            self.swap()
        if self._globals is not None:
            self._saved = dict(self._globals)
            self._globals.update(self.namespace)

    def __exit__(self, *_: object) -> None:
        if self._codes:
            self.swap()
        if self._globals is not None:
            self._globals.clear()
            self._globals.update(self._saved)


class Variants:
    def __init__(self, module: ModuleType, source: str, tree: ast.Module, spans: Spans) -> None:
        self._module, self._source, self._spans = module, source, spans
        self._tree = tree
        self._file = vars(module).get("__file__") or "<module>"
        self._code = self._compile(source)
        self._flags = self._code.co_flags & __future__.annotations.compiler_flag
        self._definitions = list(_outermost_functions(tree, None))
        self._live: dict[Place, list[FunctionType]] = {}
        for each in gc.get_objects():
            if type(each) is FunctionType and each.__globals__ is vars(module):
                self._live.setdefault(_place(each.__code__), []).append(each)
        self.traced = self.real = Variant({}, [])

    def install(self, traced: ast.Module) -> None:
        """Make the module run the traced code from now on, except within another variant."""
        code = compile(traced, self._file, "exec", dont_inherit=True)
        namespace = dict(vars(self._module))
        self.traced = Variant(namespace, [])
        self.real = Variant(namespace, list(self._pairs((c, c) for c in _codes_in(code))))
        self.real.swap()

    def is_in_function(self, mutant: SourceEdit) -> bool:
        return isinstance(self._spans.statement_at(self._tree, mutant.start)[0], Function)

    def load(self, mutant: SourceEdit) -> Variant:
        """Build a mutant's variant. If it is in a function's body, compile only that function."""
        source, spans = self._source, self._spans
        for function, owner in self._definitions:
            start, end = spans.start_of(function.lineno), spans.of(function)[1]
            if spans.of(function.body[0])[0] <= mutant.start and mutant.end <= end:
                text = source[start : mutant.start] + mutant.replacement + source[mutant.end : end]
                block = f"class {owner}:\n" if owner else "if 1:\n"
                opening = block if function.col_offset else ""  # Indented code needs a block.
                new = _find(self._compile(opening + text, self._flags), function.name, None)
                old = _find(self._code, function.name, first_line(function))
                if new and old and new.co_freevars == old.co_freevars:
                    pairs = zip([old, *_codes_in(old)], [new, *_codes_in(new)], strict=False)
                    return Variant(self.traced.namespace, list(self._pairs(pairs)))
                break
        return self._reload(source[: mutant.start] + mutant.replacement + source[mutant.end :])

    def _reload(self, source: str) -> Variant:
        """Run `source` in the module's globals, save them as a variant, and restore the old."""
        names = vars(self._module)
        with Variant({}, [], names):
            exec(self._compile(source), names)
            return Variant(dict(names), [], names)

    def _pairs(
        self, codes: Iterator[tuple[CodeType, CodeType]]
    ) -> Iterator[tuple[FunctionType, CodeType]]:
        """Given `(old, new)` code objects, pair each live function made from `old` with `new`."""
        for old, new in codes:
            if old.co_name.startswith("<"):  # A lambda or a comprehension.
                continue
            for function in self._live.get(_place(old), ()):
                if function.__code__.co_freevars == new.co_freevars and old.co_name == new.co_name:
                    yield function, new

    def _compile(self, text: str, flags: int = 0) -> CodeType:
        with warnings.catch_warnings(action="ignore"):
            code: CodeType = compile(budget.instrument(text), self._file, "exec", flags, True)
        return code


def _place(code: CodeType) -> Place:
    return code.co_qualname, code.co_firstlineno


def _outermost_functions(
    parent: ast.AST, owner: str | None
) -> Iterator[tuple[Function, str | None]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, Function):
            yield node, owner
        elif not isinstance(node, ast.expr):
            yield from _outermost_functions(node, getattr(node, "name", None) or owner)


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield inner
            yield from _codes_in(inner)


def _find(code: CodeType, name: str, line: int | None) -> CodeType | None:
    found = (c for c in _codes_in(code) if c.co_name == name and line in (None, c.co_firstlineno))
    return next(found, None)
