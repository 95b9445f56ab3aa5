"""Asserting the calls that the code made to its mocks."""

from ...values.comparing import same
from ..generators.mocks import MAX_CALLS, Arguments
from ..model.cases import SURROUNDINGS, Case, is_keyword_argument
from .observing import Observer
from .script import CaseScript
from .state import ExecutionState

_COPYING = '''def copy_calls(mock):
    """Record copies of the arguments, since the code changes them after the call."""
    copies = Mock()

    def record(*args, **kwargs):
        copies(*deepcopy(args), **deepcopy(kwargs))
        return DEFAULT

    mock.side_effect = record
    return copies
'''
_COPYING_IMPORTS = (
    "from copy import deepcopy",
    "from unittest.mock import DEFAULT",
    "from unittest.mock import Mock",
)


def observe_mock_calls(case: Case, state: ExecutionState, snapshots: Observer) -> None:
    def views(calls: list[Arguments]) -> list[object]:
        return [snapshots.views(v, 1, consume=False) for call in calls for v in call.values()]

    for mock, recorder in state.recorders.items():
        count, script, is_async = len(recorder._calls), state.script, recorder._is_async
        if not count:
            if not case[-1].operation.constructs:
                state.observe(SURROUNDINGS, f"{mock}.called", False, optional=True)
            continue
        calls = recorder._calls[:count] if count <= MAX_CALLS else recorder._calls[:1]
        if not same(views(calls), views(copies := recorder._copies[: len(calls)])):
            calls = copies  # The code changed an argument after the call, so check the copies.
            if script:
                original, mock = mock, mock.removeprefix("mock_").replace(".", "_") + "_calls"
                script.imports.update(_COPYING_IMPORTS)
                script.helpers.add(_COPYING)
                script.setup.append(f"{mock} = copy_calls({original})")
                is_async = False
        verb = "await" if is_async else "call"
        if script and count <= MAX_CALLS and _write_whole(mock, verb, calls, state, script):
            continue
        state.observe(SURROUNDINGS, f"{mock}.{verb}_count", count)
        for at, arguments in enumerate(calls):
            call = f"{mock}.{verb}_args" + (f"_list[{at}]" if count > 1 else "")
            for key, value in arguments.items():
                part = "args" if type(key) is int else "kwargs"
                state.observe(SURROUNDINGS, f"{call}.{part}[{key!r}]", value)


def _write_whole(
    mock: str, verb: str, calls: list[Arguments], state: ExecutionState, script: CaseScript
) -> bool:
    """Assert all the calls in one statement, if each argument can be written."""
    texts, imports = [], set[str]()
    for arguments in calls:
        written = []
        for key, value in arguments.items():
            views = state.observer.views(value, consume=False)
            is_whole = list(views) == ["{}"] and views["{}"].view == "{}"
            if not is_whole or not (type(key) is int or is_keyword_argument(key)):
                return False
            imports.update(views["{}"].imports)
            written.append(("" if type(key) is int else f"{key}=") + views["{}"].text)
        texts.append(", ".join(written))
    if len(texts) == 1:
        script.checks.append(f"{mock}.assert_{verb}ed_once_with({texts[0]})")
    else:
        imports.add("from unittest.mock import call")
        listed = ", ".join(f"call({text})" for text in texts)
        script.checks.append(f"assert {mock}.{verb}_args_list == [{listed}]")
    script.imports |= imports
    return True
