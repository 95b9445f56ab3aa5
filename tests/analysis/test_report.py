import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from suitesmith.analysis.listing import edit, marked_source, side_by_side
from suitesmith.analysis.report import Curve, write_report
from suitesmith.analysis.report.sections import headline
from suitesmith.analysis.results import ArmAttempt, Results
from suitesmith.mutants import mutate
from suitesmith.records.funnel import Funnel
from suitesmith.records.measures import Measures
from suitesmith.records.mutant import Mutant

MARKUP = """</script></div><b id=injected>"'$^$<script>document.title = "ran"</script>{{ 7 * 7 }}"""
KILLS = {"zero": [1, None, 2] * 10, "tuned": [3, 4, 2] * 10}


@pytest.fixture(scope="module")
def report(make_results, stats_of, tmp_path_factory):
    """A report in which every text from outside holds markup."""
    kills = KILLS | {MARKUP: [0] * 30}
    reply = f"```python\nfrom solution import cap\n# {MARKUP}\n```"
    source = make_results({"zero": [0]}).subjects[0].task.source + f"# {MARKUP}\n"
    results = make_results(kills, reply=reply, suite=f"# {MARKUP}", source=source, name=MARKUP)
    path = tmp_path_factory.mktemp("report") / "index.html"
    write_report(
        results,
        stats_of(results),
        path,
        funnels={MARKUP: Funnel(10, 6, {MARKUP: 4})},
        curves={MARKUP: Curve({1: 2.0, 2: 1.5}, {1: 0.2, 2: 0.3}, 2, 0.25)},
        provenance={"Model": MARKUP},
    )
    return path.as_uri()


def test_the_page_answers_its_questions_in_order(page, report):
    page.goto(report)

    expect(page.locator("h1")).to_have_text("tuned has the best grounded score (repair): 0.750.")
    assert [s.get_attribute("id") for s in page.locator("main section").all()] == [
        *("best", "score", "failures", "writing", "kills", "funnel", "training", "functions")
    ]
    expect(page.locator(".forest li").first).to_contain_text("better tuned is 0.500 above zero")
    assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 9


def test_markup_stays_text(page, report):
    page.goto(report)
    page.locator("#functions tbody button").first.click()

    expect(page.locator("dialog .source").first).to_contain_text(MARKUP)
    expect(page.locator("dialog .sides .code").nth(0)).to_contain_text(MARKUP)
    expect(page.locator("dialog .sides .code").nth(1)).to_contain_text(MARKUP)
    expect(page.locator("header")).to_contain_text(MARKUP)
    assert page.locator("#injected").count() == 0
    assert page.locator("script").count() == 1
    assert page.title() == "suitesmith report"


def test_a_function_opens_with_the_survivors_of_each_arm(page, report):
    page.goto(report)
    page.locator("#functions tbody tr").first.locator("td").nth(1).click()
    shown = page.locator("dialog section:visible")

    expect(shown.locator("mark")).to_have_text(["x + 1"])
    expect(shown.locator(".source p")).to_have_text(["arith x + 1 → x - 1"])
    page.locator("dialog label").first.click()
    expect(shown.locator("mark")).to_have_text(["9", "9", "x + 1"])
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()


def test_functions_are_paged_sorted_and_filtered(page, report):
    page.goto(report)
    rows = page.locator("#functions tbody tr")

    expect(rows).to_have_count(25)
    page.locator("#more").click()
    expect(rows).to_have_count(30)
    page.locator("#functions thead button").first.click()
    expect(rows.first.locator("td").first).to_have_text("0.000")
    page.locator("#functions thead button").first.click()
    expect(rows.first.locator("td").first).to_have_text("0.500")
    page.get_by_role("searchbox").fill("LIB 0029")
    expect(rows).to_have_count(1)


@pytest.mark.parametrize("width", [360, 800, 1400])
def test_nothing_spills_sideways(page, report, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(report)
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    page.locator("#functions tbody td").first.click()
    expect(page.locator("dialog")).to_be_visible()
    assert page.locator("dialog").evaluate("box => box.scrollWidth <= box.clientWidth")


def test_a_run_without_grades_or_training_leaves_those_out(page, make_results, stats_of, tmp_path):
    [subject] = make_results({"zero": [1]}).subjects
    attempt = ArmAttempt(
        reply=subject.attempts["zero"].reply, measures=Measures("a", {"parses": True})
    )
    results = Results([msgspec.structs.replace(subject, attempts={"zero": attempt})])
    write_report(results, stats_of(results, metric="parses"), tmp_path / "index.html")

    page.goto((tmp_path / "index.html").as_uri())
    page.locator("#functions tbody button").click()

    expect(page.locator("nav a")).to_have_text(["Best arm", "Writing", "Functions"])
    expect(page.locator("dialog")).to_contain_text("assert cap(1) == 2")


@pytest.mark.slow
def test_3000_functions_put_no_more_in_the_page_than_30(page, make_results, stats_of, tmp_path):
    sizes = []
    for repeats in (1, 100):
        results = make_results({arm: kills * repeats for arm, kills in KILLS.items()})
        write_report(results, stats_of(results), tmp_path / "index.html")
        page.goto((tmp_path / "index.html").as_uri())
        sizes.append(page.locator("*").count())

    assert sizes[0] == sizes[1]
    page.get_by_role("searchbox").fill("cap2999")
    page.locator("#functions tbody button").click()
    expect(page.locator("dialog")).to_contain_text("lib::cap2999")


def test_the_headline_claims_only_what_was_tested(make_results, stats_of):
    kills = KILLS | {"close": [4, 2, 2] * 10, "untested": [0] * 30}
    stats = stats_of(make_results(kills), contrasts=("tuned - zero", "close - tuned"))

    assert headline(stats)[1] == (
        "Its lead over `zero` is real. Its lead over `close` could be chance. "
        "No test against `untested` was declared."
    )
    tied = stats_of(make_results({"zero": [1, 2], "tuned": [2, 1]}))
    assert headline(tied)[0].startswith("`zero` and `tuned` tie")


@given(st.text("ab é\n\r\f", min_size=1), st.data())
def test_marking_keeps_every_line_and_lists_every_mutant(source, data):
    start = data.draw(st.integers(0, len(source)))
    mutant = Mutant("m", "return", 1, start, data.draw(st.integers(start, len(source))), "None")

    lines = marked_source(source, [mutant, mutant])

    plain = source.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
    assert "\n".join("".join(text for text, _ in line.pieces) for line in lines) == plain
    assert sum(len(line.edits) for line in lines) == 2


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ('assert f("x")==1  # why', "assert f('x') == 1", False),
        ("assert f() == 1", "assert f() == 2", True),
        ("assert f() == 1", "assert f() == '1'", True),
        ("assert f() == 'a b'", "assert f() == 'ab'", True),
        ("assert f() == 'a'", """assert f() == "'a'" """, True),
        ("assert f(1) ==", "assert f(2) ==", True),
    ],
)
def test_a_line_is_changed_when_it_says_something_else(old, new, changed):
    reply, suite = side_by_side(f"```python\n# A note\n    {old}\n```", f"\n    {new}")

    assert [text.strip() for text, marked in reply + suite if marked] == changed * [
        old,
        new.strip(),
    ]


@pytest.mark.parametrize("catalogue", ["study", "default", "cosmic-ray"])
def test_every_mutant_is_described_by_whole_words_that_differ(catalogue):
    source = (
        "def f(n, seconds):\n    if n < 0:\n        return True\n"
        '    return f"{(seconds)} seconds, which is a long time to wait for anything, or {n + 1}"\n'
    )

    edits = [edit(source, mutant) for mutant in mutate(source, catalogue)]

    assert {("True", "False"), ("<", "<=")} <= {(each.before, each.after) for each in edits}
    assert all(each.before != each.after for each in edits)
    assert any("n - 1" in each.after or each.after == "-" for each in edits)
