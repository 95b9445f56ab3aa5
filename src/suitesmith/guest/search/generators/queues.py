"""Queues and asynchronous iterators, filled from a list."""

import queue
import sys
from typing import Any

from ..model.cases import Operation, Parameter, imported
from ..model.shapes import Shape
from ..model.usage import ITEM, RESULT, Usage
from .base import LibraryKind, Views

_FILLED = """def filled(queue, items):
    for item in items:
        queue.put_nowait(item)
    return queue
"""
_STREAM = """async def stream_of(items):
    for item in items:
        yield item
"""
_STREAMS = ("AsyncIterator", "AsyncIterable", "AsyncGenerator")


class Queues(LibraryKind):
    classes = ("queue.Queue",)
    _module = "queue"

    def makers(self, name: str, shape: Shape) -> list[Operation]:
        taken = shape.part(("attribute", "get"), ("attribute", "get_nowait")).part(RESULT)
        template, statement = f"filled({self._module}.Queue(), {{0}})", f"import {self._module}"
        names = imported(statement, _FILLED)
        items = _items([*shape.part(ITEM).usages, *taken.usages])
        return [Operation("Queue", template, [items], (statement,), names, (_FILLED,))]

    def views(self, value: Any) -> Views | None:
        if type(value) is queue.Queue:
            return {"list({}.queue)": list(value.queue)}
        is_async = type(value) is getattr(sys.modules.get("asyncio"), "Queue", None)
        return {"{}.qsize()": value.qsize()} if is_async else None


class AsyncQueues(Queues):
    classes = ("asyncio.Queue",)
    _module = "asyncio"


class AsyncIterators(LibraryKind):
    classes = tuple(f"collections.{name}" for name in _STREAMS)

    def makers(self, name: str, shape: Shape) -> list[Operation]:
        items = _items(shape.part(ITEM).usages)
        return [Operation("stream", "stream_of({0})", [items], (), imported(_STREAM), (_STREAM,))]


def _items(usages: list[Usage]) -> Parameter:
    items = Usage().declare("list")
    items.part(ITEM).flows += usages
    return Parameter("items", items, "position")
