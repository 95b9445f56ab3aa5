"""Tables: test cases written as a list of rows, under `parametrize` or in a `for` loop."""

import ast
from dataclasses import dataclass

from suitesmith.suites.script import Script
from suitesmith.suites.syntax import Function, last_name


@dataclass(frozen=True, eq=False)
class CaseTable:
    owner: Function | ast.For
    """The test or loop that runs once for each row."""
    reference: ast.expr
    """The expression in `owner` that gives the rows: a variable, or the list itself."""
    rows: ast.List | ast.Tuple
    columns: tuple[str, ...]
    unpacked: bool
    """Whether each row is a sequence with a value per column, rather than a single value."""
    ids: ast.List | ast.Tuple | None = None

    def cells(self, index: int) -> list[ast.expr] | None:
        row = self.rows.elts[index]
        if isinstance(row, ast.Call) and last_name(row) == "param":
            return row.args
        if not self.unpacked:
            return [row]
        return row.elts if isinstance(row, ast.List | ast.Tuple) else None

    def is_ragged(self, index: int) -> bool:
        """Whether row `index` clearly has the wrong number of values."""
        cells = self.cells(index)
        if cells is None:
            return isinstance(self.rows.elts[index], ast.Constant)
        return len(cells) != len(self.columns) and not any(map(_is_starred, cells))

    def cell(self, index: int, use: ast.expr) -> ast.expr | None:
        """The cell of row `index` that `use` reads, such as `expected` or `case["expected"]`."""
        match use:
            case ast.Name(id=name) if name in self.columns:
                cells = self.cells(index) or []
                fits = len(cells) == len(self.columns) and not any(map(_is_starred, cells))
                return cells[self.columns.index(name)] if fits else None
            case ast.Subscript(whole, ast.Constant(key)):
                match self.cell(index, whole):
                    case ast.Dict(keys, values):
                        pairs = zip(keys, values, strict=True)
                        return next((v for k, v in pairs if getattr(k, "value", ...) == key), None)
                    case ast.Tuple(items) | ast.List(items) if isinstance(key, int):
                        return items[key] if key < len(items) else None
        return None

    def remove(self, script: Script, indexes: list[int]) -> None:
        if len(indexes) == len(self.rows.elts):
            script.remove(self.owner)
            return
        script.remove_items(self.rows, indexes)
        if self.ids:
            script.remove_items(self.ids, indexes)

    def copy_for(self, script: Script, indexes: list[int]) -> str:
        """Return the text of the test or loop, with only the rows at `indexes`."""
        start, end = script.span(self.owner)
        text = script.text[:end]
        swaps = [(self.reference, self.rows)]
        if self.ids:
            swaps.append((self.ids, self.ids))
        for place, items in reversed(swaps):
            left, right = script.span(place)
            text = text[:left] + script.listed([items.elts[i] for i in indexes]) + text[right:]
        return text[start:]


def parametrized(test: Function, script: Script) -> list[CaseTable]:
    tables = []
    for call in test.decorator_list:
        if not isinstance(call, ast.Call) or last_name(call) != "parametrize":
            continue
        given = dict(zip(("argnames", "argvalues"), call.args, strict=False))
        given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
        match given.get("argnames"):
            case ast.Constant(str(text)):
                columns = tuple(text.replace(",", " ").split())
                unpacked = len(columns) > 1
            case ast.Tuple(items) | ast.List(items):
                columns, unpacked = tuple(str(getattr(item, "value", "")) for item in items), True
            case _:
                continue
        reference, ids = given.get("argvalues"), given.get("ids")
        if reference and (rows := _rows(reference, [script.tree])):
            if not isinstance(ids, ast.List | ast.Tuple) or len(ids.elts) != len(rows.elts):
                ids = None
            tables.append(CaseTable(test, reference, rows, columns, unpacked, ids))
    return tables


def looped(loop: ast.For, test: Function, script: Script) -> CaseTable | None:
    rows = _rows(loop.iter, [test, script.tree])
    if rows is None:
        return None
    if isinstance(loop.target, ast.Tuple | ast.List):
        return CaseTable(loop, loop.iter, rows, tuple(map(last_name, loop.target.elts)), True)
    return CaseTable(loop, loop.iter, rows, (last_name(loop.target),), False)


def definition(use: ast.Name, scopes: list[Function | ast.Module]) -> ast.expr | None:
    """Find the value last assigned to the variable `use`; None if it may have changed since."""
    for scope in scopes:
        for node in reversed(scope.body):
            is_later = (node.end_lineno, node.end_col_offset) > (use.lineno, use.col_offset)
            if is_later or isinstance(node, Function | ast.ClassDef):
                continue
            match node:
                case ast.Assign([ast.Name(use.id)], value) | ast.AnnAssign(
                    ast.Name(use.id), _, value
                ):
                    return value
            if not isinstance(node, ast.Assert) and any(
                isinstance(name, ast.Name) and name.id == use.id for name in ast.walk(node)
            ):
                return None
        if isinstance(scope, Function) and use.id in (a.arg for a in scope.args.args):
            return None
    return None


def _rows(reference: ast.expr, scopes: list[Function | ast.Module]) -> ast.List | ast.Tuple | None:
    rows = definition(reference, scopes) if isinstance(reference, ast.Name) else reference
    if (
        isinstance(rows, ast.List | ast.Tuple)
        and rows.elts
        and not any(map(_is_starred, rows.elts))
    ):
        return rows
    return None


def _is_starred(node: ast.expr) -> bool:
    return isinstance(node, ast.Starred)
