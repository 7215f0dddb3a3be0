"""Gets a model's answer to a question, for rounds, probes and comparisons alike."""

from livingarena.engine.calls.control import Undecided
from livingarena.engine.config.person import person_in
from livingarena.engine.play.attempt import About, AttemptContext
from livingarena.engine.play.recorded import recorded_answer
from livingarena.engine.play.subjects import subject_rules
from livingarena.engine.prompts import as_typed, is_asked_as_used
from livingarena.engine.providers.sim.sparring import told_prompt
from livingarena.engine.rules.facts import AnswerGiven
from livingarena.engine.rules.types import Ending, NoAnswer
from livingarena.engine.sessions.samples import nonce_of

_NO_ANSWER: dict[Ending | None, NoAnswer] = {
    "truncated": "cut_off",
    "blocked": "blocked",
    "rejected": "rejected",
    "empty": "empty",
    "failed": "failed",
}


async def answer(attempt: AttemptContext, answerer: str, sample: int, in_game: bool) -> AnswerGiven:
    """Gets a model's answer to the attempt's question, unless one is already saved in `sample`.

    A sample is one pass of a model over the questions. `in_game` says that the answer is compared with those
    given in games, where all players get the same instructions. Raises `Undecided` only for a fault that is
    not the answerer's, such as a prompt that was cut.
    """
    if given := attempt.saved.answers.get((answerer, sample)):
        return given
    asked, run, spec = attempt.saved.question, attempt.run, attempt.run.arena.spec(answerer)
    assert asked
    if spec.recorded:
        attempt.save(given := await recorded_answer(attempt, answerer, sample))
        return given
    rules = subject_rules(run)
    book = rules.book(run, asked) if spec.reads_book else ()
    as_used = not in_game and is_asked_as_used(run.forecast.prompts, spec.system_prompt)
    write_prompt = as_typed if spec.kind.custom or as_used else run.prompts(answerer).answer
    prompt, about = (
        write_prompt(asked.question, book),
        About(answerer, sample, nonce=nonce_of(run.ledger.bank, answerer, sample)),
    )
    if spec.simulated and person_in(run.arena):
        prompt = told_prompt(asked.question, asked.gold)
    given = AnswerGiven(*attempt.at, answerer, cut_off=False, text="", sample=sample)
    try:
        ended = await attempt.consult(answerer, "answer", prompt, lambda call: call, about=about)
        given.cut_off = ended.ending == "truncated"
        given.contexts = ended.contexts
        given.text = await rules.finish_answer(attempt, about, prompt, ended.text)
    except Undecided as error:
        # A vendor's server may fail on a request, but the user's own system is what is being tested.
        if error.ending not in _NO_ANSWER or (error.ending == "failed" and not spec.kind.custom):
            raise
        given.text, given.no_answer = "", _NO_ANSWER[error.ending]
    attempt.save(given)
    return given
