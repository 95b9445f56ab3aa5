"""Parsing a module into statements that can be compared regardless of formatting."""

import ast
import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from suitesmith.errors import InputError
from suitesmith.mutants.grouping import BLOCKS, locate_statements, statement_index
from suitesmith.mutants.newer_syntax import contains_mask
from suitesmith.mutants.text import Text
from suitesmith.records.mutant import Mutant
from suitesmith.suites.syntax import Definition, Function

_NOT_CODE = {*BLOCKS, "decorator_list", "annotation", "returns", "type_params", "type_comment"}
_LAYOUT = {"ctx", "kind", "simple"}
_WORD = re.compile(r"\w+")
_MEMBERS = (ast.Attribute, ast.keyword)


class StatementCode(NamedTuple):
    """A statement's code, without its nested blocks, formatting and type annotations."""

    shape: str
    """The syntax tree and constants as text, with the names left out."""
    names: tuple[str, ...]
    """The names in order, such as `os.path.join`, or `.key` for `f(key=1)` and `f().key`."""


@dataclass(eq=False)
class Statement:
    """A simple statement, the header of a compound one, or a decorator."""

    module: "ParsedModule"
    node: ast.AST
    scope: str
    """The dotted name of the function or class that the statement is in, defines or decorates."""
    lines: range
    text: str
    parent: "Statement | None" = None
    block: str = ""
    """The parent's AST field that holds this statement, such as `orelse`."""
    children: list["Statement"] = field(default_factory=list)

    @property
    def path(self) -> str:
        return self.module.path

    @cached_property
    def holder(self) -> "Statement | None":
        """The function or class in whose namespace the statement runs. None at module level."""
        if (parent := self.parent) is None:
            return None
        is_inside = isinstance(parent.node, Definition) and self.block != "decorator_list"
        return parent if is_inside else parent.holder

    @cached_property
    def function(self) -> "Statement | None":
        """The innermost enclosing function. None if the statement runs at import."""
        holder = self.holder
        return holder if holder is None or isinstance(holder.node, Function) else holder.function

    @property
    def defined(self) -> "Statement | None":
        """The function or class that this statement defines or decorates, if any."""
        if self.block == "decorator_list":
            return self.parent
        return self if isinstance(self.node, Definition) else None

    @property
    def decorators(self) -> list["Statement"]:
        return [child for child in self.children if child.block == "decorator_list"]

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    def with_contents(self) -> list["Statement"]:
        """This statement and all the statements nested in it."""
        found = [self]
        for statement in found:
            found += statement.children
        return found

    def in_order(self) -> list["Statement"]:
        """List this statement and those nested in it, sorted by line."""
        return sorted(self.with_contents(), key=lambda statement: statement.lines.start)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """The statement's AST nodes, without those of its nested blocks and annotations."""
        found = [self.node]
        for node in found:
            found += (part for _, part in _parts(node) if isinstance(part, ast.AST))
        return found

    @cached_property
    def code(self) -> StatementCode:
        shape, names, waiting = [], [], [self.node]
        if isinstance(self.node, ast.AnnAssign) and self.node.value:
            waiting = [ast.Assign([self.node.target], self.node.value)]
        while waiting:
            node = waiting.pop()
            if name := _dotted(node):
                shape.append("name")
                names.append(name)
            elif isinstance(node, ast.Constant):
                shape.append(ascii(node.value))
                if isinstance(node.value, str) and contains_mask(node.value):  # Too new to parse.
                    shape += self.text.split()
            else:
                shape.append(type(node).__name__)
                for label, part in _parts(node):
                    shape.append(label)
                    if isinstance(part, ast.AST):
                        waiting.append(part)
                    elif isinstance(part, str):
                        names.append(f".{part}" if isinstance(node, _MEMBERS) else part)
                    else:
                        shape.append(repr(part))
        return StatementCode(" ".join(shape), tuple(names))

    @cached_property
    def bound(self) -> list[str]:
        """The names that the statement binds. For a `def`, that excludes the parameters."""
        found = []
        for node in self.nodes:
            match node:
                case ast.Name(name, ast.Store() | ast.Del()):
                    found.append(name)
                case ast.alias(name, alias):
                    found.append(alias or name.partition(".")[0])
                case ast.arg(name) if not isinstance(self.node, Function):
                    found.append(name)
                case _ if isinstance(defined := getattr(node, "name", None), str):
                    found.append(defined)
        return found

    @property
    def exported(self) -> list[str]:
        """The names that the statement defines for other code: globals, members and attributes."""
        names = [] if self.function or self.is_import else [*self.bound]
        for node in self.nodes:
            match node:
                case ast.Attribute(_, name, ast.Store()) | ast.alias(_, str(name)):
                    names.append(name)
        return names

    @property
    def parameters(self) -> list[str]:
        return [node.arg for node in self.nodes if isinstance(node, ast.arg)]

    @cached_property
    def local_names(self) -> frozenset[str]:
        """The local variables and parameters of the enclosing functions, and of this `def`."""
        outer = self.function.local_names if self.function else frozenset()
        if not isinstance(self.node, Function):
            return outer
        inside = [other for other in self.with_contents() if other.holder is self]
        declared = {n for s in inside if isinstance(s.node, ast.Global) for n in s.node.names}
        return outer.union(self.parameters, *(other.bound for other in inside)) - declared

    @cached_property
    def surroundings(self) -> str:
        """Digests of the nearby code, which tell apart statements that have identical code.

        They cover the enclosing headers and the previous and next statements, within the same
        function. Each is hashed with and without names. `agreement` compares them.
        """
        headers, inner = [], self
        while (outer := inner.parent) and not isinstance(outer.node, Definition):
            headers.append(outer.code._replace(shape=f"{inner.block} {outer.code.shape}"))
            inner = outer
        neighbours = ([other.code] if other else [] for other in self.module.neighbours[self])
        digests = []
        for near in headers, *neighbours:
            shapes, names = [code.shape for code in near], [code.names for code in near]
            digests += [digest(ascii([shapes, names]))[:5], digest(ascii(shapes))[:5]]
        return " ".join(digests)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def agreement(first: str, second: str) -> tuple[int, int]:
    """Score how alike two `surroundings` are: their headers from 0 to 2, neighbours from 0 to 4."""
    same = [one == other for one, other in zip(first.split(), second.split(), strict=False)]
    return sum(same[:2]), sum(same[2:])


class MutantPlace(NamedTuple):
    statement: Statement
    label: str
    """The mutant's `category:variant:number` in its statement, which reformatting keeps."""


class ParsedModule:
    """One Python file. It is parsed on first use, and has no statements if that fails."""

    def __init__(self, path: str, source: str) -> None:
        self.path, self.source = path, source
        self.name_parts = path.removesuffix(".py").split("/")

    @cached_property
    def statements(self) -> list[Statement]:
        """The module's statements in order, without docstrings."""
        return [s for s in self._with_docstrings if not _is_bare_constant(s.node)]

    @cached_property
    def _with_docstrings(self) -> list[Statement]:
        try:
            self._located = locate_statements(self.source)
        except InputError:
            return []
        text, by_node = Text(self.source), {}
        for start, end, scope, node in self._located:
            lines = range(text.line_at(start), text.line_at(end) + 1)
            by_node[node] = Statement(self, node, scope, lines, self.source[start:end])
        for node, parent in by_node.items():
            for block in ("decorator_list", *BLOCKS) if _has_blocks(node) else ():
                for child in getattr(node, block, ()):
                    by_node[child].parent, by_node[child].block = parent, block
                    if not _is_bare_constant(child):
                        parent.children.append(by_node[child])
        return list(by_node.values())

    @cached_property
    def neighbours(self) -> dict[Statement, tuple[Statement | None, Statement | None]]:
        """The statements before and after each one, in the same function or class."""
        by_holder: defaultdict[Statement | None, list[Statement]] = defaultdict(list)
        for statement in self.statements:
            by_holder[statement.holder].append(statement)
        return {
            statement: (before, after)
            for run in by_holder.values()
            for before, statement, after in zip([None, *run], run, [*run[1:], None], strict=False)
        }

    def mentioning(self, word: str) -> list[Statement]:
        """The statements whose text holds `word`. A file that lacks the word is not parsed."""
        return self._by_word.get(word, []) if word in self._words else []

    @cached_property
    def _words(self) -> set[str]:
        return set(_WORD.findall(self.source))

    @cached_property
    def _by_word(self) -> dict[str, list[Statement]]:
        found = defaultdict(list)
        for statement in self.statements:
            for word in set(_WORD.findall(statement.text)):
                found[word].append(statement)
        return found

    @cached_property
    def by_shape(self) -> dict[str, list[Statement]]:
        """The statements, grouped by a digest of their code without the names."""
        found = defaultdict(list)
        for statement in self.statements:
            found[digest(statement.code.shape)].append(statement)
        return dict(found)

    @cached_property
    def has_star_import(self) -> bool:
        return " import *" in self.source

    @cached_property
    def _by_line(self) -> dict[int, list[Statement]]:
        found = defaultdict(list)
        for statement in self.statements:
            for line in statement.lines:
                found[line].append(statement)
        return found

    def at(self, lines: Iterable[int]) -> set[Statement]:
        return {statement for line in lines for statement in self._by_line.get(line, ())}

    def places_of(self, every: Iterable[Mutant]) -> dict[Mutant, MutantPlace]:
        """Map each mutant to its place. `every` must hold all the file's mutants, in order."""
        seen: Counter[tuple[Statement, str]] = Counter()
        statements, found = self._with_docstrings, {}
        for mutant in every:
            statement = statements[statement_index(self._located, self.source, mutant)]
            # Strip numbers, as in `remove1`, since editing another statement can change them.
            variant = re.sub(r"#?\d+", "", mutant.id.rpartition(":")[2])
            seen[key := (statement, f"{mutant.category}:{variant}")] += 1
            found[mutant] = MutantPlace(statement, f"{key[1]}:{seen[key]}")
        return found


def _has_blocks(node: ast.AST) -> bool:
    """Whether `node` can have blocks. An expression can't, though a lambda has a `body` field."""
    return not isinstance(node, ast.expr)


def _is_bare_constant(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _parts(node: ast.AST) -> Iterator[tuple[str, object]]:
    """Yield `(field, value)` for the node's code, lists flattened, the same on every Python."""
    for label, value in ast.iter_fields(node):
        is_skipped = label in _LAYOUT or (label in _NOT_CODE and _has_blocks(node))
        if value is not None and not is_skipped:
            yield from ((label, part) for part in (value if isinstance(value, list) else [value]))


def _dotted(node: ast.AST) -> str:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else ""
