"""Real code for the corpus benchmarks, and copies of it in disguise."""

import ast
import io
from pathlib import Path

from suitesmith.corpus.sieve import Sieve
from suitesmith.corpus.sources import Wheels
from suitesmith.suites.syntax import is_docstring

ALGORITHMS = ("algorithms==1.0.1",)
OTHERS = (
    "boltons==26.2.0",
    "django==5.2.20",
    "fonttools==4.69.1",
    "ipython==9.19.1",
    "more-itertools==11.2.1",
    "mpmath==1.4.1",
    "nltk==3.10.4",
)


def pure_functions(pins):
    return list(Wheels(pins).functions(Sieve(Path(), io.BytesIO())))


def renamed(source):
    """With other names for the function, its parameters and its variables."""
    tree = ast.parse(source)
    places = [
        (node, field)
        for node in ast.walk(tree)
        for kind, field in [(ast.Name, "id"), (ast.arg, "arg"), (ast.FunctionDef, "name")]
        if isinstance(node, kind)
    ]
    bound = [
        getattr(node, field)
        for node, field in places
        if not isinstance(getattr(node, "ctx", None), ast.Load)
    ]
    names = {name: f"v{number}" for number, name in enumerate(bound)}
    for node, field in places:
        setattr(node, field, names.get(getattr(node, field), getattr(node, field)))
    return ast.unparse(tree)


def reformatted(source):
    """With other indentation, quotes and line endings, and no types in the signature."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
    return ast.unparse(tree).replace("    ", "\t").replace("\n", "\r\n\r\n")


def recommented(source):
    """With another docstring, and other comments."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and is_docstring(node.body[0]):
            node.body[0] = ast.Expr(ast.Constant("Compute the answer."))
    return ast.unparse(tree).replace(":\n", ":  # the next step\n")


def edited(source):
    """With a guard added at the start, which changes the tree itself."""
    tree = ast.parse(source)
    function = tree.body[-1]
    function.body.insert(1, ast.parse("assert ready").body[0])
    return ast.unparse(tree)
