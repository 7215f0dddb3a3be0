"""The `local` provider: open models on this machine, run by llama.cpp."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle
from pathlib import Path
from typing import Any

from livingarena.engine.child_process import ProcessDied
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.engine.prompts import question_first
from livingarena.engine.providers.base import UNBILLED, OnProgress, OnText, Reply, Request, Usage
from livingarena.engine.providers.local.grammar import grammar
from livingarena.engine.providers.local.process import ModelProcess
from livingarena.engine.providers.local.sources import checked_source
from livingarena.engine.rules.types import Ending
from livingarena.engine.text import storable

FIRST_CONTEXT = 4096
"""The context size in tokens at first.

It takes its memory at once, so it grows only when a call needs more.
"""
MAX_CONTEXT = 32_768
TEMPERATURE = 0.6
"""The default temperature for players, as SmolLM3's makers recommend."""

# The control tokens of the common chat templates. llama.cpp would obey them inside a player's text.
_CONTROL = re.compile(r"<(?=[|｜]|/?s>|\w+\|>|(?:start|end)_of_turn>|[be]os>)|\[(?=/?INST\])")


@dataclass
class _Stream:
    """Collects the streamed chunks of one call into its text, thinking, usage and ending."""

    on_text: OnText
    constrained: bool
    """Whether our grammar applies. All output is then the reply, even if the template calls it thinking."""
    text: str = ""
    thinking: str = ""
    finish: str | None = None
    usage: Usage | None = None
    error: dict[str, Any] = field(default_factory=dict)

    def add(self, chunk: Any) -> None:
        self.error = chunk.get("error") or self.error
        if used := chunk.get("usage"):
            cached = used["prompt_tokens_details"]["cached_tokens"]
            self.usage = Usage(used["prompt_tokens"], used["completion_tokens"], cached)
        for choice in chunk.get("choices", ()):
            self.finish = choice["finish_reason"] or self.finish
            thinking, text = (choice["delta"].get(key) or "" for key in ("reasoning_content", "content"))
            if self.constrained:
                thinking, text = "", thinking + text
            # An empty thinking block in the chat template leaves a line break at the start.
            text = text if self.text else text.lstrip("\n")
            if thinking:
                self.thinking += thinking
                self.on_text(thinking, True)
            if text:
                self.text += text
                self.on_text(text, False)


class LocalModel:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._context = FIRST_CONTEXT
        self._worker: ModelProcess | None = None
        self._lock = asyncio.Lock()

    async def prepare(self, on_progress: OnProgress) -> None:
        async with self._lock:
            await self._loaded(on_progress)

    async def preflight(self) -> Reply | None:
        try:
            checked_source(self._spec.model)
        except ArenaError as error:
            return Reply("unknown_model", usage=UNBILLED, detail=str(error))
        return None

    async def complete(self, request: Request, on_text: OnText) -> Reply:
        user = _CONTROL.sub("\\g<0>\u200b", request.user)
        solves_first = request.purpose == "validate" and self._spec.wants_short_prompts and not self._thinks
        async with self._lock:
            if solves_first and (parts := question_first(user)):
                return await self._validate(request, *parts, on_text)
            return await self._chat(request, [user], on_text)

    async def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            await worker.stop()

    async def _validate(self, request: Request, question: str, gold: str, on_text: OnText) -> Reply:
        """Validates a question in two steps: the judge solves it, and only then sees the gold answer.

        A small judge that could see the gold answer from the start would copy it.
        """
        solving = replace(request, schema=None, max_tokens=(request.max_tokens + 1) // 2)
        own = await self._chat(solving, [question], lambda text, _: on_text(text, True))
        if own.ending not in ("complete", "truncated"):
            return replace(own, text="", thinking=own.text)
        vote = await self._chat(request, [question, own.text, gold], on_text)
        first, second = own.usage or UNBILLED, vote.usage or UNBILLED
        # The second request reads the first from the cache, and those tokens must not be counted twice.
        usage = Usage(
            input=second.input - second.cached + first.input,
            output=first.output + second.output,
            cached=first.cached,
            reasoning=first.output,
        )
        return replace(vote, thinking=own.text.strip(), usage=usage)

    async def _chat(self, request: Request, texts: Sequence[str], on_text: OnText) -> Reply:
        """Generates a reply to a conversation. `texts` alternate between the user and the model."""
        try:
            worker = await self._loaded(lambda *_: None)
        except ArenaError as error:
            return Reply("unreachable", usage=UNBILLED, detail=str(error))
        sent = self._parameters(request)
        body = sent | self._prompt(request, texts, worker.ready)
        stream = _Stream(on_text, "grammar" in body)
        try:
            await worker.call(body, stream.add)
        except ProcessDied as error:
            await self.close()
            stream.error = {"message": f"The local model stopped: {error}. It may have run out of memory."}
        ending, detail = await self._ending(request, stream)
        reply = Reply(ending, stream.text, stream.thinking, stream.usage or UNBILLED, detail)
        return replace(reply, reported_model=worker.ready, sent=sent)

    async def _loaded(self, on_progress: OnProgress) -> ModelProcess:
        if self._worker is None:
            source = checked_source(self._spec.model)
            try:
                self._worker = await ModelProcess.start(self._spec.model, self._context, on_progress)
            except ProcessDied as error:
                kept = source if isinstance(source, Path) else source.folder
                raise ArenaError(
                    f"Cannot load {self._spec.model}: {error}.",
                    f"Check the free memory. If {kept} is damaged, remove it and fetch it again.",
                ) from None
        return self._worker

    @property
    def _thinks(self) -> bool:
        return self._spec.effort not in (None, "none")

    def _parameters(self, request: Request) -> dict[str, Any]:
        choices = (request.temperature, self._spec.temperature, TEMPERATURE)
        return {
            "max_tokens": request.max_tokens,
            "temperature": next(choice for choice in choices if choice is not None),
            # To llama.cpp the largest 32-bit seed means a random one.
            "seed": request.seed % (2**32 - 1),
            "chat_template_kwargs": {"enable_thinking": self._thinks},
        }

    def _prompt(self, request: Request, texts: Sequence[str], file: str) -> dict[str, Any]:
        system = request.system
        if "smollm3" in file.lower() and not self._thinks:
            # This drops the chat template's preamble, which holds today's date.
            system += " /system_override"
        messages = [("system", system), *zip(cycle(("user", "assistant")), texts)]
        body: dict[str, Any] = {
            "messages": [{"role": role, "content": storable(text)} for role, text in messages if text],
            "stream": True,
            "stream_options": {"include_usage": True},
            # This yields a chunk, and so a chance to cancel, after each batch of the prompt.
            "return_progress": True,
        }
        if request.schema and self._thinks:
            # Only the runtime knows where this model's thinking ends and its JSON begins.
            body["response_format"] = {"type": "json_schema", "json_schema": {"schema": request.schema}}
        elif request.schema:
            body["grammar"] = grammar(request.schema, self._spec.wants_short_prompts)
        return body

    async def _ending(self, request: Request, stream: _Stream) -> tuple[Ending, str]:
        error, usage = stream.error, stream.usage
        if error.get("type") == "exceed_context_size_error":
            prompt, context = error["n_prompt_tokens"], error["n_ctx"]
            detail = f"The prompt has {prompt:,} tokens, and the model's context holds {context:,}."
            grown = prompt < MAX_CONTEXT and await self._grow(context, prompt + request.max_tokens)
            return "adjusted" if grown else "rejected", detail
        if error:
            return "rejected" if error.get("code") == 400 else "failed", error["message"]
        if stream.finish == "length":
            if usage and usage.output < request.max_tokens:
                await self._grow(usage.input + usage.output, usage.input + 2 * request.max_tokens)
                return "truncated", "The reply filled the model's context."
            return "truncated", f"The reply reached the limit of {request.max_tokens:,} tokens."
        if stream.finish is None:
            return "failed", "The reply broke off."
        return ("complete", "") if stream.text.strip() else ("empty", "The reply was empty.")

    async def _grow(self, context: int, needed: int) -> bool:
        """Makes the next call load a larger context.

        Returns False if the model's limit or ours is reached.
        """
        if context < self._context or self._context >= MAX_CONTEXT:
            return False
        self._context = min(MAX_CONTEXT, 1 << needed.bit_length())
        await self.close()
        return True
