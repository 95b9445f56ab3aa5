"""Tokenising requests and targets, identically for every local back end and for training."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from functools import cached_property
from typing import Any

from msgspec import Struct

from suitesmith.errors import InputError, require_extra
from suitesmith.lm.chat import Message, Request
from suitesmith.lm.prompts import Prompt
from suitesmith.lm.weights import SMALL_FILES, Weights, fetch, model_config, read_config
from suitesmith.records.example import Example

_QUOTE = "\U0010fffe\U0010ffff"
"""Two Unicode noncharacters, put around text that must not be read as a control token."""


class Encoded(Struct, frozen=True):
    """The token ids of a request and its reply. The loss covers only `target`."""

    prompt: list[int]
    target: list[int]

    def __len__(self) -> int:
        return len(self.prompt) + len(self.target)


class ChatTokenizer:
    """A model's tokenizer and chat template. Loads neither weights nor torch."""

    def __init__(self, weights: Weights, *, thinking: bool = False) -> None:
        require_extra("transformers", "transformers")
        from transformers import PreTrainedTokenizerFast

        self._name, self._thinking = weights.model, thinking
        self._folder = fetch(weights.model, weights.revision, SMALL_FILES)
        config = model_config(weights)
        self.context: int = config.get("max_position_embeddings", config.get("n_positions", 2**31))
        if not (self._folder / "tokenizer.json").exists():
            raise InputError(f"{weights.model} has no tokenizer.json")
        try:
            self.tokenizer: Any = PreTrainedTokenizerFast.from_pretrained(self._folder)
        except Exception as error:  # The tokenizers library raises nothing narrower.
            raise InputError(f"cannot read the tokenizer of {weights.model}: {error}") from None
        self.tokenizer.model_max_length = 2**31  # Silence its warning; we check lengths ourselves.
        if self.tokenizer.eos_token is None:
            self.tokenizer.eos_token = self.tokenizer.convert_ids_to_tokens(config["eos_token_id"])
        added = self.tokenizer.added_tokens_decoder
        self._controls = {id_: token.content for id_, token in added.items() if token.special}
        self._control = re.compile("|".join(map(re.escape, self._controls.values())) or "(?!)")
        self._latest: tuple[Request, list[int]] | None = None

    @cached_property
    def end_of_turn(self) -> int:
        """The token with which the chat template closes a reply."""
        if self.tokenizer.chat_template:
            turn = self._template((Message("user", "?"), Message("assistant", "!")), reply=False)
            after = self._encode(turn.rpartition("!")[2])
            if controls := [token for token in after if token in self._controls]:
                return controls[0]
        return int(self.tokenizer.eos_token_id)

    @cached_property
    def stops(self) -> frozenset[int]:
        path = self._folder / "generation_config.json"
        listed = (read_config(path) if path.exists() else {}).get("eos_token_id") or []
        others = listed if isinstance(listed, list) else [listed]
        return frozenset([self.end_of_turn, self.tokenizer.eos_token_id, *others])

    def prompt(self, request: Request) -> list[int]:
        question = Request(request.prompt, request.prefill)
        # Cache the last prompt, since a task's samples are requested one after another.
        if self._latest is None or self._latest[0] != question:
            self._latest = question, self._prompt(question)
        return list(self._latest[1])

    def _prompt(self, request: Request) -> list[int]:
        if isinstance(request.prompt, str):
            text = request.prompt + request.prefill
            ids = self.tokenizer(text, split_special_tokens=True).input_ids
            return list(ids) or [self.tokenizer.eos_token_id]  # A prompt can't be empty.
        if not self.tokenizer.chat_template:
            raise InputError(f"{self._name} has no chat template; use a prompt with `chat = false`")
        return self._encode(self._template(request.prompt) + self._quote(request.prefill))

    def example(self, request: Request, reply: str) -> Encoded:
        """Encode a training example.

        If `reply` starts with the prefill, that part goes in the prompt, as it does in generation.
        """
        given = request.prefill if reply.startswith(request.prefill) else ""
        prompt = self.prompt(Request(request.prompt, given))
        whole = self.prompt(Request(request.prompt, reply))
        if whole[: len(prompt)] == prompt:
            target = whole[len(prompt) :]
        else:  # A token spans the prompt's end. That can't happen in generation, so encode apart.
            target = self._encode(self._quote(reply.removeprefix(given)))
        if request.one_call:  # The closing bracket ends a call, so no end token is added.
            return Encoded(prompt, target)
        plain = isinstance(request.prompt, str)
        end = self.tokenizer.eos_token_id if plain else self.end_of_turn
        return Encoded(prompt, [*target, end])

    def text(self, tokens: Sequence[int], after: Sequence[int] = ()) -> str:
        """Decode `tokens` as if they followed the tokens `after`, to keep any leading space."""
        lead = list(after[-4:])
        whole, start = (
            self.tokenizer.decode(ids, clean_up_tokenization_spaces=False)
            for ids in ([*lead, *tokens], lead)
        )
        return str(whole[len(start) :])

    def _template(self, messages: Sequence[Message], *, reply: bool = True) -> str:
        from jinja2 import TemplateError

        turns = [{"role": turn.role, "content": self._quote(turn.content)} for turn in messages]
        try:
            text: str = self.tokenizer.apply_chat_template(
                turns,
                chat_template=_with_fixed_date(self.tokenizer.get_chat_template()),
                tokenize=False,
                add_generation_prompt=reply,
                enable_thinking=self._thinking,
            )
        except TemplateError as error:
            raise InputError(f"the chat template of {self._name} failed: {error}") from None
        return text

    def _quote(self, text: str) -> str:
        """Wrap control tokens in `_QUOTE`, so that `<|im_end|>` in code can't end the turn."""
        return self._control.sub(rf"{_QUOTE}\g<0>{_QUOTE}", text.replace(_QUOTE, ""))

    def _encode(self, text: str) -> list[int]:
        """Tokenise `text`. Control tokens that `_quote` wrapped are encoded as plain text."""
        return [
            token
            for index, part in enumerate(text.split(_QUOTE))
            for token in self.tokenizer(
                part, add_special_tokens=False, split_special_tokens=bool(index % 2)
            ).input_ids
        ]


def _with_fixed_date(template: str) -> str:
    """Replace today's date in a chat template (SmolLM3 has one), so replies don't change daily."""
    today = r"""strftime_now\(\s*(["'])(.*?)\1\s*\)"""
    return re.sub(today, lambda found: repr(date(2026, 1, 1).strftime(found[2])), template)


def token_counter(
    weights: Weights, prompt: Prompt, *, reasoning: bool = False, thinking: bool = False
) -> Callable[[Example], int]:
    """Make a function that counts an example's tokens as training would."""
    tokens = ChatTokenizer(weights, thinking=thinking)
    return lambda example: len(
        tokens.example(prompt.request(example), prompt.target(example, reasoning=reasoning))
    )
