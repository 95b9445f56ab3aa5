"""Saying what the search would need in order to test the code that it has left."""

from .explore.explorer import Explorer
from .infer.guessing import guess
from .model.problems import BadInput

_MAX_NAMES = 3


def needed_example(explorer: Explorer) -> str | None:
    """Name the arguments that aren't just numbers, as in "needs an example of `header`"."""
    plan, shape_of = explorer.breeder.plan, explorer.inputs.shape_of
    for operation in (*plan.focus[:1], plan.openers[0]):
        required = (each for each in operation.parameters if each.required and not each.is_ignored)
        names = [p.name for p in required if {*guess(shape_of(p)).kinds} - {"int", "float", "bool"}]
        if names:
            return "needs an example of " + ", ".join(f"`{name}`" for name in names[:_MAX_NAMES])
    return None


def explained(reason: str, explorer: Explorer) -> str:
    """Add to `reason` the example that is needed, if the inputs were at fault."""
    need = isinstance(reason, BadInput) and needed_example(explorer)
    return f"{reason}; it {need}" if need else reason
