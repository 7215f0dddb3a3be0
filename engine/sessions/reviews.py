"""Reviews: a person's rulings, which change results while the record of play stays as it was."""

import re
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, get_args

from livingarena.engine.errors import Action, ArenaError
from livingarena.engine.rules.facts import RoundReviewed
from livingarena.engine.rules.ledger import Ledger, Round
from livingarena.engine.rules.listing import Turn, comparison_of, results_at, review_of, turns
from livingarena.engine.rules.panel import Ballot
from livingarena.engine.rules.results import Question, Result
from livingarena.engine.rules.types import RoundKey, Ruling
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.writer import Writer
from livingarena.engine.text import one_line, storable

MAX_NOTE = 10_000


def round_name(key: RoundKey) -> str:
    return ".".join(map(str, key))


def parse_round(name: str) -> RoundKey:
    if not re.fullmatch(r"\d{1,9}\.\d{1,9}\.\d{1,9}", name.strip()):
        raise ArenaError(
            f'"{one_line(name)}" does not name a round.',
            "Write GAME.MATCH.ROUND, as in 12.1.7, or the id of a row.",
        )
    return RoundKey(*map(int, name.split(".")))


def find_place(ledger: Ledger, name: str) -> RoundKey:
    """The place of a round such as 12.1.7, or of the question that has this id in the user's file."""
    named = [question.key for question in ledger.bank.imported() if question.name == name.strip()]
    if len(named) > 1:
        places = ", ".join(map(round_name, named))
        raise ArenaError(f'Rows of several files have the id "{one_line(name)}".', f"Name one of {places}.")
    return named[0] if named else parse_round(name)


def question_name(question: Question) -> str:
    """The id in the user's file, or else the name of the question's place."""
    return question.name or round_name(question.key)


def place_name(ledger: Ledger, key: RoundKey) -> str:
    """Returns the `question_name` of the question at a place, or the name of a round that has none."""
    question = ledger.question(key)
    return question_name(question) if question else round_name(key)


def split_turns(ledger: Ledger, split: Iterable[Ballot]) -> list[Turn]:
    """The rounds and later answers on which the judges disagreed, in schedule order.

    `split` has one vote from each validation or grading that was not unanimous.
    """
    panels = defaultdict(list)
    for vote in split:
        panels[RoundKey(vote.game, vote.match, vote.round)].append(vote)

    def is_split(turn: Turn, vote: Ballot) -> bool:
        if isinstance(turn, Round):
            return vote.attempt == turn.attempt and vote.seq < turn.seq
        return vote.attempt == turn.graded.attempt and vote.basis == turn.graded.basis

    keys = sorted(panels, key=lambda key: (key.game == 0, key))
    return [
        turn for key in keys for turn in turns(ledger, key) if any(is_split(turn, v) for v in panels[key])
    ]


def review_queue(ledger: Ledger, split: Iterable[Ballot]) -> list[Turn]:
    """The answers on whose grade the judges disagreed, whether or not a person has reviewed them."""
    return split_turns(ledger, (vote for vote in split if vote.step == "grade"))


class Reviewed(NamedTuple):
    """A person's ruling that still applies, with the answer or the question that it is about."""

    key: RoundKey
    review: RoundReviewed
    asker: str
    turn: Turn | None
    """The round or answer that was reviewed, or None if the review rules an imported question invalid."""


def reviews_in_force(ledger: Ledger) -> list[Reviewed]:
    """The reviews on rounds, and on the questions and the answers that count, in schedule order."""
    found = []
    for key in sorted({review.key for review in ledger.reviews}):
        question, scored = ledger.question(key), ledger.round(key)
        if not question or not (scored or question.status == "valid"):
            continue
        own = review_of(ledger, scored or question)
        if own:
            found.append(Reviewed(key, own, question.asker, scored))
        for result in results_at(ledger, key):
            if result.review and not (result.in_round and result.review is own):
                found.append(Reviewed(key, result.review, question.asker, result))
    return found


def make_review(
    ledger: Ledger,
    key: RoundKey,
    ruling: Ruling,
    note: str = "",
    answerer: str = "",
    comparison: int | None = None,
) -> RoundReviewed:
    """Checks a ruling against the rules, and returns it as a fact that is ready to be saved.

    Where several have answered, `answerer` says whose answer is meant. Without a `comparison`, that is the
    answer that counts in the standings, or else the one from the answerer's last comparison.
    """
    name, scored = round_name(key), ledger.round(key)
    if ruling not in get_args(Ruling):
        raise ArenaError(
            f'"{one_line(str(ruling))}" is not a ruling.', f"Give one of {', '.join(get_args(Ruling))}."
        )
    if scored and scored.played == "self_harm":
        raise ArenaError(
            f"Round {name} cannot be reviewed: its question was vetoed, so nobody answered it.",
            "Only a round with a valid question can be reviewed.",
        )
    if (question := ledger.question(key)) is None:
        raise ArenaError(f"Round {name} has not been scored.", "Name a round that has been played.")
    if len(note) > MAX_NOTE:
        raise ArenaError(f"The note is over the limit of {MAX_NOTE:,} characters.", "Shorten it.")
    review = RoundReviewed(*key, question.id.attempt, time.time(), ruling, storable(note.strip()))
    # A strike is of the question, and so holds for all who answered it.
    if ruling == "strike" or (ruling == "undo" and not answerer and review_of(ledger, scored or question)):
        return review
    result = _ruled_on(ledger, key, answerer, comparison)
    if ruling == "undo":
        undone = result.review if result else None
        if result and result.in_round and scored:
            undone = undone or scored.review
        if undone is None:
            raise ArenaError(f"Round {name} has no review.", "There is nothing to undo.")
        return replace(review, answerer=undone.answerer, sample=undone.sample)
    if result is None:
        raise ArenaError(f"Round {name} has no graded answer that counts.", "Bring the session up to date.")
    if ruling != "wrong" and result.no_answer:
        raise ArenaError(
            f"Round {name} got no answer, so there is none to rule {ruling}.",
            "If the question was unfair, strike it.",
        )
    if ruling == "declined" and question.kind == "unanswerable":
        review.ruling = "correct"
    whose = "" if result.in_round else result.answerer
    reply = None if result.no_answer else result.graded.reply
    return replace(review, answerer=whose, sample=result.graded.sample, reply=reply)


def _ruled_on(ledger: Ledger, key: RoundKey, answerer: str, comparison: int | None) -> Result | None:
    """The result to which a ruling applies. None if the question has no result at all."""
    results, name = results_at(ledger, key), round_name(key)
    names = ", ".join(dict.fromkeys(result.answerer for result in results)) or "nobody"
    if not answerer:
        if ledger.answerers and len(results) > 1:
            raise ArenaError(
                f"The question of round {name} was put to {names}.",
                "Say whose answer the ruling is on.",
                Action("choose_answerer"),
            )
        return next(iter(results), None)
    own = {comparison_of(ledger, result): result for result in results if result.answerer == answerer}
    if comparison is None:
        comparison = 0 if 0 in own else max(own, default=0)
    if comparison not in own:
        where = f"round {name}" + (f" of comparison {comparison}" if comparison else "")
        raise ArenaError(f"{answerer} has no graded answer in {where}.", f"It was put to {names}.")
    return own[comparison]


def save_review(
    path: Path,
    key: RoundKey,
    ruling: Ruling,
    note: str = "",
    answerer: str = "",
    comparison: int | None = None,
) -> RoundReviewed:
    """Saves a ruling in a session that no run is writing. Otherwise the review goes through `Run.save`."""
    with Session(path) as session, Writer(path) as writer:
        review = make_review(session.ledger(with_comparisons=True), key, ruling, note, answerer, comparison)
        writer.write(review)
    return review
