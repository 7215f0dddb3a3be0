"""Exporting a session in formats that other tools read.

Every export is written as a stream, applies reviews, and marks simulated models.
"""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, Literal, TextIO

from livingarena.engine.errors import ArenaError, file_error
from livingarena.engine.rules.digests import version_label
from livingarena.engine.rules.facts import RoundReviewed, VoteCast
from livingarena.engine.rules.ledger import Ledger, Round
from livingarena.engine.rules.listing import (
    Entry,
    Turn,
    answer_and_votes,
    comparison_of,
    in_schedule_order,
    other_results,
    result_of,
    results_at,
    review_of,
)
from livingarena.engine.rules.points import POINT
from livingarena.engine.rules.probe import ProbeResults, probe_questions
from livingarena.engine.rules.results import Question, Result
from livingarena.engine.rules.transcript import Attempt
from livingarena.engine.sessions.answer_costs import Expenses
from livingarena.engine.sessions.raw import RawFile
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import question_name
from livingarena.engine.subjects.code import program_in
from livingarena.engine.text import printable, replacing

Format = Literal["jsonl", "csv", "battles", "battles-evalica", "questions", "answers", "failures"]

MAX_CELL = 16_000
"""The most characters in one CSV cell.

Excel holds 32,767 UTF-16 units, and spills the rest into other rows.
"""
CSV_COLUMNS = (
    *("game", "match", "round", "asker", "answerer", "dimension", "bonus", "outcome"),
    *("asker_points", "answerer_points", "question", "gold", "response", "validation", "grading", "veto"),
    *("category", "plan", "verification", "cut_off", "played", "review", "review_note", "simulated"),
    *("no_answer", "kind", "declined", "cause"),
)
# A spreadsheet may trim a cell first, and takes the full-width signs too.
_FORMULA = re.compile(r"[\s\ufeff\u200b]*[=+\-@＝＋－＠]|\t")
_PLAIN_NUMBER = re.compile(r"-\d+(\.\d+)?")
_SQLITE = b"SQLite format 3\0"


def round_records(session: Session, ledger: Ledger | None = None) -> Iterator[dict[str, Any]]:
    """Each scored round with its texts, in schedule order, and then each imported question."""
    simulated, ledger = _simulated(session), ledger or session.ledger()
    with_evidence = _evidence(ledger)
    for entry, attempt in session.listed(ledger):
        record = _record(entry, attempt, simulated, ledger, with_evidence)
        if ledger.subject.documents:
            record["second_quote"] = attempt.question.second_quote if attempt.question else None
            other = attempt.conflict and session.passage(attempt.conflict.other)
            record["conflict"] = {"source": other.source, "text": other.text} if other else None
        if ledger.answerers:
            others = other_results(ledger, entry.key)
            record["others"] = [turn_record(result, attempt, ledger) for result in others]
            if isinstance(entry, Question):
                record["simulated"] = not simulated.isdisjoint(result.answerer for result in others)
        yield record


def answer_records(session: Session, failures: bool = False) -> Iterator[dict[str, Any]]:
    """Yields an export record for each answer that counts now, and for each given in a comparison.

    With `failures`, only the answers that are not correct are included.
    """
    ledger, arena = session.ledger(with_comparisons=True), session.arena
    simulated = {name for name in (*arena.names, *arena.models) if arena.spec(name).simulated}
    ranked = {question.key for question in ProbeResults.of(ledger).questions}
    lent = {(loan.key, loan.answerer, 0) for loan in ledger.bank.loans}

    @cache
    def version(model: str, number: int) -> str | None:
        sample = ledger.bank.sample(model, number)
        return version_label(sample.version) if sample and sample.version else None

    @lru_cache(maxsize=1)
    def expenses(game: int, match: int) -> Expenses:
        return Expenses(session, "game = ? AND match = ?", game, match)

    def origin(result: Result) -> str:
        standing = result.graded.sample == ledger.bank.standing_sample(result.answerer)
        if standing and result.answerer in ledger.answerers and result.question.ranks:
            return "probe"
        if result.in_round:
            return "hunt" if ledger.bank.is_hunted(result.question) else "game"
        return "rating" if (result.key, result.answerer, result.graded.sample) in lent else "compare"

    def record(result: Result, attempt: Attempt) -> dict[str, Any]:
        turn, question = turn_record(result, attempt, ledger), result.question
        expense = expenses(result.key.game, result.key.match).of(result)
        return {
            "id": question_name(question),
            **{name: getattr(attempt.question, name) for name in ("question", "gold", "kind", "source")},
            "dimension": question.dimension,
            "columns": json.loads(attempt.columns),
            "asker": None if question.imported else question.author,
            **{name: turn[name] for name in turn if name not in ("outcome", "played")},
            "correct": result.correct,
            "seconds": expense.seconds,
            "usd": expense.usd,
            "version": version(result.answerer, result.graded.sample),
            "origin": origin(result),
            "comparison": comparison_of(ledger, result) or None,
            **({"ranked": origin(result) == "probe" and result.key in ranked} if ledger.answerers else {}),
            "simulated": not simulated.isdisjoint((result.answerer, *(v["judge"] for v in turn["grading"]))),
        }

    for entry, attempt in session.listed(ledger):
        for result in results_at(ledger, entry.key):
            counts = result.question.status == "valid" or origin(result) in ("game", "rating", "hunt")
            if counts and not result.struck and not (failures and result.correct):
                yield record(result, attempt)


def _simulated(session: Session) -> set[str]:
    return {name for name in session.arena.names if session.arena.spec(name).simulated}


def _record(
    entry: Entry, attempt: Attempt, simulated: set[str], ledger: Ledger, evidence: Iterable[str]
) -> dict[str, Any]:
    """A round's record. That of an imported question has the same fields, with null for a round's own."""
    asked, scored = attempt.question, entry if isinstance(entry, Round) else None
    texts = ("question", "gold", "kind", "verification", "plan", "category", *evidence)
    models = (scored.asker, scored.answerer, *(vote.judge for vote in attempt.votes)) if scored else ()
    turn = turn_record(scored, attempt, ledger) if scored else _not_played(review_of(ledger, entry))
    return {
        **entry.key._asdict(),
        "attempt": scored.attempt if scored else 1,
        "asker": scored and scored.asker,
        **{name: getattr(asked, name) if asked else None for name in texts},
        **({} if ledger.subject.judged else _program(attempt)),
        "dimension": entry.dimension,
        "bonus": bool(scored and scored.bonus),
        "validation": [vote_record(vote) | {"category": vote.category} for vote in attempt.panel("validate")],
        "veto": attempt.veto() if scored and scored.played == "self_harm" else None,
        **turn,
        "asker_points": scored and scored.asker_tenths / POINT,
        "answerer_points": scored and scored.answerer_tenths / POINT,
        "full_panel": bool(scored and scored.full_panel),
        "simulated": not simulated.isdisjoint(models),
    }


def _program(attempt: Attempt) -> dict[str, str | None]:
    asked, run = attempt.question, attempt.run
    if not (asked and run):
        return dict.fromkeys(("program", "output", "python"))
    return {"program": program_in(asked.question), "output": run.output, "python": run.python}


def _evidence(ledger: Ledger) -> tuple[str, ...]:
    return ("source", "quote") if ledger.subject.documents or ledger.bank.imported() else ()


def turn_record(turn: Turn, attempt: Attempt, ledger: Ledger) -> dict[str, Any]:
    """The export record of one answer, with the judges' votes on it and its outcome."""
    answer, votes = answer_and_votes(turn, attempt)
    result = result_of(ledger, turn)
    return {
        "answerer": turn.answerer,
        "response": answer.text if answer else None,
        "cut_off": bool(answer and answer.cut_off),
        "no_answer": turn.no_answer,
        "declined": result and result.declined,
        "cause": result and result.cause,
        "contexts": json.loads(answer.contexts) if answer and answer.contexts else None,
        "grading": list(map(vote_record, votes)),
        "outcome": turn.outcome,
        "played": turn.played,
        "review": _review_record(turn.review),
    }


def _not_played(strike: RoundReviewed | None) -> dict[str, Any]:
    """The mostly empty `turn_record` fields with which an imported question is exported.

    It has an outcome only if a person's review has struck it as invalid.
    """
    return {
        "answerer": None,
        "response": None,
        "cut_off": False,
        **dict.fromkeys(("no_answer", "declined", "cause", "contexts")),
        "grading": [],
        "outcome": "self_harm" if strike else None,
        "played": None,
        "review": _review_record(strike),
    }


def _review_record(review: RoundReviewed | None) -> dict[str, Any] | None:
    return {"ruling": review.ruling, "note": review.note, "at": review.at} if review else None


def vote_record(vote: VoteCast) -> dict[str, Any]:
    return {"judge": vote.judge, "verdict": vote.verdict, "explanation": vote.explanation}


def spreadsheet_cell(value: object) -> object:
    """A value for a CSV cell, with text escaped so that a spreadsheet never runs it as a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value, MAX_CELL)
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def _write_table(out: TextIO, header: Iterable[str], rows: Iterable[Iterable[object]]) -> int:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(header)
    return sum(bool(writer.writerow(map(spreadsheet_cell, row))) for row in rows)


def _write_lines(out: TextIO, records: Iterable[dict[str, Any]]) -> int:
    # In ASCII, so that no character can end a line early or drive a terminal.
    return sum(bool(out.write(json.dumps(record) + "\n")) for record in records)


def _csv(session: Session, out: TextIO) -> int:
    """Writes the CSV export.

    A probe's round has a row for each answerer, of which only the first has points.
    """
    ledger = session.ledger()
    columns = (*CSV_COLUMNS, *_evidence(ledger))

    def row(record: dict[str, Any]) -> list[object]:
        for step in ("validation", "grading"):
            record[step] = " | ".join(f"{v['judge']}: {v['verdict'] or 'no vote'}" for v in record[step])
        review = record["review"] or {}
        record.update(review=review.get("ruling"), review_note=review.get("note"))
        return [record[name] for name in columns]

    def by_answerer(record: dict[str, Any]) -> list[dict[str, Any]]:
        pointless = record | {"asker_points": None, "answerer_points": None}
        own = [record] if record["answerer"] else []
        return [*own, *(pointless | other for other in record.get("others", ()))]

    records = round_records(session, ledger)
    return _write_table(out, columns, (row(turn) for record in records for turn in by_answerer(record)))


def _battles(sides: tuple[str, str], session: Session, out: TextIO) -> int:
    winners = {1: sides[0], 0: sides[1], 0.5: "tie"}
    arena = session.arena
    if arena.is_probe:
        raise ArenaError("A probe has no battles, since its answerers never meet.", "Export jsonl or csv.")
    rows = (
        (
            *(game.first, game.second, winners[game.score], game.number),
            *(tenths / POINT for tenths in game.tenths),
            any(scored.review for match in game.matches for scored in match.rounds),
            any(arena.spec(name).simulated for name in (game.first, game.second, *arena.judges)),
        )
        for game in session.ledger().rated_games()
    )
    return _write_table(
        out, (*sides, "winner", "game", "points_a", "points_b", "reviewed", "simulated"), rows
    )


def _questions(session: Session, out: TextIO) -> int:
    """Writes the questions that count now, without repeats."""
    ledger, simulated = session.ledger(), _simulated(session)
    in_order = (question for question in in_schedule_order(ledger) if question.ranks)
    counting = probe_questions(ledger) if ledger.answerers else ledger.bank.counting(in_order)
    by_place, evidence = {question.key: question for question in counting}, _evidence(ledger)
    kept = ("asker", "answerer", "outcome", "verification", "review", "simulated", *evidence)

    def samples() -> Iterator[dict[str, Any]]:
        for entry, attempt in session.listed(ledger):
            if question := by_place.get(entry.key):
                record = _record(entry, attempt, simulated, ledger, evidence)
                metadata = {"dimension": question.dimension} | {name: record[name] for name in kept}
                yield {
                    "id": question_name(question),
                    "input": record["question"],
                    "target": record["gold"],
                    "kind": question.kind,
                    "metadata": metadata,
                    "columns": json.loads(attempt.columns),
                }

    return _write_lines(out, samples())


_WRITERS: dict[Format, Callable[[Session, TextIO], int]] = {
    "jsonl": lambda session, out: _write_lines(out, round_records(session)),
    "csv": _csv,
    # Both tools read a column called `winner`, each with its own words, so one file cannot serve both.
    "battles": partial(_battles, ("model_a", "model_b")),
    "battles-evalica": partial(_battles, ("left", "right")),
    "questions": _questions,
    "answers": lambda session, out: _write_lines(out, answer_records(session)),
    "failures": lambda session, out: _write_lines(out, answer_records(session, failures=True)),
}


def export(session: Session, format: Format, out: TextIO) -> int:
    """Writes an export to a stream, and returns the number of records written."""
    if format not in _WRITERS:
        raise ArenaError(f'Unknown export format "{format}".', f"The formats are {', '.join(_WRITERS)}.")
    return _WRITERS[format](session, out)


def usual_format(path: str | Path) -> Format:
    return "csv" if Path(path).suffix.lower() == ".csv" else "jsonl"


def export_file(session: Session, format: Format, path: str | Path) -> int:
    with export_target(path) as out:
        if format == "csv":
            # Without it, Excel reads the file in the local code page.
            out.write("\ufeff")
        return export(session, format, out)


@contextmanager
def export_target(path: str | Path) -> Iterator[TextIO]:
    """Opens the file for an export or a report. Raises `ArenaError` rather than overwrite a session."""
    path = Path(path).expanduser()
    try:
        if path.exists() and not path.is_file():
            # A pipe or a device is written as it is.
            with path.open("w", encoding="utf-8", newline="") as out:
                yield out
            return
        target = path.resolve()
        _spare_sessions(target)
        with replacing(target) as out:
            yield out
    except OSError as error:
        raise file_error("write", path, error) from None


def _spare_sessions(path: Path) -> None:
    database = path.with_name(re.sub(r"(?<=.)-(wal|shm)$", "", path.name))
    if database.is_file():
        with closing(RawFile.open(database)) as file:
            if file.read(0, len(_SQLITE)) == _SQLITE:
                raise ArenaError(f"{path} holds a session or another database.", "Write to another file.")
