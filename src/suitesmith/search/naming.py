"""Names for tests: what the code does, and when."""

import re
from collections.abc import Iterator, Sequence

from suitesmith.search.bodies import snake_case
from suitesmith.search.reports import Found, Report

DOCUMENTED, TYPICAL = "docstring example", "typical input"
_MAX_NAME = 80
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
_NOUNS = {"text": r"f?['\"]", "bytes": r"b['\"]", "a_number": r"[-\d]|pytest\.approx|float\("}
_NOUNS |= {"a_verdict": "True|False", "the_items": r"[\[(]", "the_entries": r"\{|set\("}


def names_for(report: Report, cases: Sequence[Found]) -> Iterator[str]:
    """Names for the test of `cases`, the best first. They never run out."""
    stem, case = f"test_{snake_case(report.name)}", cases[0]
    what = _effect(case) or _outcome(cases, report.name.rpartition(".")[2].strip("_"))
    is_main = case.labels[:1] in ((DOCUMENTED,), (TYPICAL,)) or len(report.cases) == len(cases)
    if is_main and not case.steps[-1].raises and (told := _as_documented(report.summary)):
        yield _joined(stem, told)
    keywords = [name for step in case.steps for name, is_keyword, _ in step.arguments if is_keyword]
    earlier = [snake_case(step.name) for step in case.steps[1:] if not (step.checks or step.raises)]
    earlier = [name for name in earlier if not stem.endswith(f"_{name}")]
    shared = [label for label in case.labels if all(label in each.labels for each in cases)]
    whens = [_when(label) for label in shared if label not in (DOCUMENTED, TYPICAL)]
    conditions = sum(" = " not in label for label in shared if label not in (DOCUMENTED, TYPICAL))
    at = min(conditions, 1)
    whens[at:at] = [snake_case(tag) for tag in case.tags if all(tag in each.tags for each in cases)]
    whens[at + 1 : at + 1] = [f"after_{'_and_'.join(dict.fromkeys(earlier[-2:]))}"] * bool(earlier)
    whens += [f"with_{snake_case(' and '.join(keywords[:3]))}"] * bool(keywords)
    if is_main and not case.steps[-1].raises:
        yield _joined(stem, what)
    yield from (_joined(stem, what, when) for when in whens)
    yield _joined(stem, what)
    yield from (
        _joined(stem, what, first, second)
        for first in whens
        for second in whens[1:]
        if first != second
    )
    yield from (_joined(stem, what, _when(label)) for each in cases for label in each.labels)
    yield from numbered(_joined(stem, what, *whens[:1]))


def numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}_{number}" for number in range(2, 10**6))


def _joined(*parts: str) -> str:
    name = "_".join(filter(None, parts))
    return name if len(name) <= _MAX_NAME else name[:_MAX_NAME].rpartition("_")[0]


def _as_documented(summary: str) -> str:
    """`returns_the_postage`, from a docstring that begins "Return the postage."."""
    verb, *rest = snake_case(re.split(r"[.,;(]\s|:\s| \(", summary + " ")[0]).split("_")
    base = next((each for each in _VERBS if verb in (each, _third_person(each))), None)
    return "_".join([_third_person(base), *rest]) if base and 0 < len(rest) < 8 else ""


def _third_person(verb: str) -> str:
    return re.sub(r"y$", "ie", verb) + "e" * verb.endswith("ch") + "s"


def _effect(case: Found) -> str:
    """What the case shows, unless that is only what a call returns."""
    last, steps = case.steps[-1], case.steps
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
    if re.search(r"tmp_path / .*\.(read_|is_dir)", checks):
        return "makes_the_folder" if ".read_" not in checks else "writes_the_file"
    if any(text not in ("None",) for step in steps for *_, text in step.checks):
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
        return f"affects_{snake_case(checked[-1].name)}"
    if (
        len(cases[0].steps) == 1
        and cases[0].steps[0].name[0].isupper()
        and "." not in checked[0].name
    ):
        return "is_built"
    results = [[step for step in case.steps if step.checks][-1].checks[0][3] for case in cases]
    if any(view.endswith(".exit_code") for _, view, _, _ in checked[0].checks):
        return "succeeds" if set(results) == {"0"} else "exits"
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
    is_class = len(classes) == 1 and re.fullmatch(r"[A-Z]\w+", name := classes.pop())
    return f"returns_{next(nouns, snake_case(name) if is_class else 'the_result')}"


def _when(label: str) -> str:
    if label.startswith("with "):
        return snake_case(label)
    is_condition = (
        bool(re.search(r"[=<>(.\[]|\b(in|is|not|fails|raises)\b", label)) or " " not in label
    )
    label = re.sub(r"isinstance\((.+?), (.+)\)", r"\1 is \2", label.replace("self.", ""))
    label = re.sub(r"^not (\S+) is ", r"\1 is not ", label)
    for sign, word in _SIGNS.items():
        label = label.replace(sign, f" {word} ")
    return ("when_" if is_condition else "for_") + snake_case(label)
