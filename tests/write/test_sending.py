"""What the code sends to a callback or an interface that it is given."""

import pytest

from suitesmith.runner.project import find_project, task_for
from suitesmith.write import WriteRequest, write_suite

SOURCE = """
    import abc, typing

    class Store(abc.ABC):
        @abc.abstractmethod
        def add(self, item): ...
        @abc.abstractmethod
        def load(self): ...

    class Bus(typing.Protocol):
        async def publish(self, topic: str, *, urgent: bool) -> None: ...

    class Event:
        def __init__(self):
            self.name = "start"

    class Till:
        def __init__(self, store: Store):
            self._store = store
        def open(self):
            self._store.add("opened")

    def restock(store: Store, is_low: bool):
        if is_low:
            store.add("stock")

    def copy_over(store: Store):
        try:
            item = store.load()
        except Exception:
            item = None
        store.add(item)

    def flush(store: Store):
        batch = {"rows": [7]}
        store.add(item=batch)
        batch["rows"].clear()

    async def alert(bus: Bus): await bus.publish("fire", urgent=True)
    def count_down(tick): tick(2); tick(1)
    def count_up(step):
        for n in range(50):
            step(n)
    def start(listener):
        listener(Event())
        return [listener, 3]
    def price(look_up): return look_up("tea") + 1
    def dial(connect): connect().send("hello")
    """


@pytest.fixture(scope="module")
def result(runner, make_project):
    file = make_project({"m.py": SOURCE}) / "m.py"
    return write_suite(runner, task_for(find_project(file), file), WriteRequest(workers=1))


@pytest.mark.parametrize(
    "text",
    [
        "mock_store = create_autospec(Store, instance=True)",
        'mock_store.add.assert_called_once_with("stock")',
        "assert not mock_store.add.called",
        'mock_store.add.assert_called_once_with("opened")',
        'mock_bus.publish.assert_awaited_once_with("fire", urgent=True)',
        "assert mock_tick.call_args_list == [call(2), call(1)]",
        "assert mock_step.call_count == 50",
        'assert mock_listener.call_args.args[0].name == "start"',
    ],
)
def test_what_was_sent_is_asserted(result, text):
    assert text in result.suite


def test_arguments_are_asserted_as_they_were_sent(result):
    assert 'store_add_calls.assert_called_once_with(item={"rows": [7]})' in result.suite


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("mock_look_up", id="a query"),
        pytest.param("mock_connect", id="a chain"),
        pytest.param("Mock(return_value", id="a made-up result"),
        pytest.param("result[0]", id="a mock as an expected value"),
    ],
)
def test_it_never_has(result, text):
    assert text not in result.suite


def test_an_interface_that_must_answer_is_asked_for(result):
    assert "needs an example of `store`" in result.skipped["copy_over"]
