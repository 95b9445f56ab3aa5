"""Repairing a failed case by adding what it lacked: a patch, a file, list items or a dict key."""

from typing import Any

from ...values.comparing import same
from ..infer.reading.calls import METHOD_CLUES
from ..model.cases import OPENER, SURROUNDINGS, Case, arguments_in, replaced, walk
from ..run.executor import Execution
from ..run.state import ExecutionState
from .breeding import Breeder

_MAX_LIST_LENGTH = 10


class Mender:
    def __init__(self, breeder: Breeder) -> None:
        self._breeder, self.inputs, self.rng = breeder, breeder.inputs, breeder.rng

    def mend(self, failed: Execution, state: ExecutionState, *, is_stuck: bool) -> Case | None:
        """Return the `failed` case with what it lacked, or None if the cause is unknown.

        With `is_stuck` (no case has worked yet), also try longer lists after an `IndexError`.
        """
        case, error = failed.case, state.accidental_error
        if error is not None:
            self._learn_from(error, case)
        given = case[SURROUNDINGS].arguments
        requests = [
            request for request in failed.requests if request.key or request.setting not in given
        ]
        if needed := [request for request in requests if request.urgency == "needed"]:
            return self._breeder.with_setting(case, needed[0])
        if requests and isinstance(error, OSError | LookupError | SystemExit | TypeError):
            return self._breeder.with_setting(case, self.rng.choice(requests[-3:]))
        missing = error.args if isinstance(error, KeyError) else ()
        if missing and type(missing[0]) is str:
            return self._add_key(case, missing[0])
        if isinstance(error, IndexError) and is_stuck:
            return self._enlarge(case)
        name = getattr(error, "name", "")
        if setters := [step for step in self._breeder.steps if step.name == f"set {name}"]:
            return (*case[: OPENER + 1], self.inputs.call(setters[0]), *case[OPENER + 1 :])
        return None

    def _enlarge(self, case: Case) -> Case | None:
        """Repeat the items of a list, and of its rows, up to a length that appears in the code."""
        places = [(path, v) for path, v in walk(case) if len(path) == 2 and type(v) is list and v]
        sizes = [n for n in self.inputs.numbers if type(n) is int and 2 < n <= _MAX_LIST_LENGTH]
        if not places or not sizes:
            return None
        (path, items), size = self.rng.choice(places), self.rng.choice(sizes)

        def stretched(value: Any) -> Any:
            is_list = type(value) is list and value
            return [stretched(value[at % len(value)]) for at in range(size)] if is_list else value

        depth = max(len(inner) for inner, _ in walk(items))
        mended: Case | None = replaced(case, path, stretched(items)) if depth <= 2 else None
        return mended

    def _add_key(self, case: Case, key: str) -> Case | None:
        """Add `key`, which raised a `KeyError`, to a random one of the case's dict arguments."""
        places = [
            (path, parameter, value)
            for path, parameter, value in arguments_in(case)
            if path[0] != SURROUNDINGS and type(value) is dict
        ]
        if not places or any(key == value for _, value in walk(case) if type(value) is str):
            return None  # If the case itself passed the key, this is an ordinary failed look-up.
        path, parameter, entries = self.rng.choice(places)
        value = self.inputs.new(self.inputs.shape_of(parameter).entry(key), 1)
        mended: Case = replaced(case, path, entries | {key: value})
        return mended

    def _learn_from(self, error: BaseException, case: Case) -> None:
        """If an argument lacked an attribute, record that its parameter needs that attribute."""
        name, lacking = getattr(error, "name", None), getattr(error, "obj", None)
        if not isinstance(error, AttributeError) or not name or name.startswith("__"):
            return
        if type(lacking) not in (int, float, str, list, dict, tuple) or name.startswith("_"):
            return
        for _, parameter, value in arguments_in(case):
            if type(value) is type(lacking) and same(value, lacking):
                usage, clue = parameter.usage, METHOD_CLUES.get(name, "object")
                is_known = clue in usage.clues
                usage.note(clue)
                if clue == "object":
                    is_known &= ("attribute", name) in usage.parts
                    usage.attribute(name)
                if not is_known:
                    self.inputs.forget_shapes()
