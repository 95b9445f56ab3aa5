"""Cosmic Ray's mutants, made by its own operators."""

import copy
from collections.abc import Iterator

from suitesmith.errors import require_extra
from suitesmith.mutants.text import Text, common_prefix_length
from suitesmith.records.mutant import Mutant


def cosmic_ray_mutants(text: Text) -> Iterator[Mutant]:
    require_extra("cosmic-ray", "cosmic_ray")
    from cosmic_ray.ast import ast_nodes, get_ast
    from cosmic_ray.operators.provider import OperatorProvider

    provider = OperatorProvider()
    # Like Cosmic Ray, leave out the operators that do nothing without arguments.
    operators = {name: provider[name]() for name in provider if not provider[name].arguments()}
    for node in ast_nodes(get_ast(text.source)):
        for name, operator in operators.items():
            for index, ((line, column), (last_line, last_column)) in enumerate(
                operator.mutation_positions(node)
            ):
                # Operators edit in place, so give each a copy of the node that shares its parent.
                mutated = operator.mutate(
                    copy.deepcopy(node, {id(node.parent): node.parent}), index
                )
                before, after = node.get_code(), mutated.get_code() if mutated else ""
                start = text.line_start(node.start_pos[0]) + node.start_pos[1]
                start -= len(node.get_first_leaf().prefix)
                head = common_prefix_length(before, after)
                tail = common_prefix_length(before[head:][::-1], after[head:][::-1])
                category = name.partition("_")[0]
                yield Mutant(
                    id=f"{name}:{line}:{column}-{last_line}:{last_column}:{index}",
                    category=category,
                    line=line,
                    start=start + head,
                    end=start + len(before) - tail,
                    replacement=after[head : len(after) - tail],
                )
