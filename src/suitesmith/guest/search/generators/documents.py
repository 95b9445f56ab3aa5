"""JSON, INI and TOML text. The search varies the data, and serializes it afterwards."""

import json
from typing import Any

from ..model.cases import Builder, Call, Operation, Parameter, Writer
from ..model.usage import Usage


def json_document(data: Usage) -> Operation:
    """Describe `json.dumps(data)`. The text is valid YAML too."""
    parameter = Parameter("data", data, "position")
    return Operation("document", "json.dumps({0})", [parameter], ("import json",), {"json": json})


def sections_document(data: Usage, *, toml: bool) -> Operation:
    """Describe the text of an INI or a TOML file, made from a dict of dicts."""
    kind = _Toml if toml else _Ini
    return kind("document", "sections({0})", [Parameter("data", data, "position")])


class _Ini(Operation):
    def value(self, value: Any) -> str:
        return str(value).replace("\n", "\n  ")

    def lines(self, data: dict[Any, Any], prefix: str) -> list[str]:
        lines = [f"{k} = {self.value(v)}\n" for k, v in data.items() if type(v) is not dict]
        for key, table in data.items():
            if type(table) is dict:
                lines += [f"[{prefix}{key}]\n", *self.lines(table, f"{prefix}{key}.")]
        return lines

    def build(self, call: Call, builder: Builder) -> str:
        return "".join(self.lines(call.arguments["data"], ""))

    def write(self, call: Call, writer: Writer) -> str:
        return repr("".join(self.lines(call.arguments["data"], "")))


class _Toml(_Ini):
    def value(self, value: Any) -> str:
        return json.dumps(value)
