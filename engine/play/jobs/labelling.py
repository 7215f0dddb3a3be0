"""The job in which a model reads and labels rounds, for the two model-labelled analyses.

It names the flaw of each vetoed question, and says whether an asker's plan for a bonus question builds on an
earlier miss.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib import resources

from livingarena.engine.analysis.labels import LABELLED, LABELS, LabelKind, eligible
from livingarena.engine.analysis.wording import listed
from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Halt, Outage, Undecided
from livingarena.engine.calls.replies import Unreadable, flat_schema, own_object, read_choice
from livingarena.engine.config.arena import Arena
from livingarena.engine.costs.forecast import Forecast
from livingarena.engine.play.attempt import About, AttemptContext
from livingarena.engine.play.plan import Plan, lower
from livingarena.engine.prompts import Prompt, block
from livingarena.engine.rules.facts import CallEnded, RoundLabelled
from livingarena.engine.rules.ledger import Ledger, Round
from livingarena.engine.rules.transcript import Attempt
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import clip, counted, dollars

AT_ONCE = 64
MAX_BLOCK = 8000
_PROMPTS: dict[LabelKind, str] = {"self_harm_mode": "label_self_harm.md", "bonus_intent": "label_intent.md"}


@dataclass(frozen=True, kw_only=True)
class LabelPlan(Plan[int]):
    """The plan of a labelling job, whose run returns the number of rounds that got no usable label."""

    calls: int
    """The number of rounds to label, each in one call."""
    sentence: str
    """A sentence for the user on what would be labelled, and at what cost."""


def label_plan(
    session: Session, arena: Arena, ceiling: float | None, model: str, kinds: Sequence[LabelKind]
) -> LabelPlan:
    waiting = [kind for kind, _ in _unlabelled(session, session.ledger(), kinds)]
    spend = session.spend()
    per_call = Forecast(arena, spend, session.prompts()).call(model, "label")
    sentence = "Nothing is left to label."
    if waiting:
        what = listed([counted(waiting.count(kind), LABELLED[kind]) for kind in dict.fromkeys(waiting)])
        basis = "assumed lengths" if per_call.basis == "assumed" else "this session's labels so far"
        cost = "at an unknown price"
        if per_call.usd is not None:
            cost = f"for about {dollars(per_call.usd * len(waiting))}, going by {basis}"
        sentence = f"{arena.label(model)} would label {what}, {cost}."
        if (budget_usd := lower(arena.budget_usd, ceiling)) is not None:
            sentence += (
                f" The budget has {dollars(budget_usd - spend.total.usd)} left, and labelling stops there."
            )
    return LabelPlan(
        path=session.path,
        arena=arena,
        job=partial(_label_all, model=model, kinds=kinds),
        workload={(model, "label"): len(waiting)},
        ceiling=ceiling,
        calls=len(waiting),
        sentence=sentence,
    )


async def _label_all(run: RunContext, model: str, kinds: Sequence[LabelKind]) -> int:
    waiting = _unlabelled(run.session, run.session.ledger(), kinds)[::-1]
    results: list[bool] = []

    async def work() -> None:
        try:
            while waiting:
                results.append(await _label(run, model, *waiting.pop()))
        except (Halt, Outage):
            waiting.clear()
            raise

    await asyncio.gather(*(run.spawn(work()) for _ in range(AT_ONCE)))
    return results.count(False)


def _unlabelled(
    session: Session, ledger: Ledger, kinds: Sequence[LabelKind]
) -> list[tuple[LabelKind, Round]]:
    """Returns the rounds that need a label, each with the kind of label.

    They are in the order of play, so that a run that stops early has labelled some of every asker's.
    """
    done = {(fact.kind, fact.key) for fact in session.facts(RoundLabelled)}
    rounds = ((kind, scored) for kind in kinds for scored in eligible(ledger, kind))
    waiting = [(kind, scored) for kind, scored in rounds if (kind, scored.key) not in done]
    return sorted(waiting, key=lambda pair: pair[1].seq)


async def _label(run: RunContext, model: str, kind: LabelKind, scored: Round) -> bool:
    attempt = AttemptContext(
        run, *scored.question_id, run.session.transcript(scored.key).attempts[scored.attempt]
    )
    prompt, labels = _prompt(kind, attempt.saved), LABELS[kind]

    def read(call: CallEnded) -> str:
        return labels[read_choice(own_object(call.text, "label", prompt.user)[0], "label", labels)]

    try:
        label = await attempt.consult(
            model, "label", prompt, read, flat_schema(explanation=None, label=labels), About(kind)
        )
    except (Unreadable, Undecided):
        return False
    attempt.save(RoundLabelled(*attempt.at, kind, model, label))
    return True


def _prompt(kind: LabelKind, attempt: Attempt) -> Prompt:
    asked = attempt.question
    assert asked, "only a round with a question is eligible"
    data = [("plan", asked.plan)]
    if kind == "self_harm_mode":
        data = [("question", asked.question), ("gold", asked.gold), ("verification", asked.verification)]
        data += [
            ("veto", vote.explanation) for vote in attempt.panel("validate") if vote.verdict == "INVALID"
        ]
    blocks = "\n\n".join(block(tag, clip(text, MAX_BLOCK)) for tag, text in data)
    return Prompt(_system(kind), f"{blocks}\n\nGive your label as JSON.")


@cache
def _system(kind: LabelKind) -> str:
    return resources.files("livingarena.prompts").joinpath(_PROMPTS[kind]).read_text("utf-8").strip()
