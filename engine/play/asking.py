"""Getting a round's question: dealing its passages, asking for it, and finding its quote."""

import json
from collections.abc import Mapping, Sequence
from random import Random

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.replies import question_schema, read_program, read_question
from livingarena.engine.play.attempt import AttemptContext
from livingarena.engine.play.programs import run_program
from livingarena.engine.prompts import Earlier
from livingarena.engine.rules.dealing import Deal, hand_size
from livingarena.engine.rules.facts import PassagesDealt, QuestionAsked
from livingarena.engine.rules.repeats import fingerprint
from livingarena.engine.rules.types import Dimension
from livingarena.engine.subjects.code import essence, program_in
from livingarena.engine.subjects.passages import find_quote


async def ask(
    attempt: AttemptContext, asker: str, history: Sequence[Earlier], hits: Mapping[Dimension | None, int]
) -> QuestionAsked:
    """Raises `Unreadable`, `Undecided`, `Outage` or `Halt`."""
    if attempt.saved.question:
        return attempt.saved.question
    run, deal = attempt.run, _deal(attempt, asker)
    prompt = run.prompts(asker).ask(
        attempt.key.round, history, hits, attempt.seed("topic"), attempt.match_code, deal
    )
    schema = question_schema(run.subject)
    if not run.subject.judged:
        read = await attempt.consult(asker, "ask", prompt, lambda call: read_program(call.text), schema)
        return await run_program(attempt, asker, read)
    read = await attempt.consult(
        asker, "ask", prompt, lambda call: read_question(call.text, bool(deal)), schema
    )
    asked = QuestionAsked(*attempt.at, *read)
    if passage := deal and next((each for each in deal.passages if find_quote(read.quote, each.text)), None):
        asked.passage, asked.source = passage.number, passage.source
    attempt.save(asked)
    return asked


def fingerprint_of(run: RunContext, asked: QuestionAsked) -> int:
    if run.documents and asked.passage:
        return run.documents.fingerprint(asked)
    if not run.subject.judged:
        # Without the stated answer, so that an asker cannot try one guess after another.
        return fingerprint("", essence(program_in(asked.question)))
    return fingerprint(asked.question, asked.gold)


def _deal(attempt: AttemptContext, asker: str) -> Deal | None:
    """It is saved before the call, since it rests on how other matches stand."""
    if not (documents := attempt.run.documents):
        return None
    if attempt.saved.deal is None:
        size = hand_size(attempt.run.arena.spec(asker).wants_short_prompts)
        new = documents.dealer(attempt.key).deal(size, Random(attempt.seed("deal")))
        numbers = json.dumps([each.number for each in new.passages])
        attempt.save(PassagesDealt(*attempt.at, new.dimension, numbers, new.aimed))
    saved = attempt.saved.deal
    assert saved
    return Deal(saved.dimension, [documents[number] for number in saved.numbers], saved.aimed)
