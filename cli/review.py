"""The review command: the queue of split grades, one round in full, and rulings."""

from typing import Annotated

import typer

from livingarena.cli.options import SessionName
from livingarena.cli.output import show, show_table, tell
from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.ledger import Round
from livingarena.engine.rules.types import NO_ANSWER_CAUSES, Ruling
from livingarena.engine.sessions.library import find_session
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import parse_round, review_queue, round_name, save_review
from livingarena.engine.text import one_line


def review(
    session: SessionName,
    round: Annotated[
        str | None, typer.Argument(metavar="[ROUND]", help="GAME.MATCH.ROUND, as in 12.1.7.")
    ] = None,
    ruling: Annotated[Ruling | None, typer.Argument(case_sensitive=False, help="Your ruling on it.")] = None,
    note: Annotated[str, typer.Option(help="Why, saved with the ruling.")] = "",
) -> None:
    """List split grades, show a round, or overrule it."""
    if note and not ruling:
        raise ArenaError(
            "A note is saved only with a ruling.", "Add correct, wrong or strike after the round."
        )
    path = find_session(session)
    key = parse_round(round) if round else None
    if key and ruling:
        save_review(path, key, ruling, note)
    with Session(path) as opened:
        if key is None:
            _show_queue(opened)
        elif scored := opened.ledger(with_comparisons=True).round(key):
            _show_round(opened, scored)
        else:
            raise ArenaError(f"Round {round_name(key)} has not been scored.", "Name a round that has been.")


def _show_queue(session: Session) -> None:
    ledger, label = session.ledger(with_comparisons=True), session.arena.label
    split = review_queue(ledger, session.votes())
    queue = {each.key: each for each in split if ledger.games[each.key.game].origin != "compare"}
    queue |= {each.key: each for each in ledger.rounds if each.review}
    if not queue:
        return tell("No grade was split, and no round has been reviewed.")

    def row(each: Round) -> tuple[str, ...]:
        attempt = session.transcript(each.key).attempts[each.attempt]
        votes = "/".join(vote.verdict or "-" for vote in attempt.panel("grade", each.answerer))
        if each.no_answer:
            votes = "no answer"
        question = one_line(attempt.question.question if attempt.question else "", 50)
        ruled = each.review.ruling if each.review else ""
        return round_name(each.key), label(each.answerer), votes, each.played, ruled, question

    headings = ("Round", "Answerer", "Grades", "Played", "Review", "Question")
    return show_table(headings, (row(each) for _, each in sorted(queue.items())), left=range(6))


def _show_round(session: Session, scored: Round) -> None:
    label = session.arena.label
    attempt = session.transcript(scored.key).attempts[scored.attempt]
    show(f"Round {round_name(scored.key)}: {label(scored.asker)} asks {label(scored.answerer)}")
    if attempt.question:
        show(f"\nQuestion: {attempt.question.question}")
        show(f"\nGold: {attempt.question.gold}")
    if scored.no_answer:
        show(f"\nNo answer: {NO_ANSWER_CAUSES[scored.no_answer]}. That is a miss, so no judge graded it.")
    elif given := attempt.answers.get(scored.answerer):
        heading = "Answer (cut off)" if given.cut_off else "Answer"
        show(f"\n{heading}: {given.text}")
    for vote in (*attempt.panel("validate"), *attempt.panel("grade", scored.answerer)):
        show(f"\n{label(vote.judge)}: {vote.verdict or 'no vote'}. {vote.explanation}")
    show(f"\nPlayed as: {scored.played}")
    if scored.review:
        show(f"Reviewed: {scored.review.ruling}, so it counts as {scored.outcome}. {scored.review.note}")
    show(f"Points: asker {scored.asker_tenths / 10:+g}, answerer {scored.answerer_tenths / 10:+g}")
