"""Messages that tell the user which example arguments would let the search test more code."""

from .explore.explorer import Explorer
from .infer.guessing import guess
from .model.problems import BadInput

_MAX_NAMES = 3


def needed_example(explorer: Explorer) -> str | None:
    """Name the required non-numeric parameters, as in "needs an example of `header`"."""
    plan, shape_of = explorer.breeder.plan, explorer.inputs.shape_of
    for operation in (*plan.focus[:1], plan.openers[0]):
        required = (each for each in operation.parameters if each.required and not each.is_ignored)
        names = [p.name for p in required if {*guess(shape_of(p)).kinds} - {"int", "float", "bool"}]
        if names:
            return "needs an example of " + ", ".join(f"`{name}`" for name in names[:_MAX_NAMES])
    return None


def explained(reason: str, explorer: Explorer) -> str:
    """Append "it needs an example of ..." to `reason`, if bad inputs were the cause."""
    need = isinstance(reason, BadInput) and needed_example(explorer)
    return f"{reason}; it {need}" if need else reason
