"""Inferring which values are paths, and what the files and documents that are read contain."""

import ast
from typing import Any

from ...generators.documents import json_document, sections_document
from ...model.usage import ITEM, RESULT, Usage
from .expressions import constant_in
from .facts import ModuleFacts, package_of

_TAKE_PATHS = {"posixpath", "genericpath", "shutil", "glob", "pathlib"}
_OS_PATH_CALLS = {"listdir", "makedirs", "mkdir", "remove", "unlink", "walk", "stat", "chmod"}
_OS_PATH_CALLS |= {"rename", "rmdir", "scandir", "chdir", "access"}
_INI_LOOK_UPS = {"get": "str", "getint": "int", "getboolean": "bool", "has_option": "str"}


def read_library_call(facts: ModuleFacts, callee: Any, args: list[Usage]) -> Usage | None:
    """Give the usage of the result, if `callee` opens a file, takes a path or parses a document."""
    package, name = package_of(callee), str(getattr(callee, "__name__", ""))
    result = Usage()
    opens = name == "open" and package in ("io", "_io", "codecs")
    if opens or package in _TAKE_PATHS or (package in ("os", "posix") and name in _OS_PATH_CALLS):
        for usage in args[:1] if opens else args[:2]:
            usage.note("str").names.append("path")
        if opens:
            entered = result.attribute("__enter__").part(RESULT)
            facts.file_text.part(("split", "\n")).flows += [result, entered]
    elif package in ("json", "yaml", "tomllib", "tomli", "toml") and "load" in name:
        document = json_document(result)
        if "toml" in package:
            document = sections_document(result.declare("dict"), toml=True)
        facts.file_text.add_makers([document])
        if args:
            is_stream = name == "load" and package != "yaml"
            text = args[0].note("object").attribute("read").part(RESULT) if is_stream else args[0]
            text.note("str").add_makers([document])
    elif package == "configparser" and name.endswith("ConfigParser"):
        facts.sections.flows.append(result)
        facts.file_text.add_makers([sections_document(facts.sections, toml=False)] * 3)
    else:
        return None
    return result


def read_file_method(facts: ModuleFacts, owner: Usage, name: str, node: ast.Call) -> None:
    if name in ("read", "read_text", "readline"):
        facts.file_text.flows.append(owner.attribute(name).part(RESULT))
    elif name == "readlines":
        lines = owner.attribute(name).part(RESULT)
        facts.file_text.part(("split", "\n")).part(ITEM).flows.append(lines.part(ITEM))
    elif name in ("parse_args", "parse_known_args"):
        facts.command_line.flows.append(owner.attribute(name).part(RESULT))
    words = [word for word in map(constant_in, node.args[:2]) if type(word) is str]
    if (name in _INI_LOOK_UPS and len(words) == 2) or (name == "has_section" and words):
        section = facts.sections.part(("field", words[0]))
        section.declared[:] = ["dict"]
        for option in words[1:]:
            section.part(("field", option)).declared[:] = [_INI_LOOK_UPS[name]]
