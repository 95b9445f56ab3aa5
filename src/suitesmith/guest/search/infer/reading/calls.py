"""Inferring facts about arguments from the calls of functions, methods, `re` and builtins."""

import ast
import inspect
import math
import re
from types import ModuleType
from typing import Any

from ...model.cases import as_text
from ...model.shapes import Shape
from ...model.usage import ITEM, ITSELF, KEY, NUMBER, RESULT, VALUE, ZIPPED, Usage
from .expressions import ExpressionReader, constant_in, either, link_items, list_of, record
from .facts import ModuleFacts, resolve
from .files import read_file_method, read_library_call
from .library import read_first_argument

_KINDS = {"int", "float", "str", "bytes", "bool", "list", "tuple", "set", "dict"}
_ABSTRACT = {"Mapping": "dict", "MutableMapping": "dict", "Sequence": "list", "Iterable": "list"}
_ABSTRACT |= {"Number": "float", "Real": "float", "Integral": "int", "bytearray": "bytes"}
_TEXT_PRESERVING = {"lower", "upper", "strip", "lstrip", "rstrip", "replace", "casefold", "title"}
_TEXT_PRESERVING |= {"capitalize", "removeprefix", "removesuffix", "expandtabs"}
_TEXT_PRESERVING |= {"swapcase", "encode"}
_FRAME_METHODS = {"groupby", "sort_values", "set_index", "drop_duplicates", "dropna", "nlargest"}
"""Methods of a data frame whose arguments name its columns."""
_TAKE_KEYWORDS = {"sort", "split", "rsplit", "splitlines", "format", "update", "encode", "decode"}
_TAKE_KEYWORDS |= {"to_bytes", "expandtabs"}
_SPLITS = {"split", "rsplit", "partition", "rpartition", "splitlines"}
_REGEX = {"match", "search", "fullmatch", "findall", "finditer", "split", "sub", "subn"}
_COPIES = {"list", "tuple", "set", "frozenset", "sorted", "reversed", "iter", "deque", "Counter"}
METHOD_CLUES = dict.fromkeys(dir(str), "str") | dict.fromkeys(dir(set), "set")
METHOD_CLUES |= dict.fromkeys(dir(list), "list") | dict.fromkeys(dir(dict), "dict")
METHOD_CLUES |= {"count": "sequence", "index": "sequence", "decode": "bytes", "hex": "bytes"}
METHOD_CLUES |= dict.fromkeys(("pop", "copy", "clear", "remove", "update", "popleft"), "mutable")
METHOD_CLUES |= {"bit_length": "int", "to_bytes": "int", "is_integer": "float"}
_ARGUMENT_CLUES = dict.fromkeys(("range", "chr", "bin", "hex", "oct", "divmod"), "int")
_ARGUMENT_CLUES |= dict.fromkeys(("abs", "round", "pow"), "number")
_ARGUMENT_CLUES |= {"ord": "str", "escape": "str", "len": "iterable", "dict": "dict"}


class CallReader(ExpressionReader):
    _discarded: ast.expr | None = None
    """The expression of the latest expression statement, whose value is therefore unused."""

    def visit_Expr(self, node: ast.Expr) -> None:
        self._discarded = node.value.value if isinstance(node.value, ast.Await) else node.value
        self.visit(node.value)

    def visit_Call(self, node: ast.Call) -> Usage:
        result = self.facts.calls[node.end_lineno, node.end_col_offset] = self.call(node)
        return result

    def call(self, node: ast.Call) -> Usage:
        args = [self.of(argument) for argument in node.args]
        keywords = {keyword.arg: self.of(keyword.value) for keyword in node.keywords}
        function = node.func
        receiver = ast.unparse(function.value) if isinstance(function, ast.Attribute) else ""
        name = getattr(function, "attr", getattr(function, "id", ""))
        callee = self.callee(receiver, name)
        own = f"{self.owner}.{name}" if receiver in ("self", "cls") else f"{receiver}{name}"
        if isinstance(made := getattr(function, "value", None), ast.Call):  # `Parser().parse(x)`
            own = f"{ast.unparse(made.func)}.{name}"
        if name in self.inner and not receiver:
            for usage, parameter in zip(args, self.inner[name], strict=False):
                usage.flows.append(self.names.setdefault(parameter, Usage()))
            return Usage()
        if found := self.facts.definition(own, callee):
            return self.pass_arguments(*found, node, args, keywords)
        args = [
            Usage() if isinstance(each, ast.Starred) else usage
            for each, usage in zip(node.args, args, strict=True)
        ]
        if callee is not None and (result := read_library_call(self.facts, callee, args)):
            return result
        if callee is not None and args:
            read_first_argument(callee, node, args[0])
        if receiver == "re" and args:
            # The pattern may be a literal, a compiled pattern, or a string held in a variable.
            literals = args[0].constants + Shape(args[:1]).peers.collect("constants")
            known = constant_in(node.args[0]) or self.patterns.get(args[0])
            return self.regex(
                name, known or max(map(str, literals), key=len, default=None), args[1:]
            )
        if receiver == "math" and hasattr(math, name):
            for usage in args:
                if name in ("isnan", "isinf", "isfinite"):
                    usage.tested.append("extreme")
                usage.note("int" if name in ("gcd", "factorial", "comb", "isqrt") else "real")
            return Usage("real")
        from_module = isinstance(self.facts.namespace.get(receiver), ModuleType)
        if isinstance(function, ast.Attribute) and (receiver in self.names or not from_module):
            return self.method(self.of(function.value), name, node, args)
        if isinstance(function, ast.Name) and name in self.names:
            self.names[name].note("callable").lengths.append(len(args))
            self.names[name].calls.append((ITSELF, node is not self._discarded))
            return self.names[name].part(RESULT)
        key = next((word.value for word in node.keywords if word.arg == "key"), None)
        if args and isinstance(key, ast.Lambda) and key.args.args:
            self.names[key.args.args[0].arg] = args[0].part(ITEM)
            self.visit(key.body)
        elif key:
            keywords["key"].note("callable").lengths.append(1)
        if args:
            return self.builtin(name, node, args)
        return Usage(name) if name in _KINDS else Usage()

    def callee(self, receiver: str, name: str) -> Any:
        """Resolve the called function or class through the module's globals; else None."""
        if receiver in ("self", "cls", "super()"):
            bases = getattr(self.facts.namespace.get(self.owner), "__mro__", ())
            bases = bases[1:] if receiver == "super()" else bases
            found = (vars(base).get(name) for base in bases)
            return next(filter(inspect.isfunction, found), None)
        path = f"{receiver}.{name}" if receiver else name
        is_local = path.partition(".")[0] in self.locals
        return None if is_local else resolve(path, self.facts.namespace)

    def pass_arguments(
        self,
        facts: ModuleFacts,
        path: str,
        node: ast.Call,
        args: list[Usage],
        keywords: dict[str | None, Usage],
    ) -> Usage:
        """Link a call's arguments to the parameters of the project's function at `path`."""
        signature = facts.functions[path].args
        names = [each.arg for each in (*signature.posonlyargs, *signature.args)]
        names = names[1:] if names[:1] in (["self"], ["cls"]) else names
        rest = facts.parameter(path, signature.vararg.arg) if signature.vararg else Usage()
        for at, (argument, usage) in enumerate(zip(node.args, args, strict=True)):
            if isinstance(argument, ast.Starred):
                usage.flows.append(rest)
                continue
            parameter = facts.parameter(path, names[at]) if names[at:] else rest.part(ITEM)
            usage.flows.append(parameter)
            link_items(usage, parameter)
        options = [*names[len(args) :], *(each.arg for each in signature.kwonlyargs)]
        for keyword, usage in keywords.items():
            if keyword:
                usage.flows.append(facts.parameter(path, keyword))
                continue
            for name in (name for name in options if name not in keywords):  # `f(**options)`
                usage.part(("field", name)).flows.append(facts.parameter(path, name))
            if signature.kwarg:
                usage.flows.append(facts.parameter(path, signature.kwarg.arg))
        facts.result(path).flows.append(result := Usage())
        return result

    def regex(self, name: str, pattern: Any, args: list[Usage]) -> Usage:
        result = Usage()
        kind, pattern = "bytes" if type(pattern) is bytes else "str", as_text(pattern)
        position = 1 if name.startswith("sub") else 0  # The index of the text argument.
        if name == "compile" and isinstance(pattern, str):
            self.patterns[result] = pattern
        elif name in _REGEX and len(args) > position:
            text = args[position].note(kind)
            if isinstance(pattern, str):
                text.patterns.append(pattern)
            return text if name == "sub" else result
        return result

    def method(self, owner: Usage, name: str, node: ast.Call, args: list[Usage]) -> Usage:
        if owner in self.patterns:
            return self.regex(name, self.patterns[owner], args)
        owner.calls.append((name, node is not self._discarded))
        read_file_method(self.facts, owner, name, node)
        if name in _FRAME_METHODS:
            for each in (n for given in (*node.args, *node.keywords) for n in ast.walk(given)):
                if isinstance(each, ast.Constant) and isinstance(each.value, str):
                    owner.part(("field", each.value))
            owner.note("object").attribute(name).note("callable")
            return owner
        is_builtin = name in METHOD_CLUES and (not node.keywords or name in _TAKE_KEYWORDS)
        if not is_builtin:
            attribute = owner.note("object").attribute(name)
            attribute.note("callable").lengths.append(len(args))
            attribute.calls.append((ITSELF, node is not self._discarded))
            return attribute.part(RESULT)
        owner.note(METHOD_CLUES[name])
        if name in ("isdigit", "isdecimal", "isnumeric"):
            owner.part(NUMBER).note("int")
        if name == "join" and args:
            args[0].note("iterable").part(ITEM).note("str")
            return Usage("str")
        if args and METHOD_CLUES[name] in ("str", "sequence") and name not in ("format", "encode"):
            owner.constants += args[0].constants + args[0].part(ITEM).constants
            if METHOD_CLUES[name] == "str":
                args[0].note("str")
        if name in _SPLITS:
            given = as_text(constant_in(node.args[0])) if node.args else None
            separator = "\n" if name == "splitlines" else given
            pieces = owner.part(("split", separator if isinstance(separator, str) else " "))
            if "partition" in name:
                pieces.lengths.append(2)
                return record(pieces.part(("field", 0)), Usage(), pieces.part(("field", 1)))
            pieces.part(ITEM).note("str")
            return pieces
        if name in ("get", "setdefault", "pop") and args:
            value = self.look_up(owner, node.args[0])
            for default in args[1:]:
                owner.note("dict")  # A list's `pop` takes no default.
                value.add_peer(default)
            return value
        if name in ("extend", "update") and args:
            args[0].note("iterable" if name == "extend" else "container")
            if name == "extend":
                args[0].guessed_kinds.append("list")
        if name in ("append", "add", "remove", "index", "count") and args:
            args[0].flows.append(owner.part(ITEM))
            owner.part(ITEM).peers.append(args[0])
        if name == "items":
            return list_of(record(owner.part(KEY), owner.part(VALUE)))
        if name in ("keys", "values"):
            return list_of(owner.part(KEY if name == "keys" else VALUE))
        if name in ("pop", "popleft"):
            return owner.part(ITEM)
        return owner if name in _TEXT_PRESERVING or name in ("copy", "decode") else Usage()

    def builtin(self, name: str, node: ast.Call, args: list[Usage]) -> Usage:
        first = args[0]
        if name == "isinstance":
            names = re.findall(r"[\w.]+", ast.unparse(node.args[-1]))
            last = (each.rpartition(".")[2] for each in names)
            first.tested += [kind for each in last if (kind := _ABSTRACT.get(each, each)) in _KINDS]
            first.classes += [
                re.sub(r"^(self\.__class__|self|cls)\b", self.owner, each) for each in names
            ]
            if len(args) > 1:
                args[-1].tested.append("class")
        elif name in ("getattr", "hasattr") and args[1:] and type(constant_in(node.args[1])) is str:
            return first.attribute(constant_in(node.args[1]))
        elif name in ("int", "float", "Decimal"):
            return first.note("convertible").part(NUMBER).note("int" if name == "int" else "real")
        elif name in ("str", "deepcopy", "copy"):
            first.flows.append(copy := Usage())
            return copy
        elif name in ("getattr", "setattr", "hasattr", "delattr") and args[1:]:
            first.guessed_kinds.append("object")
            first.tested.append("object")
            args[1].note("str")
        elif name == "issubclass":
            first.note("class").classes += re.findall(r"[\w.]+", ast.unparse(node.args[-1]))
        elif name in ("get_type_hints", "get_origin", "get_args", "isclass"):
            first.note("class")
        elif name in ("fields", "is_dataclass"):
            first.note("dataclass").tested.append("class")
        elif name == "callable":
            first.tested += ["callable", "str"]
        elif name in ("min", "max") and len(args) > 1:
            for usage in args:
                usage.note("ordered").add_peer(first)
            return either(*args)
        elif name in ("min", "max", "sum", "next", "any", "all"):
            item = first.note("iterable").part(ITEM)
            return item.note("number") if name == "sum" else item
        elif name in _COPIES or name in ("islice", "chain", "combinations", "permutations"):
            return list_of(first.note("iterable").part(ITEM))
        elif name == "enumerate":
            return list_of(record(Usage("int"), first.note("iterable").part(ITEM)))
        elif name in ("zip", "zip_longest", "product"):
            if name == "zip":
                for each in args:
                    each.note(ZIPPED)
            return list_of(record(*(each.note("iterable").part(ITEM) for each in args)))
        elif name in ("map", "filter", "reduce") and len(args) > 1:
            first.note("callable").lengths.append(2 if name == "reduce" else 1)
            if ast.unparse(node.args[0]) in ("int", "float"):
                args[1].part(ITEM).note("convertible").part(NUMBER).note("int")
            return list_of(args[1].note("iterable").part(ITEM))
        elif name in _ARGUMENT_CLUES:
            for usage in args:
                usage.note(_ARGUMENT_CLUES[name])
            if name == "len":
                first.note("sized")
            if name == "range":
                return list_of(Usage("int"))
            if name in ("dict", "abs"):
                return first
            return Usage("str" if name == "chr" else "int")
        return Usage()
