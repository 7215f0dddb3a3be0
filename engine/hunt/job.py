"""The job of a hunt: asks batches of new questions until each suspected weakness is settled.

Each question is played as a game of one round.
"""

import json
import time
from collections import Counter
from collections.abc import Sequence
from random import Random

from livingarena.engine.analysis.hunts import RISK, Hunt
from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.control import Halt, Outage
from livingarena.engine.config.arena import Arena
from livingarena.engine.hunt.choosing import Choice, next_wave
from livingarena.engine.hunt.describing import describe, is_due
from livingarena.engine.hunt.targets import Targets, originals
from livingarena.engine.play.scheduler import Scheduler
from livingarena.engine.prompts import block
from livingarena.engine.rules.aims import Aim
from livingarena.engine.rules.facts import GamePlanned
from livingarena.engine.rules.features import Feature
from livingarena.engine.rules.hunt_facts import GameAimed, HuntBegun, PatternsDescribed
from livingarena.engine.rules.kind_dealing import SMALL_MODEL_KINDS, WORDINGS
from livingarena.engine.rules.ledger import Game
from livingarena.engine.rules.types import Wording
from livingarena.engine.sessions.hunts import Observer, current_hunt
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.samples import cut_off_samples, follow_answerer
from livingarena.engine.subjects.question_kinds import QuestionKind
from livingarena.engine.text import clip

_EARLIER_SHOWN, _LONGEST_EARLIER = 12, 300


async def hunt(run: RunContext, model: str, askers: Sequence[str], questions: int) -> None:
    """Goes on with the model's hunt, or begins one, until it has asked so many `questions` in all."""
    bank = run.ledger.bank
    if changed := follow_answerer(
        bank, run.arena, run.session.prompts(), model, cut_off_samples(run.session)
    ):
        run.save(changed)
    run.versions.watch(model, bank.standing_sample(model), frozen=not run.arena.is_probe)
    run.versions.watch_panel()
    targets: dict[int, Targets] = {}
    while True:
        await run.journal.committed()
        observer = Observer(run.session, run.ledger)
        # A model that shows a new version on the way gets a new hunt, since the old results are not its own.
        if (begun := current_hunt(run.session, run.ledger, model)) is None:
            number = run.session.count(HuntBegun) + 1
            run.save(HuntBegun(time.time(), number, model, bank.standing_sample(model)))
            continue
        state = observer.hunt(begun)
        if is_due(state) and not state.unfinished and len(state.games) < questions:
            await _describe(run, observer, state, askers[0])
            continue
        if begun.number not in targets:
            targets[begun.number] = targets_of(state, run.session, run.arena)
        games = state.unfinished or _plan_wave(run, observer, state, targets[begun.number], askers, questions)
        if not games:
            return
        try:
            await Scheduler(run).play(games)
        except Halt as halt:
            if halt.stop.cause == "budget":
                raise run.budget.too_little("the hunt's next question") from None
            raise


def kinds_of(arena: Arena) -> tuple[QuestionKind, ...]:
    """The kinds of question that a hunt tries. The user chooses which ones the model should cope with."""
    return (arena.subject and arena.subject.kinds) or ("direct",)


def targets_of(state: Hunt, session: Session, arena: Arena) -> Targets:
    return Targets(state, session.subject, session.passages(), kinds_of(arena))


def wave_rng(seed: int, state: Hunt) -> Random:
    """The source of chance for a hunt's next wave, which is the same after an interruption."""
    return Random(f"hunt {seed} {state.begun.number} {state.waves}")


async def _describe(run: RunContext, observer: Observer, state: Hunt, describer: str) -> None:
    try:
        patterns = await describe(run, describer, observer, state)
    except Outage as outage:
        raise Halt(f"The failures could not be described. {outage}") from None
    run.save(PatternsDescribed(state.begun.number, describer, json.dumps(patterns)))


def _plan_wave(
    run: RunContext, observer: Observer, state: Hunt, targets: Targets, askers: Sequence[str], questions: int
) -> list[Game]:
    rng, priors, games = wave_rng(run.arena.seed, state), targets.priors(state), []
    uses = Counter(seen.result.question.passage for seen in state.saved)
    uses.update(number for game in state.games for number in json.loads(game.passages or "[]"))
    to_reword = [seen.result.question for seen in originals(state)]
    rng.shuffle(to_reword)
    for choice in next_wave(state, targets, rng)[: max(questions - len(state.games), 0)]:
        risk = RISK * priors[choice.suspect] if choice.suspect else 0.0
        aim = Aim(state.begun.number, state.waves + 1, choice.role, choice.suspect, risk)
        if aim.target and aim.kind == "reworded":
            if not to_reword:
                continue
            original = to_reword.pop()
            aim = aim._replace(original=original.id, wording=_wording(aim.target, rng))
            passage: int | None = original.passage
        else:
            passage = _passage(choice, state, targets, uses, rng)
            instruction = targets.instruction(aim.target) if aim.target else ""
            aim = aim._replace(instruction=instruction, avoid=_earlier(observer, state, aim, passage))
        uses[passage or 0] += 1
        # Askers differ in how hard their questions are, so chance decides who writes each one.
        able = [name for name in askers if _can_write(run.arena, name, aim.kind)]
        asker, number = rng.choice(able or askers), len(run.ledger.games) + 1
        hand = "" if passage is None else json.dumps([passage])
        run.save(GamePlanned(number, asker, state.begun.model, "hunt", 1, hand))
        run.save(GameAimed(number, aim.to_json()))
        games.append(run.ledger.games[number])
    return games


def _can_write(arena: Arena, asker: str, kind: QuestionKind) -> bool:
    return kind in SMALL_MODEL_KINDS or not arena.spec(asker).wants_short_prompts


def _wording(suspect: Feature, rng: Random) -> Wording:
    return rng.choice([wording for wording in WORDINGS if suspect.value in (wording, "reworded")])


def _passage(choice: Choice, state: Hunt, targets: Targets, uses: Counter[int], rng: Random) -> int | None:
    if choice.suspect and choice.rival:
        return targets.passage_between(choice.suspect, choice.rival, uses, rng)
    if choice.suspect and choice.role == "outside":
        return targets.passage_outside([choice.suspect], uses, rng)
    if choice.suspect and choice.role == "clear":
        return targets.passage_outside([choice.suspect, *state.confirmed], uses, rng)
    return targets.passage_within(choice.suspect, uses, rng)


def _earlier(observer: Observer, state: Hunt, aim: Aim, passage: int | None) -> str:
    """The earlier questions that an asker is likeliest to repeat, as text for its prompt.

    The text does not say how any of them was answered.
    """
    if passage is None:
        alike = [seen for seen in state.fresh if seen.aim and seen.aim.suspect == aim.suspect]
    else:
        alike = [seen for seen in state.observations if seen.result.question.passage == passage]
    questions = [seen.result.question for seen in alike if seen.result.question.kind == aim.kind]
    texts = (observer.texts[question.id].text for question in questions[-_EARLIER_SHOWN:])
    return "\n".join(block("question", clip(text, _LONGEST_EARLIER)) for text in texts)
