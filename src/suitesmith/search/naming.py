"""Names for tests: what the code does, and when."""

import itertools
import re
from collections.abc import Iterator, Sequence

from suitesmith.search.bodies import snake_case
from suitesmith.search.reports import Found, Report

DOCUMENTED, TYPICAL = "docstring example", "typical input"
_MAX_NAME = 88
_SIGNS = {"==": "is", "!=": "is not", "<=": "at most", ">=": "at least", "<": "below", ">": "above"}
_SIGNS |= {" = ": "is", " - ": "minus", " + ": "plus", " * ": "times", " % ": "mod", " -": "minus"}
_SIGNS |= {"''": "empty", "[]": "empty"}
_VERBS = """add append apply build calculate call check clear compare compute convert copy count
create decode delete determine dump encode ensure extract fetch filter find format generate get give
insert join list load look make merge normalize parse print raise read register remove render
replace reset resolve return run save send serialize set sign sort split store strip take test turn
update validate verify write yield""".split()  # noqa: SIM905
_CONSTANTS = {
    "True": "true",
    "False": "false",
    "None": "none",
    "[]": "no_items",
    '""': "empty_text",
}
_SHOW_LITTLE = ("returns_false", "returns_none", "returns_no_items", "returns_0", "completes")
_VAGUE = [
    f"returns_{noun}" for noun in ("text", "a_number", "the_items", "the_entries", "the_result")
]
"""Outcomes that are not worth saying in a name that has something else to say."""
_SMALL_WORDS = {"a", "an", "the", "of", "to", "on", "in", "for", "and", "or", "with", "if", "by"}
_NOUNS = {"text": r"f?['\"]", "bytes": r"b['\"]", "a_number": r"[-\d]|pytest\.approx|float\("}
_NOUNS |= {"a_verdict": "True|False", "the_items": r"[\[(]", "the_entries": r"\{|set\("}


def names_for(report: Report, cases: Sequence[Found]) -> Iterator[str]:
    """Names for the test of `cases`, the best first. They never run out."""
    stem, case = f"test_{snake_case(report.name)}", cases[0]
    method = report.name.rpartition(".")[2].strip("_")
    what = _effect(case, method) or _outcome(cases, method)
    brief = "raises" if what.startswith("raises_") else what
    whens = list(dict.fromkeys(_circumstances(cases, stem)))
    is_main = case.labels[:1] in ((DOCUMENTED,), (TYPICAL,)) or len(report.cases) == len(cases)
    is_main &= not case.steps[-1].raises
    is_shown = what not in _SHOW_LITTLE and not case.steps[-1].constructs
    told = _as_documented(report.summary, method) if is_shown else ""
    endings = [(told or what,), (what,)] * is_main
    endings += [(what,)] * (len(cases) > 1)
    candidates: list[tuple[str, ...]] = [*endings]
    for when in whens:
        fits = len("_".join((stem, what, when))) <= _MAX_NAME
        candidates.append((when,) if what in _VAGUE else (what if fits else brief, when))
    candidates += [(what,), *((brief, *pair) for pair in itertools.combinations(whens, 2))]
    candidates += [(brief, _when(label)) for each in cases for label in each.labels]
    names = ("_".join((stem, *parts)) for parts in candidates)
    yield from (name for name in names if len(name) <= _MAX_NAME)
    yield from numbered(f"{stem}_{brief}")


def _circumstances(cases: Sequence[Found], stem: str) -> Iterator[str]:
    """What the cases share that may set them apart from others, the most telling first."""
    case = cases[0]
    shared = [label for label in case.labels if all(label in each.labels for each in cases)]
    shared = [label for label in shared if label not in (DOCUMENTED, TYPICAL)]
    conditions = [label for label in shared if " = " not in label]
    yield from map(_when, conditions[:1])
    yield from (snake_case(tag) for tag in case.tags if all(tag in each.tags for each in cases))
    earlier = [snake_case(step.name) for step in case.steps[1:] if not (step.checks or step.raises)]
    if earlier := [name for name in earlier if not stem.endswith(f"_{name}")]:
        yield f"after_{'_and_'.join(dict.fromkeys(earlier[-2:]))}"
    if message := len(cases) == 1 and case.steps[-1].message:
        yield snake_case(" ".join(re.findall(r"[A-Za-z_]{2,}", message)[:5])) or "error"
    yield from map(_when, shared)
    keywords = [name for step in case.steps for name, is_keyword, _ in step.arguments if is_keyword]
    if keywords:
        yield f"with_{snake_case(' and '.join(keywords[:3]))}"


def numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}_{number}" for number in range(2, 10**6))


def _as_documented(summary: str, method: str) -> str:
    """`returns_the_postage`, from a docstring that begins "Return the postage."."""
    verb, *rest = snake_case(re.split(r"[.,;(]\s|:\s| \(", summary + " ")[0]).split("_")
    base = next((each for each in _VERBS if verb in (each, _third_person(each))), None)
    if not base or not 0 < len(rest) < 8 or rest[-1] in _SMALL_WORDS or ":`" in summary:
        return ""
    return "_".join(rest if base == method.rpartition("_")[2] else [_third_person(base), *rest])


def _third_person(verb: str) -> str:
    return re.sub(r"y$", "ie", verb) + "e" * verb.endswith("ch") + "s"


def _effect(case: Found, method: str) -> str:
    """What the case shows, unless that is only what a call returns."""
    last, steps = case.steps[-1], [s for s in case.steps if s.name == method] or case.steps
    if last.raises and last.run != "failing with":
        return (
            "exits"
            if last.raises == "SystemExit"
            else f"raises_{snake_case(last.raises.rpartition('.')[2])}"
        )
    if last.raises:
        return "lets_an_error_through"
    if changed := [argument for step in steps for argument, *_ in step.checks if argument]:
        return f"changes_{snake_case(changed[0])}_in_place"
    if any(step.warns for step in steps):
        return "warns"
    if any(step.output for step in steps):
        return "prints"
    checks = "\n".join(case.checks)
    gives = any(text != "None" for step in steps for *_, text in step.checks)
    if re.search(r"tmp_path / .*\.(read_|is_dir)", checks) and not (gives and case.steps[1:]):
        return "makes_the_folder" if ".read_" not in checks else "writes_the_file"
    if gives or any(step.checks for step in case.steps[len(steps) + 1 :]):
        return ""
    if called := re.findall(r"(\w+)\.(?:assert_(?:called|awaited)|call_)", checks):
        return f"calls_{snake_case(called[-1].removeprefix('mock_'))}"
    return "sets_the_variable" if "os.environ" in checks else ""


def _outcome(cases: Sequence[Found], method: str) -> str:
    checked = [step for step in cases[0].steps if step.checks]
    if not checked:
        return "completes"
    if (
        all(step.name != method for step in checked) and len(cases[0].steps) > 2
    ):  # Another step shows what it did.
        is_reading = not checked[-1].arguments
        return f"updates_{snake_case(checked[-1].name)}" if is_reading else "returns_the_result"
    if cases[0].steps[0].constructs and checked[0] is cases[0].steps[0]:
        return "holds_its_attributes"
    results = [[step for step in case.steps if step.checks][-1].checks[0][3] for case in cases]
    if any(view.endswith(".exit_code") for _, view, _, _ in checked[0].checks):
        return "succeeds" if set(results) == {"0"} else "exits"
    view = checked[-1].checks[0][1]
    if view not in ("{}", "list({})"):
        is_class = view == "type({})" and len(set(results)) == 1
        return f"returns_{snake_case(results[0]) if is_class else 'the_result'}"
    if len(set(results)) == 1 and results[0] in _CONSTANTS:
        return f"returns_{_CONSTANTS[results[0]]}"
    if (
        len(set(results)) == 1
        and len(checked[-1].checks) == 1
        and re.fullmatch(r'\d{1,5}|"\w{2,14}"', results[0])
    ):
        return f"returns_{snake_case(results[0])}"
    given = [text for text in results if text != "None"]
    nouns = (noun for noun, form in _NOUNS.items() if all(re.match(form, text) for text in given))
    classes = {re.split(r"[(.]", text)[0] for text in given}
    name = classes.pop() if len(classes) == 1 else ""
    is_class = bool(re.fullmatch(r"[A-Z]\w+|date|time|datetime|timedelta", name))
    return f"returns_{next(nouns, snake_case(name) if is_class else 'the_result')}"


def _when(label: str) -> str:
    if label.startswith(("with ", "without ")):
        return snake_case(label)
    is_condition = (
        bool(re.search(r"[=<>(.\[]|\b(in|is|not|fails|raises)\b", label)) or " " not in label
    )
    label = re.sub(r"isinstance\((.+?), (.+)\)", r"\1 is \2", label.replace("self.", ""))
    label = re.sub(r"^not (\S+) is ", r"\1 is not ", label)
    for sign, word in _SIGNS.items():
        label = label.replace(sign, f" {word} ")
    return ("when_" if is_condition else "for_") + snake_case(label)
