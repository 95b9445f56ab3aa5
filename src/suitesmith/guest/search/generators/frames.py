"""pandas frames and series. pandas is imported only if the code under test has imported it."""

import sys
from typing import Any

from ..model.cases import Builder, Call, Operation, Parameter, Writer, library_call
from ..model.shapes import Shape
from ..model.usage import ITEM, VALUE, Usage
from .base import LibraryKind, Views

_IMPORT = "import pandas as pd"
_COST = 60
_MAX_COLUMNS = 8


class Frames(LibraryKind):
    classes = ("pandas.DataFrame", "pandas.Series")

    def makers(self, name: str, shape: Shape) -> list[Operation]:
        rows = Usage().declare("list")
        if name == "Series":
            rows.part(ITEM).declare("int", "float")
            maker = library_call("pd.Series({0})", _IMPORT, Parameter("items", rows))
            maker.cost = _COST
            return [maker]
        known = dir(sys.modules["pandas"].DataFrame)
        named = [*shape.fields, *shape.part(VALUE).fields]  # As in `df[mask]["price"]`.
        named += [name for name in shape.attributes if name not in known]
        columns = [name for name in dict.fromkeys(named) if type(name) is str][:_MAX_COLUMNS]
        row = Operation(
            "row", "({arguments})", [_column(name, shape) for name in columns or ("a", "b")]
        )
        rows.part(ITEM).declare("instance").makers.append(row)
        return [_Frame("DataFrame", "DataFrame({0})", [Parameter("rows", rows)], cost=_COST)]

    def views(self, value: Any) -> Views | None:
        pandas = sys.modules.get("pandas")
        if pandas is None or not issubclass(type(value), (pandas.DataFrame, pandas.Series)):
            return None
        found: Views = {}
        if value.index.tolist() != list(range(len(value))):
            found["{}.index.tolist()"] = value.index.tolist()
        if value.ndim == 1:
            return found | {"{}.tolist()": value.tolist()}
        return found | {'{}.to_dict("list")': value.to_dict("list")}


def _column(name: str, frame: Shape) -> Parameter:
    """Describe one cell of column `name`, inferring its type from how the code uses the column."""
    column = frame.part(("field", name), ("attribute", name))
    cell = Usage()
    cell.names.append(name)
    cell.peers += column.collect("peers")
    cell.clues = {clue: None for clue in column.clues if clue in ("number", "ordered", "addable")}
    if "str" in column.attributes:
        cell.declare("str")
    return Parameter(name, cell, "keyword")


class _Frame(Operation):
    """A data frame that the search varies as a list of rows, and writes as a dict of columns."""

    def _columns(self, call: Call) -> dict[str, list[Any]]:
        [row] = self.parameters[0].usage.part(ITEM).makers[:1]
        rows = [each.arguments for each in call.arguments["rows"]]
        return {column.name: [each[column.name] for each in rows] for column in row.parameters}

    def build(self, call: Call, builder: Builder) -> Any:
        builder.cost += self.cost
        return sys.modules["pandas"].DataFrame(builder.build(self._columns(call)))

    def write(self, call: Call, writer: Writer) -> str:
        writer.imports.add(_IMPORT)
        return f"pd.DataFrame({writer.source(self._columns(call))})"
