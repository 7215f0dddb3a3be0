"""Takes an answer from a file. No call is made, so nothing is limited, charged or tried again."""

import json

from livingarena.engine.calls.control import Halt, Outage
from livingarena.engine.calls.thinking import split_thinking
from livingarena.engine.play.attempt import AttemptContext
from livingarena.engine.providers.base import Request
from livingarena.engine.providers.custom.answer_file import FileModel
from livingarena.engine.rules.facts import AnswerGiven
from livingarena.engine.sessions.answer_files import ids_of
from livingarena.engine.sessions.sources import ENTRY
from livingarena.engine.table_files.answers import still_changing


async def recorded_answer(attempt: AttemptContext, answerer: str, sample: int) -> AnswerGiven:
    """The answer in a model's file to the attempt's question. Raises `Outage` or `Halt`."""
    run, asked = attempt.run, attempt.saved.question
    endpoint = run.endpoints[answerer]
    assert asked and isinstance(endpoint.model, FileModel)
    await run.control.check()
    if endpoint.stopped:
        raise Outage(endpoint.stopped)
    if endpoint.model.file.digest != run.versions.version(answerer).sources.get(ENTRY):
        raise Halt(str(still_changing(endpoint.spec.model)))
    ids = ids_of(run.ledger.bank.questions[attempt.question_id])
    request = Request("answer", "", asked.question, endpoint.token_cap, question_ids=ids)
    reply = await endpoint.model.complete(request, lambda *_: None)
    if reply.ending not in ("complete", "truncated"):
        raise Outage(f"{reply.detail}.")
    # A batch job saves a model's thinking with its reply, and judges never see thinking.
    split = split_thinking(run.scrub.text(reply.text), asked.question)
    given = AnswerGiven(*attempt.at, answerer, reply.ending == "truncated", split.reply, sample=sample)
    if reply.contexts is not None:
        given.contexts = json.dumps(list(map(run.scrub.text, reply.contexts)))
    if not split.reply.strip():
        given.text, given.no_answer = "", "empty" if split.ended else "cut_off"
    return given
