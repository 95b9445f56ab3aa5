"""What the code did with its stand-ins, as checks."""

import re
from typing import Any

from ...protocol import SUBJECT
from ...values.comparing import same
from ...values.expectation import Expectation
from ..generators.fakes import RETURN_VALUE, SIDE_EFFECT, Member
from ..model.cases import ATOMS, SURROUNDINGS, is_keyword_argument
from .scene import Scene
from .script import CaseScript

_MOST_CALLS = 4
"""Of one method. Where there are more, the test checks only the first."""
_RECORDER = '''def record_calls(mock):
    """Copies of each call's arguments, since the code changes them afterwards."""
    calls = []

    def record(*args, **kwargs):
        calls.append(deepcopy((*args, kwargs) if kwargs else args))
        return DEFAULT

    mock.side_effect = record
    return calls
'''
_ITSELF = Expectation(SUBJECT, operator="is")


def check_stand_ins(scene: Scene) -> None:
    for member in list(scene.members):
        for name, value in member.assigned.items():
            if is_keyword_argument(name):
                scene.look(SURROUNDINGS, f"{member.path}.{name}", value)
        for name, (given, live) in member.containers.items():
            if name not in member.assigned and not same(given, live):
                scene.look(SURROUNDINGS, f"{member.path}.{name}", live)
        if member.path.endswith(("enter__", "__iter__", "__len__", "__contains__", "__next__")):
            continue
        if member.is_logging:
            continue
        fails = member.call and SIDE_EFFECT in member.call.arguments
        if member.calls and (fails or (not any(map(any, member.calls)) and _answers(member))):
            # The outcome shows that it was called, and its arguments are none or beside the point.
            scene.look(SURROUNDINGS, f"{member.path}.call_count", len(member.calls), optional=True)
        elif _has_changed_since(member, scene):
            _look_at_copies(member, scene)
        elif member.calls and not (scene.script and _write_calls(member, scene, scene.script)):
            _look_at_calls(member, scene)
        elif not member.calls and _is_method(member):
            scene.look(SURROUNDINGS, f"{member.path}.called", False, optional=True)


def _is_subject(value: Any, scene: Scene) -> bool:
    return value is scene.subject and type(value) not in ATOMS


def _answers(member: Member) -> bool:
    """Whether its result was set by the case, or put to use by the code."""
    results = (each for each in member.builder.members if each.is_used)
    is_used = any(each.path == f"{member.path}.{RETURN_VALUE}" for each in results)
    return is_used or bool(member.call and RETURN_VALUE in member.call.arguments)


def _is_method(member: Member) -> bool:
    parameters = member.call.operation.parameters if member.call else ()
    return any(parameter.name == RETURN_VALUE for parameter in parameters)


def _has_changed_since(member: Member, scene: Scene) -> bool:
    """Whether the code changed an argument after the call. A mock would show it as it is now."""
    views = scene.snapshots.views
    return any(
        sent is not live and not same(views(sent, 1, consume=False), views(live, 1, consume=False))
        for call, copied in zip(member.calls, member.copies, strict=True)
        for live, sent in zip(_values(call), _values(copied), strict=True)
    )


def _values(call: tuple[tuple[Any, ...], dict[str, Any]]) -> list[Any]:
    return [*call[0], *call[1].values()]


def _look_at_copies(member: Member, scene: Scene) -> None:
    variable = re.sub(r"\W+", "_", member.path.replace(f".{RETURN_VALUE}", "")) + "_calls"
    if script := scene.script:
        script.imports.update(("from copy import deepcopy", "from unittest.mock import DEFAULT"))
        script.helpers.add(_RECORDER)
        script.setup.append(f"{variable} = record_calls({member.path})")
    scene.look(SURROUNDINGS, variable, [(*a, k) if k else a for a, k in member.copies])


def _look_at_calls(member: Member, scene: Scene) -> None:
    calls = member.calls
    if len(calls) <= _MOST_CALLS:
        scene.look(SURROUNDINGS, f"{member.path}.call_count", len(calls))
    for at, (args, kwargs) in enumerate(calls if len(calls) <= _MOST_CALLS else calls[:1]):
        call = f"{member.path}.call_args" + (f"_list[{at}]" if len(calls) > 1 else "")
        for index, value in enumerate(args):
            if scene.script and _is_subject(value, scene):
                scene.outcome[SURROUNDINGS, f"{call}.args[{index}]", "{}"] = _ITSELF
            else:
                scene.look(SURROUNDINGS, f"{call}.args[{index}]", value)
        for name, value in kwargs.items():
            scene.look(SURROUNDINGS, f"{call}.kwargs[{name!r}]", value)


def _write_calls(member: Member, scene: Scene, script: CaseScript) -> bool:
    """Assert the calls whole, if each argument can be written."""
    found: list[Expectation] = []

    def text(value: Any) -> str:
        if _is_subject(value, scene):
            return SUBJECT
        views = scene.observer.views(value, consume=False)
        found.append(views["{}"] if list(views) == ["{}"] else Expectation("", view=""))
        return found[-1].text

    calls = [
        ", ".join([*map(text, args), *(f"{name}={text(v)}" for name, v in kwargs.items())])
        for args, kwargs in member.calls
    ]
    names = (name for _, kwargs in member.calls for name in kwargs)
    if len(calls) > _MOST_CALLS or not all(map(str.isidentifier, names)):
        return False
    if any(each.view != "{}" for each in found):
        return False
    script.imports.update(statement for each in found for statement in each.imports)
    if len(calls) == 1 and not member.spec:  # An autospec would match it against `__init__`.
        verb = "awaited" if member.is_async else "called"
        script.checks.append(f"{member.path}.assert_{verb}_once_with({calls[0]})")
    else:
        script.imports.add("from unittest.mock import call")
        listed = ", ".join(f"call({each})" for each in calls)
        script.checks.append(f"assert {member.path}.call_args_list == [{listed}]")
    return True
