"""`write` ends, and does only the work that was asked for."""

from suitesmith.runner.project import find_project, task_for
from suitesmith.search import finding
from suitesmith.write import WriteRequest, deadline, write_suite
from suitesmith.write.searching import _all_mutants, search_module

SHOP = """
    class Cart:
        def __init__(self):
            self.items = []
        def add(self, price: int):
            self.items.append(price)
        def total(self):
            return sum(self.items) + 5

    def unrelated(n: int):
        return n - 1
    """


def task_in(root, function=None):
    return task_for(find_project(root / "m.py"), root / "m.py", function=function)


def test_code_that_waits_for_ever_is_named_and_the_rest_is_searched(runner, make_project):
    source = """
        import asyncio, os, queue, threading
        def take(): return queue.Queue().get()
        async def wake(): await asyncio.Event().wait()
        def lock():
            (held := threading.Lock()).acquire()
            held.acquire()
        def one(): return 1
        """
    task = task_in(make_project({"m.py": source}))
    reports = search_module(runner, task, WriteRequest(workers=1), str).reports
    assert {r.name: r.skipped and r.skipped.split()[0] for r in reports} == {
        **dict.fromkeys(("take", "wake", "lock"), "waits"),
        "one": None,
    }


def test_scoring_is_given_up_when_the_budget_is_spent(runner, make_project, monkeypatch):
    monkeypatch.setattr(deadline, "MIN_SECONDS", 0.01)
    written = write_suite(runner, task_in(make_project({"m.py": SHOP})), WriteRequest(budget=0.2))
    assert written.score is None
    assert "The file passes alone, but was not scored: --budget ran out." in written.notes
    assert "def test_unrelated" in written.suite


def test_ctrl_c_keeps_what_has_been_found(runner, make_project, monkeypatch):
    def run(self, suite, **options):
        if getattr(options.get("payload"), "start", 0):
            raise KeyboardInterrupt
        return real(self, suite, **options)

    real = finding.SuiteRunner.run
    monkeypatch.setattr(finding.SuiteRunner, "run", run)
    written = write_suite(runner, task_in(make_project({"m.py": SHOP})))
    assert (written.is_interrupted, written.score) == (True, None)
    assert "cart.items == []" in written.suite.replace("Cart()", "cart")
    assert "unrelated" not in written.suite


def test_one_method_can_be_named(runner, make_project):
    written = write_suite(runner, task_in(make_project({"m.py": SHOP}), "Cart.total"))
    assert (written.score, written.coverage.lines) == (1, 1)
    assert "def test_cart_add" not in written.suite


def test_one_mutant_is_sought_only_in_functions_that_reach_it(runner, make_project):
    task = task_in(make_project({"m.py": SHOP}))
    request = WriteRequest(mutants=_all_mutants(task)[-1:], workers=1)
    assert [r.name for r in search_module(runner, task, request, str).reports] == ["unrelated"]


def test_a_doctest_of_several_statements_is_passed_over(written):
    source = '''
        def twice(n: int):
            """
            >>> def f(): pass
            ... f()
            """
            return n * 2
        '''
    assert "twice(" in written({"m.py": source})[1]
