"""A reply being generated. Back ends supply its tokens, and `ReplyDraft` decides when it ends."""

import random

from suitesmith.cache import content_key
from suitesmith.lm.backends.endings import end_of_call, end_of_code, in_loop, without_thinking
from suitesmith.lm.chat import Completion, Decoding, Request
from suitesmith.lm.tokens import ChatTokenizer
from suitesmith.records.reply import Finish


class ReplyDraft:
    def __init__(self, request: Request, decoding: Decoding, tokens: ChatTokenizer) -> None:
        self.prompt = tokens.prompt(request)
        self.written: list[int] = []
        self.limit = min(decoding.max_new_tokens, tokens.context - len(self.prompt))
        self.finish: Finish | None = None if self.limit > 0 else "prompt_too_long"
        self.temperature, self.top_p = decoding.temperature, decoding.top_p
        self.one_call = request.one_call
        # Each draft has its own RNG, so that a sample does not depend on the rest of its batch.
        self.draw = random.Random(content_key(request)).random
        self._decoding, self._tokens = decoding, tokens
        opens_thinking = tokens.text(self.prompt[-4:]).rstrip().endswith("<think>")
        self._start = "<think>" if opens_thinking else request.prefill

    def add(self, token: int) -> None:
        self.written.append(token)
        if token in self._tokens.stops or self._closed_by(token):
            self.finish = "stop"
        elif self._decoding.stop_in_loop and in_loop(self.written):
            self.finish = "loop"
        elif len(self.written) == self.limit:
            self.finish = "length"

    def completion(self, seconds: float = 0.0) -> Completion:
        assert self.finish is not None
        text = "" if self.finish == "prompt_too_long" else self._answer()
        finish = "no_content" if text is None else self.finish
        if text and self._decoding.stop_at_fence and not self.one_call:
            text = text[: end_of_code(text)]
        return Completion(text or "", finish, len(self.prompt), len(self.written), seconds)

    def _closed_by(self, token: int) -> bool:
        """Whether `token` closes the call, or the code block, at which the reply should stop."""
        if self.one_call:
            return end_of_call(self._generated_text()) is not None
        if not self._decoding.stop_at_fence or "`" not in self._tokens.text([token]):
            return False
        return end_of_code(self._answer() or "") is not None

    def _answer(self) -> str | None:
        generated = self._generated_text()
        if self.one_call:
            return self._start + generated[: end_of_call(generated)]
        return without_thinking(self._start + generated)

    def _generated_text(self) -> str:
        ids = [token for token in self.written if token not in self._tokens.stops]
        return self._tokens.text(ids, after=self.prompt)
