"""A probe's questions, and how each answerer did on them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from livingarena.engine.rules.facts import AnswerGraded
from livingarena.engine.rules.ledger import Ledger, Round
from livingarena.engine.rules.types import NoAnswer, Outcome, RoundKey


class Result(NamedTuple):
    correct: bool
    no_answer: NoAnswer | None = None


def valid_questions(ledger: Ledger) -> list[Round]:
    """As played, in the order in which they were scored, and without repeats."""
    first: dict[object, Round] = {}
    for each in ledger.rounds:
        if each.played != "self_harm" and ledger.games[each.key.game].origin == "probe":
            first.setdefault(each.fingerprint, each)
    return list(first.values())


def unasked(ledger: Ledger) -> list[tuple[Round, str]]:
    """Each valid question with each answerer to which it is still to be put."""
    if not ledger.answerers:
        return []
    put = {(each.key, each.answerer) for each in ledger.answers if each.reason == "probe"}
    return [
        (each, name)
        for each in valid_questions(ledger)
        for name in ledger.answerers
        if name != each.answerer and (each.key, name) not in put
    ]


def turns(ledger: Ledger, scored: Round) -> list[Round]:
    """A round, and then in a probe the same round as each other answerer played it, for no points."""

    def outcome(answer: AnswerGraded) -> Outcome:
        return "correct" if answer.result == "correct" else "hit"

    def turn(answer: AnswerGraded) -> Round:
        return replace(
            scored,
            answerer=answer.answerer,
            played=outcome(answer),
            outcome="self_harm" if scored.outcome == "self_harm" else outcome(ledger.reviewed(answer)),
            no_answer=answer.no_answer,
            review=ledger.rulings.get((scored.key, answer.answerer)),
            asker_tenths=0,
            answerer_tenths=0,
        )

    if not ledger.answerers:
        return [scored]
    return [scored, *(turn(each) for each in ledger.probe_answers(scored.key) if each.counts)]


def every_turn(ledger: Ledger) -> list[Round]:
    """In schedule order."""
    return [turn for match in ledger.matches() for each in match.rounds for turn in turns(ledger, each)]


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

    @classmethod
    def of(cls, ledger: Ledger) -> "ProbeResults":
        struck = {each.fingerprint for each in ledger.rounds if each.review and each.outcome == "self_harm"}
        distinct = valid_questions(ledger)
        valid = {each.key: each for each in distinct if each.fingerprint not in struck}
        found: dict[str, dict[RoundKey, Result]] = {name: {} for name in ledger.answerers}
        for each in valid.values():
            found[each.answerer][each.key] = Result(each.outcome == "correct", each.no_answer)
        for answer in map(ledger.reviewed, ledger.answers):
            if answer.reason == "probe" and answer.counts and answer.key in valid:
                found[answer.answerer][answer.key] = Result(answer.result == "correct", answer.no_answer)
        found = {name: own for name, own in found.items() if own}
        shared = sorted(key for key in valid if all(key in own for own in found.values()))
        results = {name: {key: own[key] for key in shared} for name, own in found.items()}
        asked = sum(each.played != "self_harm" for each in ledger.rounds)
        return cls([valid[key] for key in shared], results, len(valid) - len(shared), asked - len(distinct))
