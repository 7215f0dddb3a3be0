"""Reviews: a person's rulings, laid over the game as it was played."""

import re
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from livingarena.engine.errors import Action, ArenaError
from livingarena.engine.rules.facts import RoundReviewed
from livingarena.engine.rules.ledger import Ledger, Round
from livingarena.engine.rules.panel import Ballot
from livingarena.engine.rules.probe import every_turn, other_turns, turns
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
            f'"{one_line(name)}" does not name a round.', "Write GAME.MATCH.ROUND, as in 12.1.7."
        )
    return RoundKey(*map(int, name.split(".")))


def split_votes(ledger: Ledger, votes: Iterable[Ballot]) -> list[Round]:
    """The turns on which the judges disagreed, in schedule order. Only split grades can be reviewed."""
    verdicts = defaultdict(set)
    for vote in votes:
        if vote.verdict:
            verdicts[vote.game, vote.match, vote.round, vote.attempt, vote.answerer, vote.generation].add(
                vote.verdict
            )
    split = {place for place, seen in verdicts.items() if len(seen) > 1}
    return [
        each
        for each in every_turn(ledger)
        for at in [(*each.key, each.attempt, each.answerer, each.generation)]
        if at in split or (*at[:4], "", 0) in split
    ]


def review_queue(ledger: Ledger, votes: Iterable[Ballot]) -> list[Round]:
    """The rounds with a split grade, whether or not they have been reviewed."""
    return [each for each in split_votes(ledger, votes) if each.played != "self_harm"]


def reviewed_turns(ledger: Ledger) -> list[Round]:
    rounds = filter(None, map(ledger.round, sorted({each.key for each in ledger.reviews})))
    return [turn for each in rounds for turn in (each, *other_turns(ledger, each)) if turn.review]


def make_review(
    ledger: Ledger,
    key: RoundKey,
    ruling: Ruling,
    note: str = "",
    answerer: str = "",
    generation: int | None = None,
) -> RoundReviewed:
    """A ruling that the rules allow, ready to be saved.

    Where several have answered, `answerer` says whose answer it is on. Without a `generation`, that is its
    answer in play, or else in its last comparison.
    """
    name = round_name(key)
    if ruling not in get_args(Ruling):
        raise ArenaError(
            f'"{one_line(str(ruling))}" is no ruling.', f"Give one of {', '.join(get_args(Ruling))}."
        )
    if (scored := ledger.round(key)) is None:
        raise ArenaError(f"Round {name} has not been scored.", "Name a round of this session that has been.")
    if scored.played == "self_harm":
        raise ArenaError(
            f"Round {name} was vetoed, and a veto stands, since nobody answered.",
            "Only a round with a valid question can be reviewed.",
        )
    every = turns(ledger, scored)
    names = ", ".join(dict.fromkeys(each.answerer for each in every)) or "nobody"
    if not answerer and ruling in ("correct", "wrong") and ledger.answerers and [scored] != every:
        raise ArenaError(
            f"The question of round {name} was put to {names}.",
            "Say whose answer the ruling is on.",
            Action("choose_answerer"),
        )
    question = scored
    # A strike is of the question, and so holds for all who answered it.
    if answerer and ruling != "strike":
        own = {each.generation: each for each in every if each.answerer == answerer}
        wanted = generation if generation is not None else max(own, default=0) * (0 not in own)
        if wanted not in own:
            where = f"round {name}" + (f" of comparison {generation}" if generation else "")
            raise ArenaError(f"{answerer} has no graded answer in {where}.", f"It was put to {names}.")
        scored = own[wanted]
    other = "" if scored is question else scored.answerer
    if ruling == "correct" and scored.no_answer:
        raise ArenaError(
            f"Round {name} got no answer, so there is none to rule correct.",
            "If the question was unfair, strike it.",
        )
    if ruling == "undo" and scored.review is None:
        raise ArenaError(f"Round {name} has no review.", "There is nothing to undo.")
    if len(note) > MAX_NOTE:
        raise ArenaError(f"The note is over the limit of {MAX_NOTE:,} characters.", "Shorten it.")
    return RoundReviewed(
        *key, scored.attempt, time.time(), ruling, storable(note.strip()), other, scored.generation
    )


def save_review(
    path: Path,
    key: RoundKey,
    ruling: Ruling,
    note: str = "",
    answerer: str = "",
    generation: int | None = None,
) -> RoundReviewed:
    """For a session that no run is writing. Otherwise the review goes through `Run.save`."""
    with Session(path) as session, Writer(path) as writer:
        review = make_review(session.ledger(with_comparisons=True), key, ruling, note, answerer, generation)
        writer.write(review)
    return review
