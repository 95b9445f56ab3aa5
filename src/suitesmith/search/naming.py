"""Naming tests by what the code does and when, as in `test_parse_raises_when_text_is_empty`."""

import itertools
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from suitesmith.guest.search.choose.labels import DOCUMENTED, TYPICAL
from suitesmith.guest.search.generators.wording import KNOWN
from suitesmith.guest.search.model.cases import INSIDE
from suitesmith.search.bodies import snake_case
from suitesmith.search.reports import FoundCase, Report, Step

_MAX_NAME = 88
_SYMBOL_WORDS = {"==": "is", "!=": "is not", "<=": "at most", ">=": "at least"}
_SYMBOL_WORDS |= {"<": "below", ">": "above", " - ": "minus", " + ": "plus", " * ": "times"}
_SYMBOL_WORDS |= {" % ": "mod", " -": "minus", "''": "empty", "[]": "empty"}
_CONSTANTS = {
    "True": "true",
    "False": "false",
    "None": "none",
    "[]": "no_items",
    '""': "empty_text",
}
_LITERALS = {"[": "a list", "{": "a dict or set", "b": "bytes"}
_BUILTIN_RESULTS = {"iter": "the items", "reversed": "the items", "len": "the length"}
_SETS_ATTRIBUTES = "sets_its_attributes"
_SMALL_WORDS = {"a", "an", "the", "of", "to", "on", "in", "for", "and", "or", "with", "if", "by"}
_METHOD_CALL = re.compile(r"\.\w+\(")
"""Matches a method call in a label. It makes a poor name, so the error's message is used."""
_FITS_IN_A_NAME = re.compile(r"([\w .,=<>!()*+%-]|\[\]|'[\w -]*'){1,44}")
"""Matches a label that still makes sense in snake case, as `n <= 0` does and `s[1:]` doesn't."""


def names_for(report: Report, cases: Sequence[FoundCase]) -> Iterator[str]:
    """Yield candidate names for the test of `cases`, the best first. They never run out."""
    case, method = cases[0], report.name.rpartition(".")[2].strip("_")
    stem = f"test_{snake_case(report.name)}"
    if len(case.steps) > 1 and case.steps[0].constructs and case.steps[0].name == report.name:
        method = case.steps[-1].name  # Name the inherited method or attribute that is tested.
        stem += f"_{snake_case(method)}"
        report = replace(report, cases=tuple(c for c in report.cases if c.steps[-1].name == method))
    raises = bool(case.steps[-1].raises)
    what = _effect(case, method) or _outcome(cases, method)
    others = [each for each in report.cases if each not in cases]
    circumstances = list(dict.fromkeys(filter(None, _circumstances(cases, others, method))))
    is_main = not raises and (case.labels[:1] in ((DOCUMENTED,), (TYPICAL,)) or not others)
    brief = "raises" if what.startswith("raises_") else what
    candidates: list[tuple[str, ...]] = [(what,)] if is_main else []
    what = "" if what == _SETS_ATTRIBUTES else what
    if what.startswith("returns_") and all(_outcome([each], method) != what for each in others):
        candidates.append((what,))
    for when in circumstances:
        fits = len("_".join((stem, what, when))) <= _MAX_NAME
        candidates.append((what if fits or not raises else brief, when))
    if what or not any(DOCUMENTED in each.labels or TYPICAL in each.labels for each in others):
        candidates.append((what,))  # Reserve the name with no suffix for the main test.
    candidates += [(brief, when) for when in _values(cases, others, method)]
    if not what and (word := _returned_word(cases)):
        candidates.append((f"returns_{word}",))
    if brief:
        candidates.append((brief,))
    candidates += [(brief, *pair) for pair in itertools.combinations(circumstances, 2)]
    names = ("_".join(filter(None, (stem, *parts))) for parts in candidates)
    yield from (name for name in names if len(name) <= _MAX_NAME)
    yield from numbered("_".join(filter(None, (stem, brief, "on_other_input"))))


def _circumstances(
    cases: Sequence[FoundCase], others: Sequence[FoundCase], method: str
) -> Iterator[str]:
    """Yield name suffixes that tell `cases` from `others`, like `when_n_is_0`, best first."""
    case = cases[0]
    shared = [label for label in case.labels if all(label in each.labels for each in cases)]
    specific = [label for label in shared if label not in (DOCUMENTED, TYPICAL)]
    conditions = [*map(_when, specific)]
    options = _options(cases)
    is_own = all(_options([each]) != options for each in others)
    if case.steps[-1].raises:
        if specific and not _METHOD_CALL.search(specific[0]):
            yield conditions[0]
        if len({each.steps[-1].message for each in cases}) == 1:
            yield _message_words(case.steps[-1])
    elif is_own:
        yield options
    yield from conditions[:1]
    yield from map(snake_case, _shared_tags(cases, others))
    yield options
    if not any(s.arguments for s in case.steps) and any(o.steps[-1].arguments for o in others):
        yield "with_no_arguments"
    last = max((at for at, step in enumerate(case.steps) if step.name == method), default=0)
    if 0 < last < len(case.steps) - 1 and any(step.checks for step in case.steps[: last + 1]):
        yield f"then_{snake_case(case.steps[-1].name)}"
    if earlier := [snake_case(step.name) for step in case.steps[1:last]]:
        is_repeat = set(earlier) == {snake_case(method)}
        yield "called_again" if is_repeat else f"after_{'_and_'.join(dict.fromkeys(earlier[-2:]))}"
    yield from conditions


def _shared_tags(cases: Sequence[FoundCase], others: Sequence[FoundCase]) -> Iterator[str]:
    """Yield the tags of all `cases`. Skip `without X` unless one of `others` sets `X`."""
    rival_tags = {tag for each in others for tag in each.tags}
    for tag in (tag for tag in cases[0].tags if all(tag in each.tags for each in cases)):
        variable = re.fullmatch(r"without (\w+)", tag)
        if not variable or f"with {variable[1]} set" in rival_tags:
            yield tag


def _options(cases: Sequence[FoundCase]) -> str:
    """Name the optional arguments that the cases pass, as in `with_limit_without_colour`."""
    given: dict[str, set[str]] = {}
    for step in (step for case in cases for step in case.steps):
        for name, _, text in step.arguments:
            if name in step.options and all(_passes(case, name) for case in cases):
                given.setdefault(snake_case(name), set()).add(text)
    off = [name for name, texts in given.items() if texts <= {"False", "None"}]
    on = [name for name in given if name not in off]
    if len(given) > 3:
        return "with_many_options"
    if len(on) == 1 and re.fullmatch(r"['\"][a-z]{2,12}['\"]", text := " ".join(given[on[0]])):
        on = [f"{on[0]}_{text[1:-1]}"] if text[1:-1] not in KNOWN else on
    parts = (
        f"{word}_{'_and_'.join(names)}" for word, names in (("with", on), ("without", off)) if names
    )
    return "_".join(parts)


def _passes(case: FoundCase, option: str) -> bool:
    return any(option in step.options for step in case.steps)


def _values(cases: Sequence[FoundCase], others: Sequence[FoundCase], method: str) -> Iterator[str]:
    """Describe the argument values that all `cases` share and the first of `others` lacks."""
    usual = set(_described(others[0], method)) if others else set()
    described = [list(_described(case, method)) for case in cases]
    shared = (text for text in described[0] if all(text in each for each in described))
    return (text for text in shared if text and text not in usual)


def _described(case: FoundCase, method: str) -> Iterator[str]:
    """Yield descriptions of each argument, such as `when_n_is_0` or `when_data_is_a_list`.

    The arguments of the call under test come first.
    """
    for step in sorted(case.steps, key=lambda step: step.name != method):
        for name, _, text in step.arguments:
            if (
                len(text) < 16
                and re.sub(r"^b?['\"]|['\"]$", "", text) not in KNOWN
                and "(" not in text
            ):
                yield _when(f"{name} == {text}")
            kind = re.match(r"\w+(?=\()|\[|\{|b(?=['\"])", text)
            if kind and snake_case(kind[0]) != snake_case(name):
                yield f"when_{snake_case(name)}_is_{snake_case(_LITERALS.get(kind[0], kind[0]))}"
            if keywords := re.findall(r"[( ](\w+)=", text)[:3]:
                yield f"when_{snake_case(name)}_has_{snake_case(' and '.join(keywords))}"


def _message_words(step: Step) -> str:
    """Take the first words of an error message for a test's name, without argument values."""
    given = snake_case(" ".join(text for *_, text in step.arguments)).split("_")
    start = re.split(r"[:.,] ", step.message or "")[0]
    words = snake_case(" ".join(re.findall(r"[A-Za-z_]{2,}", start))).split("_")
    words = [word for word in words if word not in ("the", "an", *given)][:6]
    loose = "|".join((*_SMALL_WORDS, "is", "are", "be", "must", "but", "could"))
    return re.sub(rf"^(({loose})_)+|(_({loose}|not))+$", "", "_".join(words))


def numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}_{number}" for number in range(2, 10**6))


def _effect(case: FoundCase, method: str) -> str:
    """Name the case's exception or side effect, such as `prints`; empty if it has neither."""
    last, steps = case.steps[-1], [s for s in case.steps if s.name == method] or case.steps
    if last.raises and last.run != "failing with":
        if last.raises == "SystemExit":
            return "exits"
        return f"raises_{snake_case(last.raises.rpartition('.')[2])}"
    if last.raises:
        return "lets_an_error_through"
    if changed := [argument for step in steps for argument, *_ in step.checks if argument]:
        how = "within_the_block" if changed[0].endswith(INSIDE) else "in_place"
        return f"changes_{snake_case(changed[0].removesuffix(INSIDE))}_{how}"
    has_value = any(text != "None" for step in steps for *_, text in step.checks)
    if any(step.warns for step in steps) and not has_value:
        return "warns"
    if any(step.output for step in steps):
        return "prints"
    checks = "\n".join(case.checks)
    checks_files = re.search(r"tmp_path / .*\.(read_|is_dir)", checks)
    if checks_files and not (has_value and len(case.steps) > 1):
        return "makes_the_folder" if ".read_" not in checks else "writes_the_file"
    if has_value or any(step.checks for step in case.steps[len(steps) + 1 :]):
        return ""
    return "sets_the_variable" if "os.environ" in checks else ""


def _outcome(cases: Sequence[FoundCase], method: str) -> str:
    """Name a result that all `cases` share, such as `returns_none`; empty if there is none."""
    steps = cases[0].steps
    checked = [at for at, step in enumerate(steps) if step.checks]
    if not checked:
        return "" if cases[0].checks else "completes"
    own = [at for at in checked if steps[at].name.rpartition(".")[2] == method]
    last = steps[(own or checked)[-1]]
    if not own and len(steps) > 2:  # The method's effect is checked through another call.
        if last.arguments:
            return ""
        return f"updates_{snake_case(_BUILTIN_RESULTS.get(last.name, last.name))}"
    if last.constructs:
        return _SETS_ATTRIBUTES
    results = {case.steps[at].checks[0][3] for case in cases for at in own or checked[-1:]}
    if any(view.endswith(".exit_code") for _, view, _, _ in last.checks):
        return "succeeds" if results == {"0"} else "exits"
    view, result = last.checks[0][1], results.pop()
    if results or view not in ("{}", "list({})", "type({})"):
        return ""
    if view == "type({})":
        return "" if result == steps[0].name else f"returns_{snake_case(result)}"
    return f"returns_{_CONSTANTS[result]}" if result in _CONSTANTS else ""


def _returned_word(cases: Sequence[FoundCase]) -> str:
    """Find the one word or whole number that each case expects, such as `error` or `0`."""
    checks = {check for case in cases for check in case.steps[-1].checks}
    if len(checks) != 1:
        return ""
    [(argument, view, _, text)] = checks
    is_word = argument is None and view == "{}" and re.fullmatch(r'"[A-Za-z_]{2,16}"|\d+', text)
    return snake_case(text) if is_word else ""


def _when(label: str) -> str:
    """Turn a label like `n <= 0` into `when_n_at_most_0`; "" if it can't go in a name."""
    if not _FITS_IN_A_NAME.fullmatch(label):
        return ""
    if label.startswith(("with ", "without ")):
        return snake_case(label)
    is_condition = bool(re.search(r"[=<>(.\[]|\b(in|is|not)\b", label)) or " " not in label
    label = re.sub(r"isinstance\((.+?), (.+)\)", r"\1 is \2", label)
    label = re.sub(r"^not (\S+) is ", r"\1 is not ", label)
    label = re.sub(r"^not (\S+?)\.?is_", r"\1 is not ", label)
    label = re.sub(r"\b(bool|float|int|str)\(", "(", label)
    for sign, word in _SYMBOL_WORDS.items():
        label = label.replace(sign, f" {word} ")
    return ("when_" if is_condition else "for_") + snake_case(label)
