import pytest

from suitesmith.errors import InputError
from suitesmith.pipeline import layout, runs
from suitesmith.pipeline.steps.arms import recorded_replies
from suitesmith.records.task import Task

TASKS = [Task(id="1", source=""), Task(id="b", source="")]


def test_recorded_replies_follow_the_pool_however_the_file_was_saved(tmp_path):
    lines = ['{"ID": "b", "Reply": null, "x": 1}', "", '{"id": 1, "reply": "t"}']
    (path := tmp_path / "r.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert [(row.id, row.reply) for row in recorded_replies(path, TASKS)] == [("1", "t"), ("b", "")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"id": "1", "reply": "t"}', "no reply for b"),
        ('{"id": "1", "reply": "t"}\n{"id": "1", "reply": "u"}', "two replies for 1"),
        ('\n{"id": "1"}', r"r\.jsonl:2: .*`reply`"),
    ],
)
def test_recorded_replies_must_match_the_pool(tmp_path, text, message):
    (path := tmp_path / "r.jsonl").write_text(text)
    with pytest.raises(InputError, match=message):
        recorded_replies(path, TASKS)


def test_the_lowest_seed_stands_for_its_arm(tmp_path):
    for seed in 10, 2:
        layout.seed_folder(tmp_path / layout.REPLIES / "a", seed).mkdir(parents=True)
    assert runs.replicates("a", tmp_path) == {"a/seed-2": 2, "a/seed-10": 10}
