"""Having a model read the failures, and describe the patterns that it sees in them."""

from collections.abc import Sequence
from importlib import resources
from random import Random

from livingarena.engine.analysis.hunts import Hunt
from livingarena.engine.analysis.suspects import MOST_PATTERNS, Observation
from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Undecided
from livingarena.engine.calls.replies import Unreadable, flat_schema, own_object
from livingarena.engine.play.attempt import About, AttemptContext
from livingarena.engine.prompts import Prompt, block
from livingarena.engine.rules.digests import digest
from livingarena.engine.rules.facts import CallEnded
from livingarena.engine.sessions.hunts import Observer
from livingarena.engine.text import clip_middle, one_line, storable

_FEWEST_FAILURES = 3
_FIELDS = tuple(f"pattern_{number}" for number in range(1, MOST_PATTERNS + 1))
_SHOWN, _SHOWN_TO_A_SMALL_MODEL = 20, 6
"""How many failures a model reads to find patterns. It also reads as many correctly answered questions."""
_LONGEST_TEXT, _LONGEST_PATTERN = 500, 200
_NONE = ("", "none", "n/a", "null")


def is_due(hunt: Hunt) -> bool:
    """Whether a hunt now has enough failures for a model to describe their patterns, and none has yet."""
    return hunt.described is None and sum(1 for seen in _readable(hunt) if seen.missed) >= _FEWEST_FAILURES


def _readable(hunt: Hunt) -> list[Observation]:
    """The results that a model reads to find patterns in the failures: those on direct, unaimed questions.

    Other kinds are left out, since a question that is written to test a pattern is always a direct one.
    """
    unaimed = (seen for seen in hunt.observations if not seen.aim or seen.aim.role == "control")
    return [seen for seen in unaimed if seen.result.question.kind == "direct"]


async def describe(run: RunContext, describer: str, observer: Observer, hunt: Hunt) -> list[str]:
    """The patterns in a model's failures, each in a sentence. Raises `Outage` or `Halt`."""
    results, model = _readable(hunt), hunt.begun.model
    shuffled = Random(f"failures {run.arena.seed}").sample(results, len(results))
    most = _SHOWN_TO_A_SMALL_MODEL if run.arena.spec(describer).wants_short_prompts else _SHOWN
    failures = [seen for seen in shuffled if seen.missed][:most]
    prompt = _prompt(observer, failures, [seen for seen in shuffled if not seen.missed][:most])
    # Every call needs a place, and this one is saved under the first failure that it shows.
    attempt = AttemptContext(run, *failures[0].result.question.id)
    about = About("patterns", 0, digest(prompt.user))
    run.session.read_into(attempt.saved, attempt.question_id, (CallEnded,), "basis = ?", about.basis)
    schema = flat_schema(explanation=None, **dict.fromkeys(_FIELDS))
    try:
        return await attempt.consult(
            describer, "label", prompt, lambda call: _read(call, prompt), schema, about
        )
    except (Unreadable, Undecided):
        run.note(describer, "adjusted", f"{describer} gave no usable description of the failures of {model}.")
        return []


def _prompt(observer: Observer, failures: Sequence[Observation], passes: Sequence[Observation]) -> Prompt:
    def shown(seen: Observation) -> str:
        result = seen.result
        text, sample = observer.texts[result.question.id], result.graded.sample
        texts = {"question": text.text, "gold": text.gold}
        if seen.missed:
            given = observer.session.attempt(result.question.id, sample).answers[result.answerer, sample]
            texts["reply"] = given.text or "(It gave no answer.)"
        blocks = (block(tag, clip_middle(text, _LONGEST_TEXT)) for tag, text in texts.items())
        return "\n".join(("MISSED" if seen.missed else "ANSWERED CORRECTLY", *blocks))

    system = resources.files("livingarena.prompts").joinpath("describe_failures.md").read_text("utf-8")
    return Prompt(
        system.strip(), "\n\n".join((*map(shown, (*failures, *passes)), "Give your patterns as JSON."))
    )


def _read(call: CallEnded, prompt: Prompt) -> list[str]:
    fields, _ = own_object(call.text, _FIELDS[0], prompt.user)
    texts = (text for name in _FIELDS if type(text := fields.get(name)) is str)
    patterns = (one_line(storable(text), _LONGEST_PATTERN).rstrip(".") for text in texts)
    return list(dict.fromkeys(pattern for pattern in patterns if pattern.casefold() not in _NONE))
