"""Reading from the code what its arguments look like: their kinds, keys, attributes and constants.

This is one pass over each function, in which every expression gives a `Usage`. It guesses freely,
since a wrong guess only costs a few executions.
"""

import ast

from .cases import Namespace
from .reading import Function
from .reading_calls import CallReader
from .shapes import Usage


class Usages:
    """The usage of every parameter in a module."""

    def __init__(self, tree: ast.Module, namespace: Namespace) -> None:
        self.namespace = namespace
        self.functions: dict[str, Function] = {}
        """By qualified name."""
        self.objects: dict[str, Usage] = {}
        """By class name, how the class's own methods use `self`."""
        self._parameters: dict[tuple[str, str], Usage] = {}
        self._collect(tree, "")
        for name, function in self.functions.items():
            CallReader(self, name.rpartition(".")[0]).read(name, function)

    def _collect(self, parent: ast.AST, prefix: str) -> None:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, Function):
                self.functions[prefix + node.name] = node
            elif isinstance(node, ast.ClassDef):
                self._collect(node, f"{prefix}{node.name}.")
            elif isinstance(node, ast.If | ast.Try | ast.ExceptHandler):
                self._collect(node, prefix)

    def parameter(self, function: str, name: str) -> Usage:
        return self._parameters.setdefault((function, name), Usage())
