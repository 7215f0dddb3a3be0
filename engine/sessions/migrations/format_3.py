"""The step from format 2 to format 3, in which questions, answers and grades are the records.

Format 2 saved a result in one of two tables, and numbered a model's answers by "generation". A generation was
either a fresh set of answers, which is now a sample, or a copy of an earlier one that a new panel graded.
"""

import sqlite3
from bisect import bisect_left

from livingarena.engine.rules.digests import digest, grading_basis
from livingarena.engine.rules.repeats import fingerprint
from livingarena.engine.sessions.migrations.step import (
    Migration,
    NewColumn,
    NewTable,
    empty_table,
    stored_tables,
)
from livingarena.engine.sessions.schema import DEFINITIONS, INDEXES, KIND

_PLACE = "old.seq, old.game, old.match, old.round, old.attempt"
_SAME_QUESTION = "game = old.game AND match = old.match AND round = old.round AND attempt = old.attempt"
_ROUNDS_ANSWERER = "(SELECT iif(old.match = 1, second, first) FROM {games} WHERE game = old.game)"
_REGRADED = "The panel has changed, so the new one graded the saved replies again."
_CALL = f"{_PLACE}, purpose, subject, seat, ask, model"


def to_format_3(db: sqlite3.Connection) -> Migration:
    _define_functions(db)
    of_call = "sample_of(subject, generation), " + _basis("purpose", "old.subject")
    copied = f"""SELECT 1 FROM {{answers}} WHERE {_SAME_QUESTION} AND answerer = old.answerer
        AND seq < old.seq AND sample_of(answerer, generation) = sample_of(old.answerer, old.generation)"""
    tables = {
        "calls_started": f"SELECT {_CALL}, at, worst_usd, guess_usd, {of_call} FROM {{calls_started}} AS old",
        "calls": f"""SELECT {_CALL}, start, ending, usd, confirmed, seconds, input_tokens, cached_tokens,
            output_tokens, reasoning_tokens, reported_model, max_tokens, {of_call} FROM {{calls}} AS old""",
        "answers": f"""SELECT {_PLACE}, answerer, sample_of(answerer, generation), cut_off, no_answer,
            text, NULL FROM {{answers}} AS old
            WHERE generation = sample_of(answerer, generation) OR NOT EXISTS ({copied})""",
        "votes": f"""SELECT {_PLACE}, step, answerer, seat, judge, verdict, category,
            sample_of(answerer, generation), {_basis("step", "old.answerer")} FROM {{votes}} AS old""",
        "grades": _grades(),
        "filings": f"""SELECT {_PLACE}, 'valid', old.dimension, old.fingerprint, old.author, '', 0, 0, gold,
            source, char(123, 125), 'direct' FROM {{brought}} AS old
            JOIN {{questions}} USING (game, match, round, attempt)""",
        "loans": _loans(),
        "reviews": f"""SELECT {_PLACE}, at, ruling, note, answerer, sample_of(answerer, generation), NULL
            FROM {{reviews}} AS old""",
        "comparisons": """SELECT seq, number, at, baseline, sample_of(baseline, baseline_generation),
            candidate, sample_of(candidate, candidate_generation), margin,
            panel_at((SELECT min(seq) FROM {comparisons} WHERE number = old.number)), NULL, '',
            questions, looks, 'similar', 'neither', '[]', '[]', 1 FROM {comparisons} AS old""",
        "comparison_notes": f"""SELECT min(seq), number, '{_REGRADED}' FROM {{comparisons}}
            WHERE coalesce(baseline_regrades, candidate_regrades) NOT NULL GROUP BY number""",
        "samples": _samples(),
    }
    added = (
        "comparisons_begun",
        "comparison_summaries",
        "panels",
        "documents",
        "prompt_changes",
        "blind_labels",
        "conflicts",
        "hunts",
        "aims",
        "patterns",
    )
    return Migration(
        [
            *(NewTable(name, tuple(DEFINITIONS[name].split(", ")), rows) for name, rows in tables.items()),
            *(empty_table(name, DEFINITIONS[name]) for name in added),
        ],
        [
            NewColumn("games", "rounds", "INT NOT NULL DEFAULT 0"),
            NewColumn("games", "passages", "TEXT NOT NULL DEFAULT ''"),
            NewColumn("calls_texts", "contexts", "TEXT"),
            NewColumn("runs_ended", "call_sums", "TEXT NOT NULL DEFAULT ''"),
            *_questions_set_aside(),
            *(NewColumn(table, "kind", KIND) for table in ("deals", "questions", "set_aside", "rounds")),
            NewColumn("deals", "wording", "TEXT"),
            NewColumn("deals", "original", "TEXT NOT NULL DEFAULT ''"),
            NewColumn("questions", "second_quote", "TEXT NOT NULL DEFAULT ''"),
            NewColumn("questions", "second_passage", "INT NOT NULL DEFAULT 0"),
            NewColumn("questions", "others", "TEXT NOT NULL DEFAULT '[]'"),
        ],
        INDEXES,
        dropped=("brought", "graded_answers"),
    )


def _define_functions(db: sqlite3.Connection) -> None:
    """Registers the Python functions that this migration's SQL calls.

    A file that is read as format 1 is taken to have had the same judges throughout.
    """
    changes: list[int] = []
    copied: dict[tuple[str, int], int] = {}
    if "retirements" in stored_tables(db):
        changes = [seq for (seq,) in db.execute("SELECT seq FROM main.retirements WHERE judged ORDER BY seq")]
    for side in ("baseline", "candidate") if changes else ():
        query = f"SELECT {side}, {side}_generation, {side}_regrades FROM main.comparisons"
        copied |= {(model, copy): source for model, copy, source in db.execute(query) if source is not None}

    def sample_of(model: str, generation: int) -> int:
        while copied.get((model, generation), generation) < generation:
            generation = copied[model, generation]
        return generation

    def reply_digest(text: str | None) -> int:
        return 0 if text is None else digest(text)

    def basis_of(text: str | None, panel: int) -> int:
        return grading_basis(reply_digest(text), 0, panel)

    db.create_function("sample_of", 2, sample_of, deterministic=True)
    db.create_function("panel_at", 1, lambda seq: bisect_left(changes, seq), deterministic=True)
    db.create_function("reply_digest", 1, reply_digest, deterministic=True)
    db.create_function("basis_of", 2, basis_of, deterministic=True)
    db.create_function("fingerprint", 2, fingerprint, deterministic=True)


def _reply(answerer: str, generation: str = "old.generation") -> str:
    where = f"{_SAME_QUESTION} AND answerer = {answerer} AND generation = {generation}"
    return f"(SELECT text FROM {{answers}} WHERE {where})"


def _basis(purpose: str, answerer: str) -> str:
    return f"iif({purpose} = 'grade', basis_of({_reply(answerer)}, panel_at(old.seq)), 0)"


def _grades() -> str:
    """Returns the query that fills format 3's table of grades from the tables of format 2.

    It takes the results of rounds, those outside rounds, and the rounds that were left undecided for want of
    an answer. A round's grade takes the round's own `seq`.
    """

    def grade(answerer: str, result: str, no_answer: str, generation: str, shortcut: str) -> str:
        reply = _reply(answerer, generation)
        return f"""SELECT {_PLACE}, {answerer}, {result}, {no_answer}, sample_of({answerer}, {generation}),
            panel_at(old.seq), 0, reply_digest({reply}), basis_of({reply}, panel_at(old.seq)), {shortcut},
            NULL, NULL"""

    played = (
        "CASE WHEN outcome = 'correct' THEN outcome WHEN no_answer NOT NULL THEN 'no_answer' ELSE 'wrong' END"
    )
    answerer = "iif(old.match = 1, games.second, games.first)"
    cut = f"SELECT 1 FROM {{calls}} WHERE {_SAME_QUESTION} AND purpose = 'answer' AND ending = 'prompt_cut'"
    return f"""{grade(answerer, played, "no_answer", "0", "NULL")}
        FROM {{rounds}} AS old JOIN {{games}} AS games USING (game) WHERE outcome != 'self_harm'
        UNION ALL {grade("old.answerer", "result", "no_answer", "old.generation", "shortcut")}
        FROM {{graded_answers}} AS old
        UNION ALL {grade("old.model", "'no_answer'", "NULL", "0", "NULL")}
        FROM {{set_aside}} AS old WHERE purpose = 'answer' AND NOT EXISTS ({cut})"""


def _loans() -> str:
    """Returns the query that finds format 2's loans: questions put to a player outside their match.

    It takes those that were graded, and those that a run of adaptive pairing had only asked for.
    """
    run = "SELECT plays FROM {runs_started} WHERE seq < old.seq"
    return f"""SELECT min(seq), game, match, round, attempt, answerer FROM (
        SELECT {_PLACE}, answerer FROM {{graded_answers}} AS old WHERE reason = 'rating'
        UNION ALL SELECT {_PLACE}, subject FROM {{calls_started}} AS old
        WHERE EXISTS (SELECT 1 FROM {{games}} WHERE origin = 'adaptive') AND purpose = 'answer'
        AND subject != {_ROUNDS_ANSWERER} AND ({run} ORDER BY seq DESC)
    ) GROUP BY game, match, round, attempt, answerer"""


def _samples() -> str:
    """Returns the query that makes a sample of each fresh set of answers in format 2's comparisons.

    The baseline's sample takes the `seq` before that of the comparison's plan, so that it differs from the
    candidate's.
    """
    return " UNION ALL ".join(
        f"""SELECT min(seq) - {before}, at, {side}, number, '', 'fresh', number, '' FROM {{comparisons}}
        WHERE {side}_generation = number AND {side}_regrades IS NULL GROUP BY number"""
        for side, before in (("baseline", 1), ("candidate", 0))
    )


def _questions_set_aside() -> list[NewColumn]:
    """Returns the new `dimension` and `fingerprint` columns for the table of undecided rounds.

    They are filled for a question that passed the judges and got no answer, so that comparisons can use it.
    """
    votes = f"FROM {{votes}} WHERE {_SAME_QUESTION} AND step = 'validate'"
    passed = f"old.purpose = 'answer' AND (SELECT min(verdict IS 'VALID') {votes})"
    named = f"(SELECT category {votes} GROUP BY category ORDER BY count(*) DESC, category)"
    dealt = f"(SELECT dimension FROM {{deals}} WHERE {_SAME_QUESTION})"
    marked = f"(SELECT fingerprint(question, gold) FROM {{questions}} WHERE {_SAME_QUESTION})"
    return [
        NewColumn("set_aside", "dimension", "TEXT", f"iif({passed}, coalesce({named}, {dealt}), NULL)"),
        NewColumn("set_aside", "fingerprint", "INT", f"iif({passed}, {marked}, NULL)"),
    ]
