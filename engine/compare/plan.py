"""What a comparison will take and what it can detect, worked out before any call."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, get_args

from livingarena.engine.compare import MOST_SAMPLES
from livingarena.engine.compare import history as saved
from livingarena.engine.compare.checking import recheck_size
from livingarena.engine.compare.costs import with_costs
from livingarena.engine.compare.evidence import PairedResults
from livingarena.engine.compare.fixes import questions_to_ask
from livingarena.engine.compare.job import compare, unfinished_self_play
from livingarena.engine.compare.looks import LEAST_MARGIN
from livingarena.engine.compare.power import Prospect, likely_accuracy
from livingarena.engine.compare.preparing import prepare
from livingarena.engine.compare.results import Comparison
from livingarena.engine.compare.saved import ComparisonTerms, SavedComparison
from livingarena.engine.compare.wording import scope_in_words, size
from livingarena.engine.config.arena import Arena
from livingarena.engine.costs.estimate import own_cost_notes
from livingarena.engine.costs.forecast import Forecast
from livingarena.engine.costs.workload import (
    Workload,
    answer_calls,
    call_count,
    combined,
    grading_calls,
    round_calls,
)
from livingarena.engine.errors import ArenaError
from livingarena.engine.play.continuing import differences
from livingarena.engine.play.drift import answers_to_check, grades_to_check
from livingarena.engine.play.plan import Plan, lower
from livingarena.engine.play.readiness import check_models
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.types import Scope
from livingarena.engine.sessions.answer_files import check_answers, texts_with
from livingarena.engine.sessions.questions import question_texts
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.updating import plan_update
from livingarena.engine.text import counted, dollars

MAX_MARGIN = 0.5
# Part of the risk is spent when the first questions run out, so it then takes more than it would have.
_EXTRA = 1.2
_LEAST_GROWTH = 1.5
_LOWEST_YIELD = 0.3
_FAIR_CHANCE = 0.85
_QUESTIONS_A_PASSAGE = 5
"""The most questions that are asked for on one passage, since further ones are mostly repeats."""


class Writing(NamedTuple):
    """An estimate of the self-play that would write more questions for a comparison."""

    writers: tuple[str, ...]
    games: int
    """The number of new games. Any unfinished ones are played as well."""
    questions: int
    calls: int
    usd: float | None


class Outlook(NamedTuple):
    """An estimate of what a comparison will take and detect. Stopping early takes fewer calls."""

    questions: int
    enough_questions: int
    """The number of questions that it takes to reach the right verdict nine times in ten."""
    samples: int
    """The most times that each model should have to answer each question."""
    saved_answers: int
    calls: int
    """The calls to answer every question `samples` times, if a majority of the panel grades each answer."""
    usd: float | None
    """The cost of those calls in dollars, or None if a price is unknown."""
    affordable_questions: int
    """The number of questions that the budget pays for."""
    detectable_drop: float | None
    """The smallest drop that the affordable questions detect nine times in ten, or None if none."""
    chance_of_held: float
    """The chance that an unchanged model is held."""
    chance_on_these: float
    """The chance that an unchanged model is held under the scope `these`."""


@dataclass(frozen=True, kw_only=True)
class ComparisonPlan(Plan[None]):
    """A comparison that is ready to run, with its estimates."""

    record: SavedComparison
    """The comparison as it stood when the plan was made."""
    outlook: Outlook
    writing: Writing | None
    """How more questions could be written, or None if no other model can, or the documents have run out."""
    write_more: bool
    everything: bool
    flags: tuple[str, ...]
    """What has put saved results out of date, and what may make the comparison unfair."""
    limited: bool
    """Whether the baseline can no longer be asked, so that new questions would not help."""

    @property
    def terms(self) -> ComparisonTerms:
        return self.record.terms

    @property
    def has_work(self) -> bool:
        """False if there is no question to ask, and none is to be written."""
        return bool(self.outlook.questions or (self.writing and self.write_more))

    def result(self) -> Comparison:
        """The result of this comparison as the session stands now. It is never an earlier comparison's."""
        with Session(self.path) as session:
            numbers = [n for n in saved.comparison_numbers(session, self.terms) if n >= self.record.number]
            record = next(iter(saved.saved_records(session, numbers[:1])), self.record)
            ledger = session.ledger(with_comparisons=True)
            found = with_costs(session, ledger, saved.comparison(session, self.arena, ledger, record))
        if self.outlook.questions and not record.planned:
            return replace(found, sentence="Unfinished: it stopped before any question was compared.")
        return found

    def earlier_result(self) -> Comparison | None:
        """The result of the latest comparison with the same settings, which this one does not build on."""
        with Session(self.path) as session:
            found = saved.latest_comparison(session, self.terms)
            return found and with_costs(session, session.ledger(with_comparisons=True), found)

    @property
    def too_few(self) -> bool:
        """Whether the session has too few questions for a fair chance of a verdict."""
        outlook = self.outlook
        short = outlook.questions < outlook.enough_questions and outlook.chance_of_held < _FAIR_CHANCE
        return short and self.terms.margin >= LEAST_MARGIN

    @property
    def offer(self) -> str:
        """A sentence that says how to get more questions."""
        if any(self.arena.spec(name).recorded for name in self.terms.models):
            return (
                "For more questions, add them to your questions and their answers to the file, and run again."
            )
        if self.limited:
            return "For more questions, have a checkpoint answer all of them before it becomes the baseline."
        if not (writing := self.writing):
            if self.arena.subject_kind == "documents" and self.arena.in_play.askers:
                return "The documents have few questions left to give. For more, add documents or your own."
            if self.arena.questions:
                return "For more questions, add rows to your file, and run the arena with this session again."
            return "For more questions, add a third model to the session, which can then write them."
        if self.arena.is_probe:
            who = "askers" if writing.writers[0] in self.arena.askers else "judges"
            return (
                f"The {who} can write about {counted(writing.questions, 'more question')} for comparisons, "
                f"for {_cost(writing.calls, writing.usd)}."
            )
        who = "other players" if writing.writers[0] in self.arena.in_matches else "judges"
        return (
            f"The {who} can write about {counted(writing.questions, 'more question')} in unrated "
            f"self-play, for {_cost(writing.calls, writing.usd)}."
        )

    @property
    def sentences(self) -> list[str]:
        """The sentences to show before the comparison starts, apart from the `offer`."""
        return [*self._sentences(), *self.flags]

    def _sentences(self) -> Iterator[str]:
        outlook, margin = self.outlook, size(self.terms.margin)
        if self.record.design.items:
            yield "This goes on with a comparison that was stopped. An unchanged candidate keeps its answers."
        if not outlook.questions:
            yield "The session has no validated question that neither of these models wrote."
            return
        early = "" if self.everything else "; it stops as soon as the verdict is in"
        times = f" up to {outlook.samples} times" if outlook.samples > 1 else ""
        yield (
            f"The session has {counted(outlook.questions, 'question')} that neither model wrote, and "
            f"{counted(outlook.saved_answers, 'answer')} to reuse. Answering all{times} would take "
            f"{_cost(outlook.calls, outlook.usd)}{early}."
        )
        if outlook.affordable_questions < outlook.questions:
            yield f"The budget pays for about {counted(outlook.affordable_questions, 'question')}."
        if drop := outlook.detectable_drop:
            yield (
                f"That detects a drop of {size(drop)} nine times in ten, and an unchanged model has about a "
                f"{outlook.chance_of_held:.0%} chance of being called held within {margin} "
                f"{scope_in_words(self.terms.scope)}."
            )
        else:
            yield "That is not enough to be sure of detecting any drop."
        if self.terms.margin < LEAST_MARGIN:
            yield f"At {margin}, expect only a better candidate to be held. For 3%, give a margin of 3."
        if self.too_few:
            yield f"Too few questions: a margin of {margin} takes about {outlook.enough_questions:,}."
        if self.too_few and self.record.repeatable == "both":
            steady = "A model that always gives the same answers is held, however few the questions are."
            if self.terms.scope == "these":
                yield f"That is for a model whose answers vary. {steady}"
            else:
                yield (
                    "If these questions are your test suite, --scope these gives a verdict on them alone. An "
                    f"unchanged model then has about a {outlook.chance_on_these:.0%} chance of being held. "
                    f"{steady}"
                )


def comparison_plan(
    session: Session,
    arena: Arena,
    ceiling: float | None,
    terms: ComparisonTerms,
    write_more: bool,
    everything: bool,
) -> ComparisonPlan:
    """Checks a comparison's settings and estimates its cost, with no call.

    Raises `ArenaError` if they are bad.
    """
    _check(session, arena, terms)
    update, spend = plan_update(session, arena, arena, plays=False), session.spend()
    ledger = update.ledger
    record, _, changes = prepare(session, arena, ledger, terms, everything)
    so_far = saved.gather(ledger, record)
    forecast = Forecast(arena, spend, session.prompts())
    evidence = replace(so_far, design=record.design + saved.extension(session, arena, ledger, record))
    budget_usd = lower(arena.budget_usd, ceiling)
    left = math.inf if budget_usd is None else budget_usd - spend.total.usd
    writing, writing_calls = _writing(arena, ledger, forecast, evidence)
    has_file = any(arena.spec(name).recorded for name in terms.models)
    if (limited := bool(saved.only_questions(arena, ledger, record))) or has_file:
        writing = None
    about_files = list(_check_files(session, arena, ledger, record, evidence)) if has_file else []

    workload = _answering(arena, evidence, len(evidence.design.items))
    for name, sample in record.samples.items():
        # A reply that is only graded again needs no call to its model, which may be gone.
        replied = ledger.bank.answered(name, sample)
        missing = (need.item for need in evidence.missing(len(evidence.design.items)) if need.model == name)
        if replied and not (left_to_ask := sum(1 for item in missing if item.id not in replied)):
            workload.pop((name, "answer"), None)
        elif replied:
            workload[name, "answer"] = left_to_ask
    if writing and write_more:
        answers = answer_calls(arena, dict.fromkeys(terms.models, writing.questions))
        workload = combined(workload, writing_calls, answers)
    # Even with no answer left to get, the saved ones are checked.
    checks = _checks(arena, ledger, record, len(evidence.design.items))
    outlook = _outlook(arena, forecast, evidence, left, checks)
    workload = combined(workload, checks, _repeating(arena, evidence, outlook.samples))
    about_hunts = []
    if hunted := len(questions_to_ask(session, arena, ledger, record)):
        fixing = answer_calls(arena, {terms.candidate: hunted})
        workload = combined(workload, fixing)
        about_hunts.append(
            f"After the verdict, the candidate answers the {counted(hunted, 'question')} of the confirmed "
            f"weaknesses, for {_cost(call_count(arena, fixing), forecast.usd(fixing))}."
        )
    if any(workload.values()):
        # The last seats are called only when the first ones disagree.
        workload = combined(workload, {(judge, "grade"): 0 for judge in arena.judges})
    else:
        workload = {}
    writers, games = (writing.writers, writing.games) if writing and write_more else ((), 0)
    return ComparisonPlan(
        path=session.path,
        arena=arena,
        job=partial(compare, terms=terms, writers=writers, games=games, everything=everything),
        workload=workload,
        ceiling=ceiling,
        dispensable=(terms.baseline,) if ledger.bank.answered(terms.baseline, record.baseline_sample) else (),
        record=record,
        outlook=outlook,
        writing=writing,
        write_more=write_more,
        everything=everything,
        flags=(
            *about_hunts,
            *update.changes,
            *changes,
            *about_files,
            *own_cost_notes(arena, terms.models),
            *saved.fairness_flags(arena, ledger, record),
        ),
        limited=limited,
    )


def _check_files(
    session: Session, arena: Arena, ledger: Ledger, record: SavedComparison, evidence: PairedResults
) -> Iterator[str]:
    """Checks each file from which an answer is still to be read, and yields any notes about it."""
    if arena.spec(record.terms.candidate).recorded:
        # A verdict on its saved answers would say nothing of what its file holds now.
        check_models(arena, [record.terms.candidate])
    ids = [item.id for item in evidence.design.items if item.id not in evidence.struck]
    texts = texts_with(question_texts(session))
    for name, sample in record.samples.items():
        spec = arena.spec(name)
        if spec.recorded and not spec.from_session and not ledger.bank.answered(name, sample).issuperset(ids):
            yield from check_answers(arena, name, [ledger.bank.questions[id] for id in ids], texts)


def _answering(arena: Arena, evidence: PairedResults, questions: int) -> Workload:
    """The calls for both models' first answers to the first `questions` questions."""
    return answer_calls(arena, Counter(need.model for need in evidence.missing(questions)))


def _repeating(arena: Arena, evidence: PairedResults, samples: int) -> Workload:
    """The calls for the further samples, up to `samples` samples in all."""
    needs = evidence.missing(len(evidence.design.items), samples) if samples > 1 else []
    return answer_calls(arena, Counter(need.model for need in needs if need.repeat))


def _checks(arena: Arena, ledger: Ledger, record: SavedComparison, questions: int) -> Workload:
    """The calls that the checks of saved results usually take."""
    baseline, candidate = record.terms.models
    old, new = (len(ledger.bank.answered(model, record.samples[model])) for model in record.terms.models)
    sizes = {
        baseline: 0 if record.unchecked else min(old, answers_to_check(questions)),
        candidate: recheck_size(new),
    }
    asked = {model: size for model, size in sizes.items() if size and not arena.spec(model).recorded}
    graded = min(old + new, grades_to_check(questions))
    return combined(answer_calls(arena, asked), grading_calls(arena, graded)) if questions else {}


def _prospect(evidence: PairedResults) -> Prospect:
    grades = list(evidence.baseline.values())
    accuracy = likely_accuracy(grades.count("correct"), len(grades))
    most = MOST_SAMPLES if evidence.repeatable == "both" else 1
    return Prospect(evidence.terms.margin, evidence.terms.scope, accuracy, most)


def _check(session: Session, arena: Arena, terms: ComparisonTerms) -> None:
    if not 0 <= terms.margin <= MAX_MARGIN:
        raise ArenaError(
            f"A margin of {size(terms.margin)} is out of range.",
            f"Give the drop in accuracy that you can accept, from 0 to {size(MAX_MARGIN)}.",
        )
    if terms.scope not in get_args(Scope):
        raise ArenaError(f"There is no scope called {terms.scope!r}.", 'Give "similar" or "these".')
    if terms.baseline == terms.candidate:
        raise ArenaError(
            f"{terms.baseline} is both the baseline and the candidate.",
            "To test a model against itself, give it a second name in a [models.NAME] table.",
        )
    if changes := differences(session, arena):
        raise ArenaError(
            f"{session.path} holds answers from other settings: {'; '.join(changes)}.",
            "A player's games stay as they were played, so give the changed model a name of its own.",
        )


def _outlook(
    arena: Arena, forecast: Forecast, evidence: PairedResults, left: float, checks: Workload
) -> Outlook:
    items, prospect = evidence.design.items, _prospect(evidence)

    def calls(questions: int, samples: int = 1) -> Workload:
        return combined(_answering(arena, evidence, questions), _repeating(arena, evidence, samples), checks)

    def cost(questions: int, samples: int = 1) -> float:
        return forecast.usd(calls(questions, samples)) or 0.0

    samples = prospect.samples(len(items))
    affordable, times = len(items), prospect.most_samples
    if left < math.inf:
        affordable = bisect_right(range(1, len(items) + 1), max(left, 0), key=cost)
        times = 1 + bisect_right(range(2, times + 1), max(left, 0), key=partial(cost, len(items)))
    reach = (affordable, len({item.cluster for item in items[:affordable]}), times)
    power = prospect.power(*reach)
    return Outlook(
        questions=len(items),
        enough_questions=prospect.enough_questions(),
        samples=samples,
        saved_answers=2 * len(items) - len(evidence.missing(len(items))),
        calls=call_count(arena, calls(len(items), samples)),
        usd=forecast.usd(calls(len(items), samples)),
        affordable_questions=affordable,
        detectable_drop=power.detectable_drop,
        chance_of_held=power.chance_of_held,
        chance_on_these=prospect._replace(scope="these").power(*reach).chance_of_held,
    )


def _writing(
    arena: Arena, ledger: Ledger, forecast: Forecast, evidence: PairedResults
) -> tuple[Writing | None, Workload]:
    compared = saved.sides(arena, evidence.terms)
    # Two models that only played each other have the judges write for them.
    seats = (
        arena.in_play.askers or arena.in_play.players,
        () if arena.questions and not arena.askers else arena.judges,
    )
    others = (tuple(dict.fromkeys(name for name in seat if name not in compared)) for seat in seats)
    if not (writers := next(filter(None, others), ())):
        return None, {}
    have = len(evidence.design.items)
    wanted = max(_EXTRA * _prospect(evidence).enough_questions(), _LEAST_GROWTH * have) - have
    if ledger.subject.documents:
        wanted = min(wanted, _QUESTIONS_A_PASSAGE * len(ledger.subject.passage_numbers) - have)
        if wanted <= 0:
            return None, {}
    outcomes = [scored.outcome for scored in ledger.rounds if scored.asker in writers]
    share = max(_LOWEST_YIELD, (len(outcomes) - outcomes.count("self_harm") + 3) / (len(outcomes) + 4))
    unfinished = unfinished_self_play(ledger, writers)
    begun = sum(match.length - len(match.rounds) for game in unfinished for match in game.matches)
    games = max(0, math.ceil((wanted / share - begun) / (2 * arena.rounds)))
    rounds = begun + 2 * arena.rounds * games
    by_writer = dict.fromkeys(writers, rounds / len(writers))
    calls = round_calls(arena, by_writer, by_writer, share)
    return Writing(
        writers, games, round(rounds * share), round(sum(calls.values())), forecast.usd(calls)
    ), calls


def _cost(calls: int, usd: float | None) -> str:
    return f"about {counted(calls, 'call')} ({'price unknown' if usd is None else dollars(usd)})"
