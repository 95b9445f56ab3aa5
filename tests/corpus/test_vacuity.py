import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from suitesmith.cli import main
from suitesmith.corpus.completions import measure_completion, measure_completions
from suitesmith.corpus.export import export_parquet
from suitesmith.corpus.vacuous import VacuitySettings, filter_vacuous
from suitesmith.errors import InputError
from suitesmith.records.example import Example
from suitesmith.records.task import Task
from suitesmith.suites.vacuity import Label, guess_language, label

REAL, TAUTOLOGY, NONE, EMPTY, UNPARSED = Label
PROMPT = (
    "class Box {\n    public void validate(int size) { }\n}\n\n"
    "class BoxTest {\n    @Test\n    public void testIt() {\n"
)

JAVA = [
    ("assertEquals(2, box.size());", REAL),
    ("Assert.assertEquals(box.all(), new int[] { 1, 2 });", REAL),
    ("box.add(new String[] {}); verifyZeroInteractions(log);", REAL),
    ("assertThat(box.size()).isEqualTo(2);", REAL),
    ("thrown.expect(IOException.class); box.open();", REAL),
    ("mvc.perform(get(URL)).andExpect(status().isOk());", REAL),
    ("given().get(URL).then().statusCode(200);", REAL),
    ("then(log).should().write();", REAL),
    ("assert box.size() == 2;", REAL),
    ("try { box.open(); fail(); } catch (IOException e) { assertTrue(true); }", REAL),
    ("if (box.size() > 2) throw new AssertionError();", REAL),
    ("checkSorted(box.all());", REAL),
    ("assertEquals(new Box(), new Box());", REAL),
    ('assertEquals("a", "A");', REAL),
    ("assertEquals(box.size(), 0, 0);", REAL),
    ("assertTrue(false);", REAL),
    ("box.open(); assertTrue(true);", TAUTOLOGY),
    ('assertFalse("why", false);', TAUTOLOGY),
    ('assertEquals("why", size, size);', TAUTOLOGY),
    ("assertThat(size, is(size));", TAUTOLOGY),
    ("assertThat(true).isTrue();", TAUTOLOGY),
    ("assert (true);", TAUTOLOGY),
    ("box.open(); // assertEquals(2, box.size());", NONE),
    ('log.info("assertTrue(done)");', NONE),
    ("assertThat(box.size() == 2);", NONE),
    ("box.validate(2);", NONE),
    ("when(log.level()).thenReturn(2); box.open();", NONE),
    ("/* fail(); */", EMPTY),
    ("", EMPTY),
]


@pytest.mark.parametrize(("body", "expected"), JAVA)
def test_java(body, expected):
    assert label(f"{body}\n    }}\n\n}}", PROMPT, language="java") is expected
    method = f"@Test public void testIt() {{\n{body}\n}}"
    if "validate" not in body:  # Only the prompt tells that this is the code under test.
        for target in body, method, f"import a.B;\npublic class BoxTest {{ Box box; {method} }}":
            assert label(target, language="java") is expected


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("@Test(expected = IOException.class)\nvoid t() {\n", "box.open(); } }"),
        ("@Test(expectedExceptions = {IOException.class})\n", "void t() { box.open(); } }"),
        ("", "@Test(timeout = 9, expected = IOException.class) void t() { box.open(); }"),
    ],
)
def test_an_annotation_may_be_the_check(source, target):
    assert label(target, source, language="java") is REAL


def test_only_this_tests_annotation_counts():
    source = "@Test(expected = IOException.class) void other();\n@Test\nvoid t() {\n"
    assert label("box.open(); } }", source, language="java") is NONE


def test_text_after_an_empty_body_is_not_the_test():
    assert label("}\n void helper() { fail(); }\n}", PROMPT, language="java") is EMPTY


PYTHON = [
    ("assert f(1) == 2", REAL),
    ("assert f(1)", REAL),
    ("assert False", REAL),
    ("assert Point(1) == Point(1)", REAL),
    ("assert f() is f()", REAL),
    ("assert True\nassert f(1)", REAL),
    ("with pytest.raises(ValueError): f(1)", REAL),
    ("with pytest.warns(UserWarning): f(1)", REAL),
    ("self.assertEqual(f(1), 2)", REAL),
    ("with self.assertRaises(ValueError): f(1)", REAL),
    ("log.assert_called_once_with(1)", REAL),
    ("np.testing.assert_allclose(f(1), 2)", REAL),
    ("try:\n    f(1)\n    assert False\nexcept ValueError:\n    pass", REAL),
    ("f(1)\nassert True", TAUTOLOGY),
    ("x = f(1)\nassert x == x", TAUTOLOGY),
    ("assert (f(1) == 2, 'why')", TAUTOLOGY),
    ("assert f(1) == f(1)", TAUTOLOGY),
    ("assert 1 + 1 == 2", TAUTOLOGY),
    ("assert f(1) or True", TAUTOLOGY),
    ("assert not None", TAUTOLOGY),
    ("self.assertTrue(True)", TAUTOLOGY),
    ("self.assertEqual(x, x)", TAUTOLOGY),
    ("f(1) == 2  # assert", NONE),
    ("print('assert f(1)')", NONE),
    ("log.called_once_with(1)", NONE),
    ("log.assert_called_once", NONE),
    ("try:\n    assert f(1)\nexcept AssertionError:\n    pass", NONE),
    ("if False:\n    assert f(1)", NONE),
    ("'Later.'\npass", EMPTY),
]


@pytest.mark.parametrize(("body", "expected"), PYTHON)
def test_python(body, expected):
    indented = "    " + body.replace("\n", "\r\n    ")
    assert label(body, language="python") is expected
    assert label(f"import pytest\ndef test_it():\n{indented}", language="python") is expected
    assert label(indented, "def test_it():\n", language="python") is expected


def test_a_helpers_assert_counts_only_when_a_test_reaches_it():
    helper = "def check(x):\n    assert x\n\ndef test_it():\n    "
    assert label(helper + "check(f(1))", language="python") is REAL
    assert label(helper + "f(1)", language="python") is NONE


def test_an_assert_after_the_return_is_never_reached():
    assert label("def test_a():\n    return f(1)\n    assert f(2)", language="python") is NONE


def test_a_cut_off_suite_is_judged_by_what_is_whole():
    assert label("def test_a():\n    assert f(1)\n    assert f([2,", language="python") is REAL


@pytest.mark.parametrize(
    "target",
    [
        "def test_a():\n    x = f(1)\n    assert x == [2,",
        "def test_a():\n    x = f(1) if later ?? syntax\n    assert x",
        "def test_a():\n    pass\n" + "def test_b(:\n" + "    assert f(1)\n" * 99,
        "I would rather not.",
        "box.open();\nassertEquals(1, ",
    ],
    ids=range(5),
)
def test_what_cannot_be_read_is_not_called_vacuous(target):
    found = label(target, language=guess_language(target))
    assert (found, found.vacuous) == (UNPARSED, False)


@pytest.mark.parametrize(
    "form", ["```\n{}\n```", "Here:\r\n~~~x\r\n{}\r\n~~~\r\nDone;", "```\n{}", "```\n{}``` Done."]
)
@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def test_a():\n    assert f(1)", REAL),
        ("def test_a():\n    f(1)", NONE),
        ("@Test void a() { assertTrue(true); }", TAUTOLOGY),
    ],
    ids=["real", "none", "java"],
)
def test_a_fenced_test_is_read(form, code, expected):
    target = form.format(code)
    assert label(target, language=guess_language(target)) is expected


@pytest.mark.parametrize(
    "line", ["type Pair = list[int]", 'x = f"{d["a"]}"', "def g[T](x: T): ..."]
)
def test_newer_syntax_is_read(line):
    assert label(f"def test_a():\n    {line}\n    assert f(1)", language="python") is REAL


def test_a_fence_in_a_string_is_part_of_the_test():
    test = 'def test_a():\n    text = """\n```python\npass\n```\n"""\n    assert f(text)'
    assert label(test, language="python") is REAL


def test_the_language_is_told_from_the_text():
    assert {guess_language(body) for body, _ in JAVA if body} == {"java"}
    assert {guess_language(body) for body, _ in PYTHON} == {"python"}


@given(st.lists(st.sampled_from([*"{}();\"'\n\0\\ \udc80", "assert ", "@Test", "void t", "/*"])))
def test_any_text_gets_a_label(pieces):
    for language in "java", "python":
        assert label("".join(pieces), language=language) in Label
        assert label("".join(pieces), PROMPT, language=language) in Label


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("  fail();  }      ", EMPTY),
        ("// VERIFYALL (x) is to do", REAL),
        ("failure(x); myassert(y);", NONE),
        ("assertEquals( a.B , A.b ); assertNull(x);", TAUTOLOGY),
        ("assertEquals(a, ab); assertTrue(trueish);", REAL),
    ],
)
def test_the_cards_rule(target, expected):
    assert label(target, language="java", rule="card") is expected


def test_both_rules_on_the_public_sample(shared_rows):
    rows = shared_rows("methods2test.jsonl")
    card, parser = (
        {row["id"]: label(row["target"], row["source"], language="java", rule=rule) for row in rows}
        for rule in ("card", "parser")
    )
    assert Counter(card.values()) == {REAL: 831, NONE: 168, TAUTOLOGY: 3}
    assert Counter(parser.values()) == {REAL: 901, NONE: 90, TAUTOLOGY: 1, EMPTY: 10}
    assert {guess_language(row["target"], row["source"]) for row in rows} == {"java"}


ROWS = [
    Example(id=f"{split} {name}", source=PROMPT, tests=tests, language="java", split=split)
    for split in ("train", "validation", "test")
    for name, tests in [("real", "assertNull(box); } }"), ("vacuous", "box.open(); } }")]
]


@pytest.mark.parametrize(
    ("mode", "weights"),
    [("drop", [1] * 5), ("downweight", [1, 0.25, 1, 1, 1, 1]), ("off", [1] * 6)],
)
def test_only_the_training_split_is_filtered_and_exported_so(stage, tmp_path, mode, weights):
    import pyarrow.parquet

    result = stage(filter_vacuous, ROWS, VacuitySettings(mode=mode))
    assert [row.weight for row in result.kept] == weights
    assert result.kept[-4:] == ROWS[-4:]
    sizes = export_parquet(result.out / "rows.jsonl", tmp_path / "export")
    assert sizes == {"train": len(weights) - 4, "validation": 2, "test": 2}
    first = pyarrow.parquet.read_table(tmp_path / "export/test.parquet").to_pylist()[0]
    weight = {"weight": 1.0} if mode == "downweight" else {}
    assert first == {"id": "test real", "source": PROMPT, "target": ROWS[0].tests} | weight


def test_a_stage_left_with_no_training_rows_names_the_filter(stage, tmp_path):
    with pytest.raises(InputError, match="no_assert: 1, such as train vacuous"):
        stage(filter_vacuous, ROWS[1:], VacuitySettings())
    assert not list((tmp_path / "out").iterdir())


def test_a_test_past_the_limits_is_set_aside(stage):
    huge = [
        replace(ROWS[0], id="long", tests="box.open();" * 20_000),
        replace(ROWS[0], id="deep", tests="box" + ".next()" * 2_000 + "; } }"),
    ]
    result = stage(filter_vacuous, [ROWS[0], *huge], VacuitySettings())
    assert result.reasons == {"long": "too_large", "deep": "too_large"}


def test_completions_are_measured():
    task = Task(id="x", source=PROMPT, language="java")
    one, same, cut, idle, broken = (
        measure_completion(task, text, "parser")
        for text in [
            'assertEquals("a", box.get(1));\n    }\n}',
            'assertEquals( "bc", bag.get(22) ); // Again.\n} @Test void next(',
            "assertEquals(1, box.size());\n",
            "box.open(); }",
            "int = ; }",
        ]
    )
    assert one.values == same.values == {"parses": True, "cut_off": False, "vacuous": False}
    assert one.form == same.form != idle.form
    assert idle.values == {"parses": True, "cut_off": False, "vacuous": True}
    assert cut.values == {"parses": False, "cut_off": True, "vacuous": None}
    assert not broken.values["parses"]


def test_a_form_is_repeated_only_by_a_completion_for_another_task():
    written = [
        ("a", "assertEquals(1, box.get(1)); }"),
        ("b", "assertEquals(2, bag.get(3)); }"),
        ("c", "box.open(); }"),
        ("c", "bag.open(); }"),
        ("d", "assertEquals(1, box.get(1));"),
    ]
    completions = [(Task(id=id, source=PROMPT, language="java"), text) for id, text in written]
    found = [each.values["repeated_form"] for each in measure_completions(completions, "card")]
    assert found == [True, True, False, False, None]


def test_the_command_keeps_rows_as_people_save_them(tmp_path, capsys):
    rows, out = tmp_path / "rows.jsonl", tmp_path / "out.jsonl"
    rows.write_bytes(
        b'\xef\xbb\xbf{"ID": 1, "Target": "assertNull(x);", "note": "kept"}\r\n\r\n'
        b'{"id": "2", "target": "def test():\\n    f()", "source": null}\r\n'
        b'{"id": "3", "target": "f();", "split": "test"}'
    )

    def run(*options):
        assert main(["vacuous", str(rows), "--out", str(out), *options]) == 0
        return [json.loads(line) for line in out.read_text().splitlines()]

    assert run()[0] == {"ID": 1, "Target": "assertNull(x);", "note": "kept", "label": REAL}
    assert "no_assert                  2   66.7%" in capsys.readouterr().out
    assert [row.get("id") for row in run("--mode", "drop")] == [None, "3"]
    assert [row["weight"] for row in run("--mode", "downweight")] == [1, 0.25, 1]


def test_the_command_names_a_bad_row_and_writes_nothing(tmp_path, capsys):
    rows, out = tmp_path / "rows.jsonl", tmp_path / "out.jsonl"
    rows.write_text('{"id": 1, "target": "f();"}\n{"id": 2, "test": "f();"}\n')
    assert main(["vacuous", str(rows), "--out", str(out)]) == 2
    assert "rows.jsonl:2: Object missing required field `target`" in capsys.readouterr().err
    assert not out.exists()
    assert main(["vacuous", str(rows), "--out", str(rows)]) == 2


def test_the_command_keeps_users_columns(tmp_path, capsys):
    rows, out = tmp_path / "rows.jsonl", tmp_path / "out.jsonl"
    rows.write_text(
        '{"id": 1, "target": "f();", "Weight": 3.0, "loss": NaN}\n'
        '{"id": 2, "target": "assertNull(x);", "weight": 3.0, "label": "mine"}\n'
    )
    command = ["vacuous", str(rows), "--out", str(out), "--mode", "downweight"]
    assert main(command) == main(command) == 0
    assert out.read_text().splitlines() == [
        '{"id":1,"target":"f();","Weight":0.75,"loss":NaN,"vacuity_label":"no_assert"}',
        '{"id":2,"target":"assertNull(x);","weight":3.0,"label":"mine",'
        '"vacuity_label":"has_real_assert"}',
    ]
    rows.write_text('{"id": 1, "target": "f();", "weight": "heavy"}')
    assert main(command) == 2
    assert 'rows.jsonl:1: `weight` must be a number, not "heavy"' in capsys.readouterr().err


def test_rows_without_tests_or_that_do_not_parse_are_counted_and_kept(stage):
    rows = [
        replace(ROWS[0], tests="", untested=True),
        replace(ROWS[0], id="cut", tests="box.open(1, "),
    ]
    assert stage(filter_vacuous, rows, VacuitySettings()).kept == rows
