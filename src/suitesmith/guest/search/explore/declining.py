"""The cases that nobody would keep. Such a test is worse than a gap: it turns a gate green."""

import inspect
import logging
from typing import Any

from ..generators.fakes import RETURN_VALUE, Member
from ..generators.stand_ins import NAMESPACE, stand_in_of
from ..idioms import ORM_READS, ORMS, QUERY_STEPS, SQL
from ..infer.guessing import guess
from ..infer.reading.facts import code_behind, package_of
from ..model.cases import OPENER, Call, Case, kind_name, walk
from ..model.problems import BadInput
from ..run.scene import RAISES, RUN, Scene
from .inputs import Inputs


def why_declined(case: Case, scene: Scene, inputs: Inputs) -> str | None:
    """`scene` is that of an execution of `case`."""
    steps = range(OPENER, len(case))
    if any(map(_stands_for_a_database, scene.members)):
        return BadInput("every case that was found mocks a query")
    if scene.injected and any(m.is_logging and m.call and m.calls for m in scene.members):
        return BadInput("every case that was found makes a logger fail")
    if any(_is_made_up_value(m, scene) or _is_used_as_a_container(m) for m in scene.members):
        return BadInput("every case that was found has a mock in place of a value")
    if NotImplementedError.__name__ in (scene.outcome.get((at, RAISES, "")) for at in steps):
        return BadInput("every case that was found ends in a method that is not implemented")
    if _only_passes_a_failure_on(case, scene):
        return BadInput("every case that was found only shows that a mock can fail")
    if any(map(_passes_no_items, case[OPENER:])):
        return BadInput("every case that was found passes nothing for `*args`")
    for path, value in walk(case[OPENER:]):
        if stand_in_of(value) and any(name.startswith("_") for name in value.arguments):
            return BadInput("every case that was found fakes an object's insides")
        if _is_empty_imitation(value) or _imitates_a_value(value):
            return BadInput("every case that was found has a mock in place of a value")
        if _is_hollow(value):
            return BadInput("every case that was found has a nest of empty lists")
        if type(value) is Call and (
            _has_unlikely_type(value, inputs) or (path[1:] and _has_blind_option(value, inputs))
        ):
            return BadInput("every case that was found has an argument of an unlikely type")
    return None


def _stands_for_a_database(member: Member) -> bool:
    """Whether it runs SQL, is a step in a chain of queries, or is how an ORM reads."""
    root, *steps = member.path.split(".")
    firsts = (arguments[0] for arguments, _ in member.calls if arguments)
    if "execute" in member.path and any(type(text) is str and SQL.match(text) for text in firsts):
        return True
    specs = (each.spec for each in member.builder.members if each.path == root and each.spec)
    reads = member.calls and steps and steps[-1] in (*QUERY_STEPS, *ORM_READS)
    is_read = reads and any(package_of(spec) in ORMS for spec in specs)
    return bool(is_read) or not QUERY_STEPS.isdisjoint(steps[:-2])


def _is_made_up_value(member: Member, scene: Scene) -> bool:
    """Whether a test would expect a mock that nobody set, other than what one call returned."""
    is_one_result = member.path.endswith(RETURN_VALUE) and member.path.count(RETURN_VALUE) == 1
    if member.call or is_one_result or not member.is_used:
        return False
    return any(
        type(seen) is tuple and seen == ("fake", member.path) for seen in scene.outcome.values()
    )


def _is_used_as_a_container(member: Member) -> bool:
    return bool(member.calls) and member.path.endswith(("__getitem__", "__setitem__"))


def _only_passes_a_failure_on(case: Case, scene: Scene) -> bool:
    """Whether all that it checks is the exception that it told a mock to raise."""
    if not scene.injected or case[-1].operation.block:
        return False
    marks = {key[1] for key in scene.outcome if key not in scene.optional} - {RUN}
    raised = scene.outcome.get((len(case) - 1, RAISES, ""))
    return marks == {RAISES} and raised == type(scene.injected).__name__


def _passes_no_items(call: Call) -> bool:
    """As `remove()` does, where the method is `remove(*names)`."""
    parameters = call.operation.parameters
    takes_only_items = [each.passing for each in parameters] == ["*"]
    return takes_only_items and not call.operation.constructs and not any(call.arguments.values())


def _is_empty_imitation(value: Any) -> bool:
    """As a mock or a `SimpleNamespace` with `children = []` is: it imitates data, and has none."""
    if not (stand_in_of(value) or (type(value) is Call and value.operation.name == NAMESPACE)):
        return False
    return any(item in ([], ()) for name, item in value.arguments.items() if name != RETURN_VALUE)


def _imitates_a_value(value: Any) -> bool:
    """Whether it sets up a mock of a class that has no need of one.

    That is a class whose constructor takes all that the mock is given, or a library's class that
    is neither an interface nor a connection to the outside.
    """
    if not (stand_in := stand_in_of(value)) or not stand_in.spec or not value.arguments:
        return False
    kind = stand_in.spec.kind
    is_interface = inspect.isabstract(kind) or getattr(kind, "_is_protocol", False)
    if not (stand_in.spec.is_projects or is_interface or hasattr(kind, "close")):
        return not issubclass(kind, logging.Logger)
    constructor = code_behind(kind)
    fields = inspect.getargs(constructor.__code__).args if constructor else []
    return all(name in fields and not stand_in_of(v) for name, v in value.arguments.items())


def _is_hollow(value: Any) -> bool:
    """As `[[]]` and `[[], {}]` are."""
    if type(value) is not list or not value:
        return False
    return all(item in ([], {}) or _is_hollow(item) for item in value)


def _has_blind_option(call: Call, inputs: Inputs) -> bool:
    """As `Environment(devnull=7)` has: an argument's own option, of whose type nothing is known."""
    if not call.operation.constructs:
        return False
    shapes = (inputs.shape_of(p) for p in call.operation.options if p.name in call.arguments)
    return any(
        not (shape.known - {"none"} or {*shape.signs} - {"truth"} or shape.all("parts"))
        for shape in shapes
    )


def _has_unlikely_type(call: Call, inputs: Inputs) -> bool:
    given = (each for each in call.operation.parameters if each.name in call.arguments)
    return any(
        guess(inputs.shape_of(each)).surprise(kind_name(call.arguments[each.name])) > 1
        for each in given
        if not each.is_ignored
    )
