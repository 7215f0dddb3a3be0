"""The review command: the queue of split grades, one round in full, and rulings."""

from collections.abc import Callable
from typing import Annotated

import typer

from livingarena.cli.options import SessionName
from livingarena.cli.output import show, show_table, tell
from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.facts import VoteCast
from livingarena.engine.rules.ledger import Round
from livingarena.engine.rules.probe import other_turns
from livingarena.engine.rules.types import Ruling
from livingarena.engine.sessions.doubts import DoubtedGold, doubted_golds
from livingarena.engine.sessions.library import find_session
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import (
    parse_round,
    review_queue,
    reviewed_turns,
    round_name,
    save_review,
)
from livingarena.engine.text import one_line


def review(
    session: SessionName,
    round: Annotated[
        str | None, typer.Argument(metavar="[ROUND]", help="GAME.MATCH.ROUND, as in 12.1.7.")
    ] = None,
    ruling: Annotated[Ruling | None, typer.Argument(case_sensitive=False, help="Your ruling on it.")] = None,
    note: Annotated[str, typer.Option(help="Why, saved with the ruling.")] = "",
    answerer: Annotated[str, typer.Option(metavar="NAME", help="Whose answer, if several gave one.")] = "",
    comparison: Annotated[
        int | None, typer.Option(metavar="N", help="Which comparison's answer, if it gave several.")
    ] = None,
) -> None:
    """List split grades, show a round, or overrule it."""
    if note and not ruling:
        raise ArenaError(
            "A note is saved only with a ruling.", "Add correct, wrong or strike after the round."
        )
    path = find_session(session)
    key = parse_round(round) if round else None
    if key and ruling:
        if answerer:
            from livingarena.engine.operations.models import full_name

            with Session(path) as opened:
                answerer = full_name(opened.arena, answerer)
        save_review(path, key, ruling, note, answerer, comparison)
    with Session(path) as opened:
        if key is None:
            _show_queue(opened)
        elif scored := (ledger := opened.ledger(with_comparisons=True)).round(key):
            _show_round(opened, scored, *other_turns(ledger, scored))
        else:
            raise ArenaError(f"Round {round_name(key)} has not been scored.", "Name a round that has been.")


def _show_queue(session: Session) -> None:
    ledger, label = session.ledger(with_comparisons=True), session.arena.label
    split = review_queue(ledger, session.votes(with_comparisons=True))
    # Of the self-play that wrote questions for a comparison, only the compared models' grades count.
    written = {game.number for game in ledger.games.values() if game.origin == "compare"}
    counting = (each for each in split if each.asker != each.answerer or each.key.game not in written)
    queue = {
        (each.key, each.generation, each.answerer): each for each in (*counting, *reviewed_turns(ledger))
    }
    doubts = doubted_golds(session, ledger)
    if not (queue or doubts):
        return tell("No grade was split, and no round has been reviewed.")

    def row(each: Round) -> tuple[str, ...]:
        attempt = session.transcript(each.key, generation=each.generation).attempts[each.attempt]
        votes = "/".join(vote.verdict or "-" for vote in attempt.panel("grade", each.answerer))
        if each.no_answer:
            votes = "no answer"
        question = one_line(attempt.question.question if attempt.question else "", 50)
        ruled, played = each.review.ruling if each.review else "", each.played if each.answerer else ""
        return round_name(each.key), _whose(each, label), votes, played, ruled, question

    def doubt(each: DoubtedGold) -> tuple[str, ...]:
        asked = session.transcript(each.question.key).attempts[1].question
        assert asked
        texts = (one_line(asked.question, 50), one_line(asked.gold, 30), one_line(each.agreed, 30))
        return round_name(asked.key), asked.source, *texts

    if queue:
        headings = ("Round", "Answerer", "Grades", "Played", "Review", "Question")
        show_table(headings, (row(each) for _, each in sorted(queue.items())), left=range(6))
    if doubts:
        show("\n" * bool(queue) + "All answerers agree against your gold answer. Strike any that is wrong.")
        show_table(("Round", "Source", "Question", "Gold", "They say"), map(doubt, doubts), left=range(5))
    return None


def _whose(turn: Round, label: Callable[[str], str]) -> str:
    return label(turn.answerer) + (f", comparison {turn.generation}" if turn.generation else "")


def _show_round(session: Session, scored: Round, *others: Round) -> None:
    label = session.arena.label
    attempt = session.transcript(scored.key).attempts[scored.attempt]

    def show_votes(votes: list[VoteCast]) -> None:
        for vote in votes:
            show(f"\n{label(vote.judge)}: {vote.verdict or 'no vote'}. {vote.explanation}")

    origin = f"{label(scored.asker)} asks {label(scored.answerer)}"
    if scored.brought and attempt.question:
        origin = f"from {attempt.question.source}" + (", struck on review" if scored.review else "")
    show(f"Round {round_name(scored.key)}: {origin}")
    if asked := attempt.question:
        show(f"\nQuestion: {asked.question}")
        show(f"\nGold: {asked.gold}")
        if asked.quote:
            show(f"\nQuote: {asked.quote}")
        if passage := session.passage(asked.passage):
            show(f"\nPassage, from {asked.source}:\n{passage.text}")
    if ran := attempt.run:
        show(f"\nOutput in CPython {ran.python}: {ran.output}")
    if scored.foul:
        show(f"\n{attempt.veto()}")
    show_votes(attempt.panel("validate"))
    for turn in others if scored.brought else (scored, *others):
        attempt = session.transcript(turn.key, generation=turn.generation).attempts[turn.attempt]
        if others:
            show(f"\n── {_whose(turn, label)}")
        if (given := attempt.answers.get(turn.answerer)) and given.no_answer:
            show(f"\nNo answer: {session.why_no_answer(given)}. That is a miss, so no judge graded it.")
        elif given:
            show(f"\n{'Answer (cut off)' if given.cut_off else 'Answer'}: {given.text}")
        show_votes(attempt.panel("grade", turn.answerer))
        unjudged = (
            session.subject.judged and turn.played == "correct" and not attempt.panel("grade", turn.answerer)
        )
        show(f"\nPlayed as: {turn.played}" + ", with no judge, since it is the gold answer" * unjudged)
        if turn.review:
            show(f"Reviewed: {turn.review.ruling}, so it counts as {turn.outcome}. {turn.review.note}")
    if not session.arena.is_probe:
        show(f"Points: asker {scored.asker_tenths / 10:+g}, answerer {scored.answerer_tenths / 10:+g}")
