"""The `person` provider, for a human player. The app shows each request, and returns what was typed."""

import asyncio
import re
from collections.abc import Mapping
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import NamedTuple

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.base import Model, OnProgress, OnText, Reply, Request
from livingarena.engine.providers.registry import open_model
from livingarena.engine.rules.types import Purpose

_SPECIAL = re.compile(r'["\\\x00-\x1f]')


class Turn(NamedTuple):
    """A request that waits for the person. Any thread may reply to it."""

    purpose: Purpose
    typed: Future[str]

    def reply(self, text: str) -> None:
        # The run may have been stopped since the turn was shown.
        with suppress(InvalidStateError):
            self.typed.set_result(text)


class PersonModel:
    """The adapter for a human player. It works only after an interface has supplied it through `open`."""

    def __init__(self, spec: ModelSpec | None = None) -> None:
        self._is_present = False
        self._turn: Turn | None = None

    def open(self, spec: ModelSpec) -> Model:
        """Returns this adapter for a person, and the usual one for any model. Pass it to `Run.supply`."""
        if not spec.is_person:
            return open_model(spec)
        self._is_present = True
        return self

    @property
    def turn(self) -> Turn | None:
        """The request that waits for the person now, if there is one."""
        turn = self._turn
        return turn if turn and not turn.typed.done() else None

    async def prepare(self, on_progress: OnProgress) -> None:
        if not self._is_present:
            raise ArenaError(
                "A person plays in this game, and can only do so in the app.",
                'Run livingarena-tui, and choose "Play a model".',
            )

    async def preflight(self) -> Reply | None:
        return None

    async def complete(self, request: Request, on_text: OnText) -> Reply:
        turn = self._turn = Turn(request.purpose, Future())
        return Reply("complete", await asyncio.wrap_future(turn.typed))

    async def close(self) -> None:
        """Does nothing, since there is nothing to release."""


def as_askers_reply(fields: Mapping[str, str]) -> str:
    """The JSON object in which an asker gives a question.

    It has only \\u escapes, since the reply parser reads a short escape such as \\n before "eq" as LaTeX.
    """

    def quoted(text: str) -> str:
        return '"' + _SPECIAL.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + '"'

    return "{" + ", ".join(f"{quoted(name)}: {quoted(text)}" for name, text in fields.items()) + "}"
