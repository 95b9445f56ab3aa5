"""The `Model` for a server: sends requests concurrently, and turns answers into completions."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from functools import partial
from multiprocessing.pool import ThreadPool

from suitesmith.cache import content_key
from suitesmith.lm.backends.endings import end_of_call, end_of_code, without_thinking
from suitesmith.lm.backends.server.apis import Answer, choose_api
from suitesmith.lm.backends.server.connection import Connection
from suitesmith.lm.backends.server.faults import ContextFullError, ServerError, TooLongError
from suitesmith.lm.backends.server.journal import Journal
from suitesmith.lm.backends.server.negotiation import Dialect, ServerClient
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Completion, Decoding, Request
from suitesmith.progress import say, track
from suitesmith.records.reply import Finish

_TOO_LONG = Completion("", "prompt_too_long")
_AT_LEAST_A_TOKEN = re.compile(r"[^\W\d_]+|\d+|(?<!\S)[^\w\s]+(?!\S)")
"""Matches a word, a number or free-standing punctuation. Their count is a lower bound on tokens."""


class ServerModel:
    """A model on a server. Uses threads, not asyncio, so it works inside Jupyter's event loop."""

    def __init__(self, name: str, backend: Backend) -> None:
        self._name, self._backend = name, backend
        self._journal = Journal(keep=backend.reuse_replies)
        self._concurrency = backend.concurrency
        self._dialects: dict[tuple[bool, bool, Decoding], Dialect] = {}
        self._reported: set[str] = set()

    def one_run(self) -> AbstractContextManager[None]:
        return self._journal.run()

    def complete(self, requests: Sequence[Request], decoding: Decoding) -> list[Completion]:
        identity = self._backend.endpoint, self._name, self._backend.fields, decoding
        keys = {request: content_key(identity, request) for request in requests}
        with self.one_run():
            seen_this_run = set(self._journal.used)
            done = {r: found for r, key in keys.items() if (found := self._journal.get(key))}
            if earlier := sum(keys[request] not in seen_this_run for request in done):
                run = "an earlier run" if self._backend.reuse_replies else "an interrupted run"
                say(f"reusing {earlier} replies of {run}, from {self._journal.folder}")
            if missing := [request for request in keys if request not in done]:
                answers = self._ask_all(missing, decoding)
                for request, completion in track(answers, "generating", total=len(missing)):
                    done[request] = completion
                    # Don't cache an overflow: the server may be restarted with a larger context.
                    if completion.finish != "prompt_too_long":
                        self._journal.put(keys[request], completion)
        return [done[request] for request in requests]

    def _ask_all(
        self, requests: list[Request], decoding: Decoding
    ) -> Iterator[tuple[Request, Completion]]:
        with closing(Connection(self._backend)) as connection:
            api = choose_api(connection, requests, decoding)
            client = ServerClient(api, self._name, self._backend)
            dialects = {r: self._dialect_for(r, decoding, client) for r in requests}
            if any(r.one_call and not _continues_prefill(r, dialects[r]) for r in requests):
                raise connection.error(
                    f"cannot continue a reply of {self._name}, which calls-only decoding needs; "
                    "ask it for whole test files instead",
                    ServerError,
                )
            ask = partial(_complete_one, client, decoding, dialects)
            yield from self._ask_concurrently(ask, requests)

    def _ask_concurrently(
        self, ask: Callable[..., Completion], requests: list[Request]
    ) -> Iterator[tuple[Request, Completion]]:
        """Send the requests, halving the concurrency whenever the server's context overflows."""
        waiting = dict.fromkeys(requests)
        while waiting:
            ask_one = partial(ask, alone=self._concurrency == 1)
            try:
                for request, completion in _in_threads(ask_one, list(waiting), self._concurrency):
                    del waiting[request]
                    yield request, completion
            except ContextFullError:
                if self._concurrency == 1:
                    raise
                self._concurrency //= 2
                say(f"the server's context is full; sending {self._concurrency} at a time")

    def _dialect_for(self, request: Request, decoding: Decoding, client: ServerClient) -> Dialect:
        kind = isinstance(request.prompt, str), bool(request.prefill), decoding
        if kind not in self._dialects:
            self._dialects[kind] = dialect = client.negotiate(request, decoding)
            if new := [name for name in dialect.left_out if name not in self._reported]:
                say(f"left out, as {self._name} at this server refuses them: {', '.join(new)}")
                self._reported.update(new)
        return self._dialects[kind]


def _in_threads(
    ask: Callable[[Request], Completion], requests: list[Request], threads: int
) -> Iterator[tuple[Request, Completion]]:
    """Yield replies as they arrive. After an error, finish the requests in flight, then raise."""
    errors: list[Exception] = []

    def attempt(request: Request) -> tuple[Request, Completion] | None:
        try:
            return None if errors else (request, ask(request))
        except Exception as error:
            errors.append(error)
            return None

    # `ThreadPoolExecutor` would wait for its threads after Ctrl-C; `ThreadPool` doesn't.
    with ThreadPool(threads) as pool:
        yield from filter(None, pool.imap_unordered(attempt, requests))
        pool.close()
        pool.join()
    if errors:
        raise errors[0]


def _continues_prefill(request: Request, dialect: Dialect) -> bool:
    return isinstance(request.prompt, str) or dialect.prefill_style is not None


def _complete_one(
    client: ServerClient,
    decoding: Decoding,
    dialects: dict[Request, Dialect],
    request: Request,
    *,
    alone: bool,
) -> Completion:
    dialect, started = dialects[request], time.monotonic()
    try:
        answer = client.ask(request, decoding, dialect, alone=alone)
    except TooLongError:
        return _TOO_LONG
    if 0 < answer.prompt_tokens < len(_AT_LEAST_A_TOKEN.findall(request.text)):
        return _TOO_LONG  # The server silently truncated the prompt.
    text, finish = _text_and_finish(answer, request, decoding, dialect)
    seconds, left_out = time.monotonic() - started, dialect.left_out
    return Completion(text, finish, answer.prompt_tokens, answer.tokens, seconds, left_out)


def _text_and_finish(
    answer: Answer, request: Request, decoding: Decoding, dialect: Dialect
) -> tuple[str, Finish]:
    said = answer.text
    finish: Finish = "length" if answer.cut_off else "stop"
    still_thinking = dialect.opens_thinking and "</think>" not in (said or "")
    if said is None or (answer.cut_off and (not said or still_thinking)):
        return "", "no_content"
    if _continues_prefill(request, dialect):
        said = said.removeprefix(request.prefill)  # Some servers echo the prefill.
        if request.one_call:
            end = end_of_call(said)
            return request.prefill + said[:end], finish if end is None else "stop"
        said = request.prefill + said
    if (text := without_thinking(said)) is None:
        return "", "no_content"
    if decoding.stop_at_fence and (end := end_of_code(text)):
        return text[:end], "stop"
    return text, finish
