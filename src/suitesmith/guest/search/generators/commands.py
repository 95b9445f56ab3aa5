"""Command lines for click, typer and argparse, varied option by option."""

import ast
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..model.cases import Builder, Call, Operation, Parameter, Writer, imported
from ..model.usage import Usage, flowing_to
from .base import LibraryKind, Views, one_of

_COST = {"click": 8, "typer": 40}
_TYPES = {"integer": "int", "int": "int", "float": "float", "boolean": "bool", "bool": "bool"}


@dataclass(eq=False)
class CommandLine(Operation):
    """A list of command-line words. Each parameter is an option, an argument or a subcommand."""

    flags: dict[str, str] = field(default_factory=dict)
    """Each parameter's flag, such as "--loud". It is empty for a positional argument."""

    def add(self, name: str, option: str, usage: Usage, *, required: bool) -> None:
        usage.names.append(name)
        if all(name != parameter.name for parameter in self.parameters):
            self.parameters.append(Parameter(name, usage, "keyword", required))
            self.flags[name] = option

    def words(self, call: Call) -> Iterator[str]:
        for name, _, value in call.passed:
            if value is not False and value is not None:
                if self.flags[name]:
                    yield self.flags[name]
                if value is not True:
                    yield str(value)

    def build(self, call: Call, builder: Builder) -> list[str]:
        return list(self.words(call))

    def write(self, call: Call, writer: Writer) -> str:
        return repr(list(self.words(call)))


class Commands(LibraryKind):
    def views(self, value: Any) -> Views | None:
        kind = type(value)
        if kind.__name__ != "Result" or not kind.__module__.startswith(("click.", "typer.")):
            return None
        if value.exception is not None and not isinstance(value.exception, SystemExit):
            raise value.exception
        # The text of a usage error comes from the library, and changes between its versions.
        output = {} if "Usage:" in value.output else {"{}.output": value.output}
        return {"{}.exit_code": value.exit_code} | output


def invocation(name: str, module: Any, usage_of: Any) -> Operation | None:
    """Describe a `CliRunner` call of the module's `name`, if that is a click or typer command.

    `usage_of(function, parameter)` says what the command's code does with a parameter.
    """
    found = _click_path(name, vars(module)) or _typer_path(name, vars(module))
    if found is None:
        return None
    library, top, commands = found
    line = CommandLine("arguments", "[{arguments}]")
    for command in commands:
        if command is not commands[0]:
            line.add(f"command {command.name}", "", one_of(command.name), required=True)
        for each in command.params:
            if each.expose_value:
                function = getattr(command.callback, "__name__", "")
                usage = _typed_usage(usage_of(function, each.name), each)
                option = max(each.opts, key=len) if each.param_type_name == "option" else ""
                line.add(each.name, option, usage, required=each.required)
    arguments = Usage().declare("instance")
    arguments.makers.append(line)
    runner = f"from {library}.testing import CliRunner"
    typed = Parameter("input", one_of("y\n", "n\n", "hello\n"), "keyword", False)
    return Operation(
        name,
        f"CliRunner().invoke({top}, {{arguments}})",
        [Parameter("arguments", arguments, "position"), typed],
        (runner, f"from {module.__name__} import {top}"),
        imported(runner),
        cost=_COST[library],
    )


def _typed_usage(usage: Usage, parameter: Any) -> Usage:
    # click has its own type objects; recent versions of typer keep the type hint.
    hint = getattr(getattr(parameter, "type_descriptor", None), "annotation", str)
    described = getattr(parameter, "type", None)
    if choices := getattr(described, "choices", getattr(hint, "__members__", {}).values()):
        return one_of(*(getattr(choice, "value", choice) for choice in choices))
    name = str(described.name if described else getattr(hint, "__name__", ""))
    kind = _TYPES.get(name.partition(" ")[0], "str")
    return flowing_to(usage).declare("bool" if getattr(parameter, "count", False) else kind)


def _click_path(name: str, names: dict[str, Any]) -> tuple[str, str, list[Any]] | None:
    """Find the library's name, the outermost group's name, and the commands down to `name`."""
    click = sys.modules.get("click")
    if click is None or not isinstance(names.get(name), click.Command):
        return None
    for top, group in names.items():
        if isinstance(group, click.Group) and names[name] in group.commands.values():
            _, outermost, commands = _click_path(top, names) or ("", top, [group])
            return "click", outermost, [*commands, names[name]]
    return "click", name, [names[name]]


def _typer_path(name: str, names: dict[str, Any]) -> tuple[str, str, list[Any]] | None:
    typer = sys.modules.get("typer")
    if typer is None:
        return None
    for top, app in names.items():
        if isinstance(app, typer.Typer) and app.registered_commands:
            group = typer.main.get_command(app)
            for command in getattr(group, "commands", {name: group}).values():
                if getattr(command.callback, "__name__", "") == name:
                    return "typer", top, list(dict.fromkeys([group, command]))
    return None


def argparse_line(tree: ast.Module, parsed: Usage) -> CommandLine | None:
    """Describe the command line that the module's `add_argument` calls define, if any.

    `parsed` is the usage of what `parse_args` returns.
    """
    line = CommandLine("arguments", "[{arguments}]")
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    calls.sort(key=lambda node: node.lineno)
    subcommands = [word for node in calls for word in _string_arguments(node, "add_parser")[:1]]
    for node in calls:
        if subcommands and _string_arguments(node, "add_parser"):
            line.add("subcommand", "", one_of(*subcommands), required=True)
        if not (words := _string_arguments(node, "add_argument")):
            continue
        given = {each.arg: each.value for each in node.keywords}
        text = {key: ast.unparse(value).strip("'") for key, value in given.items()}
        spelling = max(words, key=len)
        name = text.get("dest", spelling.lstrip("-").replace("-", "_"))
        is_flag = text.get("action", "store") not in ("store", "append", "extend")
        usage = flowing_to(parsed.attribute(name))
        usage.declare("bool" if is_flag else _TYPES.get(text.get("type", ""), "str"))
        if choices := [getattr(e, "value", "") for e in getattr(given.get("choices"), "elts", ())]:
            usage = one_of(*choices)
        option = spelling if spelling.startswith("-") else ""
        optional = option or text.get("nargs") in ("?", "*") or "subcommand" in line.flags
        line.add(name, option, usage, required=text.get("required") == "True" or not optional)
    return line if line.parameters else None


def _string_arguments(node: ast.Call, method: str) -> list[str]:
    if getattr(node.func, "attr", "") != method:
        return []
    return [a.value for a in node.args if isinstance(a, ast.Constant) and type(a.value) is str]
