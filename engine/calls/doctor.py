"""The check behind `livingarena doctor`: one tiny call to a model, to find what is wrong and
how to fix it.
"""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from livingarena.engine.calls.advice import advise, missing_key
from livingarena.engine.calls.call import GREETING, MOST_ADJUSTMENTS, TRIAL
from livingarena.engine.calls.replies import fields_so_far
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.base import Model, Reply
from livingarena.engine.providers.custom.answer_file import FileModel
from livingarena.engine.providers.custom.bot import BotModel
from livingarena.engine.providers.local.sources import checked_source, download_bytes
from livingarena.engine.providers.prices import price_of
from livingarena.engine.providers.registry import open_model
from livingarena.engine.providers.secrets import Scrubber
from livingarena.engine.table_files.answers import AnswerFile
from livingarena.engine.text import counted, dollars, megabytes, one_line

PATIENCE = 60.0


@dataclass(slots=True)
class Diagnosis:
    """What a check of one model found."""

    model: str
    problem: ArenaError | None = None
    seconds: float | None = None
    """How long the model took to reply. None if it did not reply, or was not called."""
    notes: list[str] = field(default_factory=list)


async def examine(name: str, spec: ModelSpec) -> Diagnosis:
    """Checks one model's key, address, reply and price. A problem is returned in the diagnosis."""
    found = Diagnosis(name)
    model = open_model(spec)
    try:
        if spec.lacks_key:
            raise missing_key(name, spec)
        if spec.local:
            checked_source(spec.model)
        if (size := download_bytes(spec)) != 0:
            amount = f" ({megabytes(size)})" if size else ""
            found.notes.append(f"Not called: it is downloaded when it first plays{amount}.")
            return found
        await model.prepare(lambda *_: None)
        if isinstance(model, FileModel):
            found.notes += _what_it_holds(model.file)
            return found
        async with asyncio.timeout(PATIENCE):
            await _call(name, spec, model, found)
        if await asyncio.to_thread(price_of, spec) is None:
            found.notes.append("Its price is unknown: set `price` before you use a budget.")
    except ArenaError as error:
        found.problem = error
    except TimeoutError:
        found.problem = advise(name, spec, "unreachable", f"no reply in {PATIENCE:.0f} s")
    finally:
        await model.close()
    return found


async def _call(name: str, spec: ModelSpec, model: Model, found: Diagnosis) -> None:
    """Makes the trial call and adds what it shows to `found`. Raises `ArenaError` if the call fails."""
    scrub = Scrubber([spec])
    if isinstance(model, BotModel):
        scrub.add_environment(model.environment)
    for _ in range(MOST_ADJUSTMENTS):
        began = time.monotonic()
        reply = await model.complete(
            replace(TRIAL, user=GREETING) if spec.kind.custom else TRIAL, lambda *_: None
        )
        if reply.ending != "adjusted":
            break
        found.notes.append(scrub.detail(reply.detail))
    if reply.ending == "complete" and not reply.text.strip():
        raise advise(name, spec, "failed", "the reply was empty")
    # A reasoning model may use up so small a cap on thinking, which still shows that it works.
    if reply.ending not in ("complete", "truncated"):
        raise advise(name, spec, reply.ending, scrub.detail(reply.detail))
    found.seconds = time.monotonic() - began
    if spec.kind.custom:
        found.notes += _what_it_gave(spec, reply, scrub)
    if reply.ending == "complete" and not spec.kind.custom and not fields_so_far(reply.text):
        found.notes.append(
            "It did not reply in JSON, which judges and askers must do. Try a short game first."
        )
    if reply.reported_model and reply.reported_model != spec.model:
        found.notes.append(f"Served by {scrub.detail(reply.reported_model)}.")


def _what_it_holds(file: AnswerFile) -> Iterator[str]:
    yield f"Not called: its file has {counted(len(file.rows), 'answer')}."
    for row in file.rows[:1]:
        yield f'The response to "{one_line(row.question or row.id)}" is: {one_line(row.response)}'


def _what_it_gave(spec: ModelSpec, reply: Reply, scrub: Scrubber) -> Iterator[str]:
    """Yields notes on what was read from a user's own system, so that the user can see what
    would be graded.
    """
    yield f'To "{GREETING}" it replied: {one_line(scrub.text(reply.text))}'
    if reply.contexts is not None:
        yield f"It gave {counted(len(reply.contexts), 'context')}."
    elif spec.contexts:
        yield (
            f'This reply has nothing at "{spec.contexts}". '
            "Check the contexts setting, if a reply to a greeting should have contexts."
        )
    if reply.usd is not None:
        yield f"It reported that the call cost {dollars(reply.usd)}."
