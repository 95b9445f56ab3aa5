"""Operators that `coupling.py` tries and the `default` catalogue does not have."""

import ast
import itertools

from suitesmith.mutants.edits import Edit, changed


def clause(node):
    if isinstance(node, ast.BoolOp):
        for index in range(len(node.values)):
            rest = node.values[:index] + node.values[index + 1 :]
            new = changed(node, values=rest) if rest[1:] else rest[0]
            yield Edit("clause", f"drop{index}", node, new)


def minus_one(node):
    if isinstance(node, ast.Constant) and type(node.value) is int:
        number = ast.parse(f"({node.value - 1})", mode="eval").body
        yield Edit("minus one", "", node, number)


def relation(node):
    """`<=` to `==`, `<` to `!=`, and `==` to `<=` and `>=`."""
    others = {
        **dict.fromkeys((ast.LtE, ast.GtE), (ast.Eq,)),
        **dict.fromkeys((ast.Lt, ast.Gt), (ast.NotEq,)),
        ast.Eq: (ast.LtE, ast.GtE),
        ast.NotEq: (ast.Lt, ast.Gt),
    }
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        for other in others.get(type(node.ops[0]), ()):
            yield Edit("relation", other.__name__, node, changed(node, ops=[other()]))


def term(node):
    if isinstance(node, ast.BinOp):
        yield Edit("term", "left", node, node.left)
        yield Edit("term", "right", node, node.right)


def ends(node):
    """A loop that misses its first or its last item."""
    if isinstance(node, ast.For | ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp):
        for loop in getattr(node, "generators", [node]):
            for cut in ("1:", ":-1"):
                new = ast.parse(f"[*({ast.unparse(loop.iter)})][{cut}]", mode="eval").body
                yield Edit("ends", cut, loop.iter, new)


def conversion(node):
    """Forget a conversion such as `int` or `str`."""
    match node:
        case ast.Call(ast.Name("tuple" | "int" | "float" | "str"), [a]):
            if not isinstance(a, ast.Starred):
                yield Edit("conversion", "", node, a)


def swap(node):
    """Swap two neighbouring arguments, or the items of a pair."""
    field = {ast.Call: "args", ast.Tuple: "elts"}.get(type(node))
    items = getattr(node, field) if field else []
    for at, (first, second) in enumerate(itertools.pairwise(items)):
        swapped = [*items[:at], second, first, *items[at + 2 :]]
        yield Edit("swap", str(at), node, changed(node, **{field: swapped}))


def variable(node):
    """Read the variable that was read just before, in place of the right one."""
    if isinstance(node, ast.FunctionDef):
        names = [n for n in ast.walk(node) if isinstance(n, ast.Name)]
        local = {n.id for n in names if isinstance(n.ctx, ast.Store)}
        local |= {argument.arg for argument in node.args.args}
        reads = [n for n in names if n.id in local and isinstance(n.ctx, ast.Load)]
        reads.sort(key=lambda n: (n.lineno, n.col_offset))
        for before, name in itertools.pairwise(reads):
            if before.id != name.id:
                yield Edit("variable", "", name, changed(name, id=before.id))


def lone_argument(node):
    match node:
        case ast.Call(_, [argument]) if not isinstance(
            argument, ast.Starred | ast.Constant | ast.GeneratorExp
        ):
            yield Edit("lone argument", "", argument, ast.Constant(None))


CANDIDATES = (
    *(clause, minus_one, relation, term, ends),
    *(conversion, swap, variable, lone_argument),
)
