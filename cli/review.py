"""The review command: the queue of split grades, one round in full, and rulings."""

import json
from typing import Annotated

import typer

from livingarena.cli.options import SessionName
from livingarena.cli.output import show, show_table, tell
from livingarena.engine.analysis.causes import CAUSES, shown_contexts
from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.facts import RoundReviewed, VoteCast
from livingarena.engine.rules.ledger import Ledger, Round
from livingarena.engine.rules.listing import (
    Entry,
    Turn,
    answer_and_votes,
    comparison_of,
    entry_at,
    other_results,
    result_of,
    review_of,
)
from livingarena.engine.rules.types import RoundKey, Ruling
from livingarena.engine.sessions.doubts import DoubtedGold, doubted_golds
from livingarena.engine.sessions.library import find_session
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import (
    find_place,
    place_name,
    question_name,
    review_queue,
    reviews_in_force,
    round_name,
    save_review,
)
from livingarena.engine.text import one_line

_NOT_COUNTING = {
    "withdrawn": "This question no longer counts: its source has changed, or another document disagrees.",
    "pending": "The documents have changed, so this question waits for the judges to check it again.",
}


def review(
    session: SessionName,
    round: Annotated[
        str | None,
        typer.Argument(metavar="[ROUND]", help="GAME.MATCH.ROUND, as in 12.1.7, or the id of a row."),
    ] = None,
    ruling: Annotated[Ruling | None, typer.Argument(case_sensitive=False, help="Your ruling on it.")] = None,
    note: Annotated[str, typer.Option(help="Why, saved with the ruling.")] = "",
    answerer: Annotated[str, typer.Option(metavar="NAME", help="Whose answer, if several gave one.")] = "",
    comparison: Annotated[
        int | None, typer.Option(metavar="N", help="Which comparison's answer, if it gave several.")
    ] = None,
    blind: Annotated[
        int | None,
        typer.Option(metavar="N", help="Grade N random answers yourself, and see how the judges agree."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="With --blind, print the result as JSON.")] = False,
) -> None:
    """List split grades, show a round, overrule it, or check the judges with a blind review."""
    if blind is not None:
        if round or note or answerer or comparison is not None:
            raise ArenaError("A blind review draws its own answers.", "Give only the session and --blind N.")
        from livingarena.cli.blind_review import review_blind

        return review_blind(find_session(session), blind, as_json)
    if as_json:
        raise ArenaError("Only a blind review has a result in JSON.", "Add --blind N, or leave out --json.")
    if note and not ruling:
        raise ArenaError(
            "A note is saved only with a ruling.", "Add correct, declined, wrong or strike after the round."
        )
    path = find_session(session)
    with Session(path) as opened:
        ledger = opened.ledger(with_comparisons=True)
        if round is None:
            return _show_queue(opened, ledger)
        key = find_place(ledger, round)
        if ruling:
            from livingarena.engine.operations.models import full_name

            save_review(path, key, ruling, note, answerer and full_name(opened.arena, answerer), comparison)
            ledger = opened.ledger(with_comparisons=True)
        if (entry := entry_at(ledger, key)) is None:
            raise ArenaError(
                f"Round {round_name(key)} has not been scored.", "Name a round that has been played."
            )
        return _show_entry(opened, ledger, entry)


def _show_queue(session: Session, ledger: Ledger) -> None:
    # Of the self-play that wrote questions for a comparison, only the compared models' grades count.
    written = {game.number for game in ledger.games.values() if game.origin == "compare"}
    split = review_queue(ledger, session.split_votes())
    counting = [turn for turn in split if turn.asker != turn.answerer or turn.key.game not in written]
    reviews = reviews_in_force(ledger)

    def row(key: RoundKey, turn: Turn | None, review: RoundReviewed | None) -> tuple[str, ...]:
        scored = ledger.round(key)
        attempt = session.transcript(key, with_comparisons=True).attempts[scored.attempt if scored else 1]
        votes = "/".join(vote.verdict or "-" for vote in answer_and_votes(turn, attempt)[1]) if turn else ""
        graded = (_whose(session, ledger, turn), votes, turn.played) if turn else ("", "", "")
        if turn and turn.no_answer:
            graded = (graded[0], "no answer", turn.played)
        question = one_line(attempt.question.question if attempt.question else "", 50)
        return place_name(ledger, key), *graded, review.ruling if review else "", question

    def doubt(doubted: DoubtedGold) -> tuple[str, ...]:
        asked = session.attempt(doubted.question.id, 0).question
        assert asked
        texts = (one_line(asked.question, 50), one_line(asked.gold, 30), one_line(doubted.agreed, 30))
        return question_name(doubted.question), asked.source, *texts

    listed = [(turn.key, turn, turn.review) for turn in counting] + [
        (r.key, r.turn, r.review) for r in reviews
    ]
    queue = dict.fromkeys(row(*line) for line in sorted(listed, key=lambda line: line[0]))
    doubts = doubted_golds(session, ledger)
    if not (queue or doubts):
        tell("No grade was split, and no round has been reviewed.")
    if queue:
        show_table(("Id", "Answerer", "Grades", "Result", "Review", "Question"), queue, left=range(6))
    if queue and doubts:
        show()
    if doubts:
        show("All answerers agree against your gold answer. Correct the row, or strike the question.")
        show_table(("Id", "Source", "Question", "Gold", "They say"), map(doubt, doubts), left=range(5))


def _whose(session: Session, ledger: Ledger, turn: Turn) -> str:
    """The name of a turn's answerer, with what sets its answer apart from the one that counts now."""
    name, result = session.arena.label(turn.answerer), result_of(ledger, turn)
    if comparison := 0 if isinstance(turn, Round) else comparison_of(ledger, turn):
        return f"{name}, comparison {comparison}"
    is_outdated = result and result.graded.sample != ledger.bank.standing_sample(turn.answerer)
    return f"{name}, an earlier version" if is_outdated else name


def _show_entry(session: Session, ledger: Ledger, entry: Entry) -> None:
    label, scored = session.arena.label, ledger.round(entry.key)
    attempt = session.transcript(entry.key, with_comparisons=True).attempts[scored.attempt if scored else 1]

    def show_votes(votes: list[VoteCast]) -> None:
        for vote in votes:
            show(f"\n{label(vote.judge)}: {vote.verdict or 'no vote'}. {vote.explanation}")

    asked = attempt.question
    if scored:
        origin = f"{label(scored.asker)} asks {label(scored.answerer)}"
    else:
        origin = f"from {asked and asked.source}" + (", struck on review" if review_of(ledger, entry) else "")
    show(f"{'Round' if scored else 'Question'} {place_name(ledger, entry.key)}: {origin}")
    if (question := ledger.question(entry.key)) and question.status in _NOT_COUNTING:
        show(_NOT_COUNTING[question.status])
    if asked:
        show(f"\nQuestion: {asked.question}")
        if asked.kind != "direct":
            show(f"\nKind: {asked.kind}")
        show(f"\nGold: {asked.gold}")
        if asked.kind == "reworded" and asked.verification:
            show(f"\nOriginal: {asked.verification}")
        for quote in asked.quotes:
            show(f"\nQuote: {quote}")
        if passage := session.passage(asked.passage):
            show(f"\nPassage, from {asked.source}:\n{passage.text}")
        if second := session.passage(asked.second_passage):
            show(f"\nSecond passage, from {second.source}:\n{second.text}")
    if attempt.conflict and (other := session.passage(attempt.conflict.other)):
        show(f"\nConflicting passage, from {other.source}:\n{other.text}")
    if ran := attempt.run:
        show(f"\nOutput in CPython {ran.python}: {ran.output}")
    if scored and scored.foul:
        show(f"\n{attempt.veto()}")
    show_votes(attempt.panel("validate"))
    others = other_results(ledger, entry.key)
    turns: list[Turn] = [scored, *others] if scored else [*others]
    for turn in turns:
        given, votes = answer_and_votes(turn, attempt)
        if others:
            show(f"\n── {_whose(session, ledger, turn)}")
        if given and given.no_answer:
            show(f"\nNo answer: {session.why_no_answer(given)}. That is a miss, so no judge graded it.")
        elif given:
            show(f"\n{'Answer (cut off)' if given.cut_off else 'Answer'}: {given.text}")
        show_votes(votes)
        matched = not isinstance(turn, Round) and turn.graded.shortcut == "accepted"
        result = result_of(ledger, turn)
        if result and (session.arena.is_probe or not result.in_round):
            graded = f"Graded: {result._replace(review=None).word}"
        else:
            graded = f"Played as: {turn.played}"
        show(f"\n{graded}" + (", with no judge, since its final answer is plain" if matched else ""))
        if result and result.cause:
            show(f"Cause: {CAUSES[result.cause]}")
        if given and given.contexts and turn.outcome == "hit":
            for number, context in enumerate(shown_contexts(json.loads(given.contexts)), 1):
                show(f"\nRetrieved {number}: {context}")
        if turn.review:
            show(f"Reviewed: {turn.review.ruling}, so it counts as {turn.outcome}. {turn.review.note}")
    if scored and session.arena.kind.has_points and scored.key.game not in ledger.bank.hunt_games:
        show(f"Points: asker {scored.asker_tenths / 10:+g}, answerer {scored.answerer_tenths / 10:+g}")
