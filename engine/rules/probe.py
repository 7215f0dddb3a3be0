"""A probe's questions, and how each answerer did on them."""

from collections.abc import Container
from dataclasses import dataclass, replace
from typing import NamedTuple

from livingarena.engine.rules.facts import AnswerGraded
from livingarena.engine.rules.ledger import Ledger, Round
from livingarena.engine.rules.types import AnswerReason, NoAnswer, Outcome, RoundKey


class Result(NamedTuple):
    correct: bool
    no_answer: NoAnswer | None = None


def valid_questions(ledger: Ledger) -> list[Round]:
    """The brought ones, and then the others as played, in the order of scoring and without repeats."""
    first: dict[object, Round] = {each.fingerprint: each for each in ledger.brought_questions()}
    for each in ledger.rounds:
        if each.played != "self_harm" and ledger.games[each.key.game].origin == "probe":
            first.setdefault(each.fingerprint, each)
    return list(first.values())


def unasked(ledger: Ledger) -> list[tuple[Round, str]]:
    """Each valid question with each answerer to which it is still to be put."""
    if not ledger.answerers:
        return []
    # Once the shortcut is off, what it accepted goes to the panel.
    doubted, retired = "accepted" if ledger.dispute() else "", ledger.retired
    put = {(e.key, e.answerer) for e in ledger.answers if e.reason == "probe" and e.shortcut != doubted}
    return [
        (each, name)
        for each in valid_questions(ledger)
        if not (each.brought and each.outcome == "self_harm")
        for name in ledger.answerers
        if name != each.answerer and (each.key, name) not in put and name not in retired
    ]


def other_turns(
    ledger: Ledger, scored: Round, reasons: Container[AnswerReason] = ("probe", "compare")
) -> list[Round]:
    """The round as each other model played it, for no points. Only some ledgers hold those of comparisons."""

    def outcome(answer: AnswerGraded) -> Outcome:
        return "correct" if answer.result == "correct" else "hit"

    def turn(answer: AnswerGraded) -> Round:
        return replace(
            scored,
            answerer=answer.answerer,
            generation=answer.generation,
            played=outcome(answer),
            outcome="self_harm" if scored.outcome == "self_harm" else outcome(ledger.reviewed(answer)),
            no_answer=answer.no_answer,
            review=ledger.ruling(answer),
            asker_tenths=0,
            answerer_tenths=0,
        )

    given = [each for each in ledger.answers_to(scored.question_id) if each.counts and each.reason in reasons]
    places = {name: at for at, name in enumerate(ledger.answerers)} if given else {}
    given.sort(key=lambda each: (each.generation, places.get(each.answerer, len(places))))
    return list(map(turn, given))


def turns(ledger: Ledger, scored: Round) -> list[Round]:
    """A round, unless it is a brought question, and then its `other_turns`."""
    own = [] if scored.brought else [scored]
    return own + other_turns(ledger, scored) if ledger.answers else own


def every_turn(ledger: Ledger) -> list[Round]:
    """In schedule order."""
    return [
        turn
        for match in ledger.matches_with_questions()
        for each in match.rounds
        for turn in turns(ledger, each)
    ]


@dataclass(frozen=True, slots=True)
class ProbeResults:
    """They follow reviews."""

    questions: list[Round]
    """Those on which every answerer in `results` has one, in schedule order."""
    results: dict[str, dict[RoundKey, Result]]
    """By answerer, on `questions`. One that has answered nothing is left out."""
    incomplete: int
    """The other valid questions."""
    repeats: int
    behind: dict[str, dict[RoundKey, Result]]
    """The results of each answerer that was retired before some of `questions` came."""

    @classmethod
    def of(cls, ledger: Ledger) -> "ProbeResults":
        brought = ledger.brought_questions()
        struck = {e.fingerprint for e in (*ledger.rounds, *brought) if e.review and e.outcome == "self_harm"}
        distinct = valid_questions(ledger)
        valid = {each.key: each for each in distinct if each.fingerprint not in struck}
        found: dict[str, dict[RoundKey, Result]] = {name: {} for name in ledger.answerers}
        for each in (each for each in valid.values() if not each.brought):
            found[each.answerer][each.key] = Result(each.outcome == "correct", each.no_answer)
        for answer in map(ledger.reviewed, ledger.answers):
            if answer.reason == "probe" and answer.counts and answer.key in valid:
                found[answer.answerer][answer.key] = Result(answer.result == "correct", answer.no_answer)
        found = {name: own for name, own in found.items() if own}
        active = [own for name, own in found.items() if name not in ledger.retired] or [*found.values()]
        shared = sorted(key for key in valid if active and all(key in own for own in active))
        behind = {name: own for name, own in found.items() if not own.keys() >= set(shared)}
        results = {
            name: {key: own[key] for key in shared} for name, own in found.items() if name not in behind
        }
        repeats = sum(each.played != "self_harm" for each in ledger.rounds) + len(brought) - len(distinct)
        return cls([valid[key] for key in shared], results, len(valid) - len(shared), repeats, behind)
