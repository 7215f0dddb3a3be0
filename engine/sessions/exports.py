"""A session in formats that other tools read. Each streams, follows reviews and marks simulated models."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal, TextIO, get_args

from livingarena.engine.errors import ArenaError, file_error
from livingarena.engine.rules.facts import VoteCast
from livingarena.engine.rules.ledger import Ledger, Round
from livingarena.engine.rules.points import POINT
from livingarena.engine.rules.probe import ProbeResults, other_turns
from livingarena.engine.rules.transcript import Attempt
from livingarena.engine.rules.types import AnswerReason
from livingarena.engine.sessions.raw import RawFile
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.reviews import round_name
from livingarena.engine.subjects.code import program_in
from livingarena.engine.text import printable, replacing

Format = Literal["jsonl", "csv", "battles", "battles-evalica", "questions", "answers", "failures"]

MAX_CELL = 16_000
"""Excel holds 32,767 UTF-16 units in a cell, and spills the rest into the rows below."""
CSV_COLUMNS = (
    *("game", "match", "round", "asker", "answerer", "dimension", "bonus", "outcome"),
    *("asker_points", "answerer_points", "question", "gold", "response", "validation", "grading", "veto"),
    *("category", "plan", "verification", "cut_off", "played", "review", "review_note", "simulated"),
    "no_answer",
)
# A spreadsheet may trim a cell first, and takes the full-width signs too.
_FORMULA = re.compile(r"[\s\ufeff\u200b]*[=+\-@＝＋－＠]|\t")
_PLAIN_NUMBER = re.compile(r"-\d+(\.\d+)?")
_SQLITE = b"SQLite format 3\0"


def round_records(session: Session, ledger: Ledger | None = None) -> Iterator[dict[str, Any]]:
    """Each scored round with its texts, in schedule order."""
    simulated, ledger = _simulated(session), ledger or session.ledger()
    for scored, attempt in session.scored_rounds(ledger):
        record = _record(scored, attempt, simulated, ledger)
        if ledger.answerers:
            record["others"] = [_turn(each, attempt) for each in other_turns(ledger, scored)]
            if scored.brought:
                record["simulated"] = not simulated.isdisjoint(each["answerer"] for each in record["others"])
        yield record


def answer_records(session: Session, failures: bool = False) -> Iterator[dict[str, Any]]:
    """Each graded answer from games, probes and comparisons, or only those that are not correct."""
    ledger, arena = session.ledger(with_comparisons=True), session.arena
    simulated = {name for name in (*arena.names, *arena.models) if arena.spec(name).simulated}
    ranked = {each.key for each in ProbeResults.of(ledger).questions}

    def record(turn: Round, attempt: Attempt, origin: str) -> dict[str, Any]:
        own = _turn(turn, attempt)
        return {
            "id": round_name(turn.key),
            **{name: getattr(attempt.question, name) for name in ("question", "gold", "source")},
            "dimension": turn.dimension,
            "asker": None if turn.brought else turn.asker,
            **{name: own[name] for name in own if name not in ("outcome", "played")},
            "correct": turn.outcome == "correct",
            "origin": origin,
            "comparison": turn.generation or None,
            **({"ranked": origin == "probe" and turn.key in ranked} if ledger.answerers else {}),
            "simulated": not simulated.isdisjoint((turn.answerer, *(v["judge"] for v in own["grading"]))),
        }

    for match in ledger.matches_with_questions():
        texts = cache(partial(session.match_transcripts, match.key, None))
        for scored in (each for each in match.rounds if each.outcome != "self_harm"):
            reasons = {(e.answerer, e.generation): e.reason for e in ledger.answers_to(scored.question_id)}
            for turn in (scored, *other_turns(ledger, scored, get_args(AnswerReason))):
                if turn.answerer and not (failures and turn.outcome == "correct"):
                    origin = reasons.get((turn.answerer, turn.generation), "probe" if ranked else "game")
                    yield record(turn, texts(turn.generation)[turn.key.round].attempts[turn.attempt], origin)


def _simulated(session: Session) -> set[str]:
    return {name for name in session.arena.names if session.arena.spec(name).simulated}


def _record(scored: Round, attempt: Attempt, simulated: set[str], ledger: Ledger) -> dict[str, Any]:
    asked = attempt.question
    texts = ("question", "gold", "verification", "plan", "category", *_evidence(ledger))
    models = (scored.asker, scored.answerer, *(vote.judge for vote in attempt.votes))
    # Nobody asked a brought question, and it has no outcome of its own unless it is struck.
    unplayed = ["asker", "answerer", "played", "asker_points", "answerer_points"] * scored.brought
    unplayed += ["outcome"] * (scored.brought and not scored.review)
    return {
        **scored.key._asdict(),
        "attempt": scored.attempt,
        "asker": scored.asker,
        **{name: getattr(asked, name) if asked else None for name in texts},
        **({} if ledger.subject.judged else _program(attempt)),
        "dimension": scored.dimension,
        "bonus": scored.bonus,
        "validation": [vote_record(vote) | {"category": vote.category} for vote in attempt.panel("validate")],
        "veto": attempt.veto() if scored.played == "self_harm" else None,
        **_turn(scored, attempt),
        "asker_points": scored.asker_tenths / POINT,
        "answerer_points": scored.answerer_tenths / POINT,
        "full_panel": scored.full_panel,
        "simulated": not simulated.isdisjoint(models),
    } | dict.fromkeys(unplayed)


def _program(attempt: Attempt) -> dict[str, str | None]:
    asked, run = attempt.question, attempt.run
    if not (asked and run):
        return dict.fromkeys(("program", "output", "python"))
    return {"program": program_in(asked.question), "output": run.output, "python": run.python}


def _evidence(ledger: Ledger) -> tuple[str, ...]:
    return ("source", "quote") if ledger.subject.documents or ledger.brought else ()


def _turn(scored: Round, attempt: Attempt) -> dict[str, Any]:
    answer, review = attempt.answers.get(scored.answerer), scored.review
    return {
        "answerer": scored.answerer,
        "response": answer.text if answer else None,
        "cut_off": bool(answer and answer.cut_off),
        "no_answer": scored.no_answer,
        "grading": [vote_record(vote) for vote in attempt.panel("grade", scored.answerer)],
        "outcome": scored.outcome,
        "played": scored.played,
        "review": {"ruling": review.ruling, "note": review.note, "at": review.at} if review else None,
    }


def vote_record(vote: VoteCast) -> dict[str, Any]:
    return {"judge": vote.judge, "verdict": vote.verdict, "explanation": vote.explanation}


def spreadsheet_cell(value: object) -> object:
    """Text that a spreadsheet shows and never runs."""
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
    """A probe's round has a row for each answerer. Only the first has points."""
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
        return [*own, *(pointless | each for each in record.get("others", ()))]

    records = round_records(session, ledger)
    return _write_table(out, columns, (row(turn) for each in records for turn in by_answerer(each)))


def _battles(sides: tuple[str, str], session: Session, out: TextIO) -> int:
    winners = {1: sides[0], 0: sides[1], 0.5: "tie"}
    arena = session.arena
    if arena.is_probe:
        raise ArenaError("A probe has no battles, since its answerers never meet.", "Export jsonl or csv.")
    rows = (
        (
            *(game.first, game.second, winners[game.score], game.number),
            *(tenths / POINT for tenths in game.tenths),
            any(each.review for match in game.matches for each in match.rounds),
            any(arena.spec(name).simulated for name in (game.first, game.second, *arena.judges)),
        )
        for game in session.ledger().rated_games()
    )
    return _write_table(
        out, (*sides, "winner", "game", "points_a", "points_b", "reviewed", "simulated"), rows
    )


def _questions(session: Session, out: TextIO) -> int:
    ledger = session.ledger()
    simulated = _simulated(session)
    # A question that a reviewer struck is no better for having been asked twice.
    seen = {each.fingerprint for each in ledger.rounds if each.review and each.outcome == "self_harm"}

    def samples() -> Iterator[dict[str, Any]]:
        kept = ("dimension", "asker", "answerer", "outcome", "verification", "review", "simulated")
        for scored, attempt in session.scored_rounds(ledger):
            if scored.outcome != "self_harm" and scored.fingerprint not in seen:
                seen.add(scored.fingerprint)
                record = _record(scored, attempt, simulated, ledger)
                yield {
                    "id": round_name(scored.key),
                    "input": record["question"],
                    "target": record["gold"],
                    "metadata": {name: record[name] for name in (*kept, *_evidence(ledger))},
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
    """Gives the number of records written."""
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
    """Where an export or a report is written, which is never over a session."""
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
