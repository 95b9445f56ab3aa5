import threading
from unittest.mock import Mock

import pytest

from suitesmith.records.mutant import Verdict
from suitesmith.runner import spare_workers
from suitesmith.runner.project import find_project
from suitesmith.runner.spare_workers import CrowdedWalk, IdleCores, spare_worker_count
from suitesmith.runner.threads import interleave
from suitesmith.runner.walking import Result, Walk
from suitesmith.sandbox import Sandbox
from suitesmith.score.scoring import score_project


def with_running_threads(monkeypatch, count):
    monkeypatch.setattr(spare_workers, "_running_threads", lambda: count)


@pytest.mark.parametrize(
    ("workers", "sandbox"),
    [
        (1, Sandbox()),
        (2, Sandbox(enabled=False)),
        (2, Sandbox(write=("/shared",))),
        (2, Sandbox(ports=(5432,))),
    ],
)
def test_there_are_none_where_tests_could_disturb_each_other(monkeypatch, workers, sandbox):
    with_running_threads(monkeypatch, 1)
    assert spare_worker_count(2, Sandbox()) > 0
    assert spare_worker_count(workers, sandbox) == 0


@pytest.mark.parametrize(("running", "helps"), [(2, True), (3, False)])
def test_one_starts_only_on_an_idle_core(monkeypatch, running, helps):
    with_running_threads(monkeypatch, running)
    cores, started = IdleCores(2), threading.Event()

    def regular():
        yield started.wait(20 if helps else 0.3)

    def spare():
        started.set()
        yield from ()

    sources = [cores.as_regular(regular()), cores.as_spare(spare)]
    assert list(interleave(sources, lambda: None)) == [helps]


def test_they_share_the_mutants_and_change_no_verdict(monkeypatch, tmp_path):
    source = "".join(f"def f{n}():\n    return {n + 2}\n" for n in range(6))
    tests = "".join(
        f"def test_{n}(): time.sleep(0.05); assert m.f{n}() < 5 + {n}\n" for n in range(6)
    )
    (tmp_path / "m.py").write_text(source)
    (tmp_path / "test_m.py").write_text(f"import time, m\n{tests}")
    project, walks, trial = find_project(tmp_path / "m.py"), set(), Walk.trial
    monkeypatch.setattr(
        Walk, "trial", lambda walk, *a, **k: walks.add(walk) or trial(walk, *a, **k)
    )

    def verdicts(workers):
        walks.clear()
        score = score_project(project, tmp_path / "m.py", [], workers=workers, reuse=False)
        return [judgement.verdict for _, judgement in score.files[0].judgements]

    with_running_threads(monkeypatch, 1)
    assert verdicts(1) == verdicts(2)
    assert len(walks) > 2


@pytest.mark.parametrize(("waits", "verdict"), [(True, "survived"), (False, "killed")])
def test_beside_spares_a_kill_by_a_waiting_test_must_repeat(monkeypatch, waits, verdict):
    results = iter([Result(Verdict.KILLED, 0), Result(Verdict.SURVIVED)])
    monkeypatch.setattr(Walk, "trial", lambda *_: next(results))
    cores, suite = IdleCores(2), Mock(waits=lambda _: waits)
    cores.has_used_spares = True
    assert CrowdedWalk(Mock(), {}, suite, cores).trial(0, []).verdict == verdict
