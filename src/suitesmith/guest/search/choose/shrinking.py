"""Simpler forms of a case, the largest change first."""

from collections.abc import Iterator
from typing import Any

from ..explore.inputs import Inputs
from ..generators import kind_of
from ..model.cases import OPENER, SURROUNDINGS, Call, Case, arguments_in, replaced, walk


def fewer_steps(case: Case) -> Iterator[Case]:
    """Yield the case without all its set-up steps, then without each step or setting."""
    if len(case) > OPENER + 4:
        yield *case[: OPENER + 1], case[-1]
    for step in reversed(range(OPENER + 1, len(case))):
        yield case[:step] + case[step + 1 :]
    settings = case[SURROUNDINGS]
    yield from ((settings.without(name), *case[OPENER:]) for name in settings.arguments)


def fewer_options(case: Case) -> Iterator[Case]:
    """Yield the case without each optional argument, including those of nested constructors."""
    for path, call in walk(case[OPENER:]):
        if type(call) is not Call:
            continue
        for each, _ in call.supplied():
            if not each.required:
                yield case[SURROUNDINGS], *replaced(case[OPENER:], path, call.without(each.name))


def simpler(case: Case, constants: list[Any]) -> Iterator[Case]:
    """Yield simpler forms of the case. Values among the code's `constants` are not shrunk."""
    yield from fewer_steps(case)
    if len(case) > OPENER + 1:
        yield from _renamed(case)
    for path, value in sorted(walk(case), key=lambda place: len(place[0]))[1:]:
        yield from (replaced(case, path, new) for new in kind_of(value).shrink(value, constants))


def less_set_up(case: Case, constants: list[Any]) -> Iterator[Case]:
    """Yield the case with a smaller list or dict in its settings or in an object argument."""
    for path, value in walk(case):
        is_held = len(path) > 2 and type(case[path[0]].arguments[path[1]]) is Call
        if (path[:1] == (SURROUNDINGS,) and type(value) is dict) or (
            is_held and type(value) in (list, dict)
        ):
            forms = kind_of(value).shrink(value, constants)
            yield from (replaced(case, path, new) for new in forms)


def plainer(case: Case, typical: Case, inputs: Inputs) -> Iterator[Case]:
    """Yield the case with each odd argument replaced by `typical`'s value or by a plainer one."""
    usual = {parameter: value for _, parameter, value in arguments_in(typical)}
    for path, parameter, value in arguments_in(case):
        shape = inputs.shape_of(parameter)
        if inputs.oddness(value, shape) < 0.2:
            continue
        with inputs.everyday():
            forms = [usual.get(parameter, value), *kind_of(value).conversions(value)]
            forms += [inputs.new(shape, 0) for _ in range(4)]
            forms += [inputs.vary(value, shape, 1) for _ in range(8)]
        forms.sort(key=lambda each: inputs.oddness(each, shape))
        yield from (replaced(case, path, new) for new in forms)
    yield from simpler(case, [])


def usual_surroundings(case: Case) -> Iterator[Case]:
    """Yield the case with a setting, such as the time, changed to its standard example."""
    for path, value in walk(case[SURROUNDINGS], (SURROUNDINGS,)):
        if type(value) is Call and path[1:]:
            yield from (replaced(case, path, new) for new in kind_of(value).conversions(value))


def without_ignored(case: Case, inputs: Inputs) -> Iterator[Case]:
    """Yield the case with None for each argument that the function never reads."""
    for path, parameter, value in arguments_in(case):
        if parameter.is_ignored and value is not None and not inputs.shape_of(parameter).declared:
            yield replaced(case, path, None)


def _renamed(case: Case) -> Iterator[Case]:
    """Replace a long value with a short one in all its uses at once, so that keys still match."""
    values = [(path, value) for path, value in walk(case) if len(path) == 2 and path[0] >= OPENER]
    texts = [repr(value) for _, value in values]
    unused = [word for word in ("apple", "berry", "fig") if repr(word) not in texts]
    for text in dict.fromkeys(text for text in texts if len(text) > 8 and texts.count(text) > 1):
        for short in (*unused[:1], 100):
            changed = case
            for path in (path for path, value in values if repr(value) == text):
                changed = replaced(changed, path, short)
            yield changed
