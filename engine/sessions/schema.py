"""The session format: a table for each kind of fact, with long texts apart from what is counted.

A released format never changes. To change the tables, raise FORMAT and add a step to `migrations`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property

from livingarena.engine.rules import facts, hunt_facts

APPLICATION_ID = int.from_bytes(b"LArn")
FORMAT = 3

_SEQ = "seq INTEGER PRIMARY KEY"
_ROUND = f"{_SEQ}, game INT, match INT, round INT, attempt INT"
_CALL = f"{_ROUND}, purpose TEXT, subject TEXT, seat INT, ask INT, model TEXT"
_SAMPLE = "sample INT, basis INT"
_PASSAGE = "passage INT NOT NULL DEFAULT 0"
_TEXT = "TEXT NOT NULL DEFAULT ''"
_COUNT = "INT NOT NULL DEFAULT 0"
KIND = "TEXT NOT NULL DEFAULT 'direct'"

DEFINITIONS = {
    "prompts": "name TEXT PRIMARY KEY, text TEXT",
    "subject": "json TEXT",
    "passages": "number INTEGER PRIMARY KEY, document TEXT, place TEXT, dimension TEXT, text TEXT",
    "runs_started": f"{_SEQ}, at REAL, version TEXT, arena TEXT, simulated BOOL, plays BOOL",
    "runs_ended": f"{_SEQ}, at REAL, stopped TEXT, cause TEXT, spent TEXT, call_sums {_TEXT}",
    "notes": f"{_SEQ}, model TEXT, kind TEXT, note TEXT",
    "samples": f"{_SEQ}, at REAL, model TEXT, number INT, version TEXT, role TEXT, comparison INT, why TEXT",
    "panels": f"{_SEQ}, at REAL, number INT, version TEXT, why TEXT",
    "documents": f"{_SEQ}, at REAL, subject TEXT",
    "prompt_changes": f"{_SEQ}, name TEXT, text TEXT",
    "games": f"{_SEQ}, game INT, first TEXT, second TEXT, origin TEXT, rounds {_COUNT}, passages {_TEXT}",
    "aims": f"{_SEQ}, game INT, aim TEXT",
    "hunts": f"{_SEQ}, at REAL, number INT, model TEXT, sample INT",
    "patterns": f"{_SEQ}, hunt INT, describer TEXT, patterns TEXT",
    "unfinished": f"{_SEQ}, game INT, match INT, reason TEXT",
    "calls_started": f"{_CALL}, at REAL, worst_usd REAL, guess_usd REAL, {_SAMPLE}",
    "calls": f"{_CALL}, start INT, ending TEXT, usd REAL, confirmed BOOL, seconds REAL, input_tokens INT, "
    "cached_tokens INT, output_tokens INT, reasoning_tokens INT, reported_model TEXT, "
    f"max_tokens INT, {_SAMPLE}",
    "calls_texts": f"{_SEQ}, sent TEXT, text TEXT, thinking TEXT, detail TEXT, contexts TEXT",
    "deals": f"{_ROUND}, dimension TEXT, passages TEXT, aimed BOOL, "
    f"kind {KIND}, wording TEXT, original {_TEXT}",
    "questions": f"{_ROUND}, plan TEXT, category TEXT, question TEXT, gold TEXT, verification TEXT, "
    f"quote {_TEXT}, {_PASSAGE}, source {_TEXT}, kind {KIND}, second_quote {_TEXT}, second_passage {_COUNT}, "
    "others TEXT NOT NULL DEFAULT '[]'",
    "conflicts": f"{_ROUND}, passage INT, other INT, explanation TEXT",
    "filings": f"{_ROUND}, status TEXT, dimension TEXT, fingerprint INT, author TEXT, name TEXT, "
    "gold_digest INT, passage INT, gold TEXT, source TEXT, columns TEXT, kind TEXT",
    "programs": f"{_ROUND}, python TEXT, output TEXT, fault TEXT, dimension TEXT",
    "answers": f"{_ROUND}, answerer TEXT, sample INT, cut_off BOOL, no_answer TEXT, text TEXT, contexts TEXT",
    "votes": f"{_ROUND}, step TEXT, answerer TEXT, seat INT, judge TEXT, verdict TEXT, category TEXT, "
    f"{_SAMPLE}",
    "votes_texts": f"{_SEQ}, explanation TEXT",
    "grades": f"{_ROUND}, answerer TEXT, result TEXT, no_answer TEXT, sample INT, panel INT, "
    "gold_digest INT, reply INT, basis INT, shortcut TEXT, declined BOOL, retrieved BOOL",
    "set_aside": f"{_ROUND}, model TEXT, purpose TEXT, reason TEXT, dimension TEXT, fingerprint INT, "
    f"kind {KIND}",
    "rounds": f"{_ROUND}, outcome TEXT, dimension TEXT, full_panel BOOL, foul TEXT, no_answer TEXT, "
    f"fingerprint INT, {_PASSAGE}, kind {KIND}",
    "loans": f"{_ROUND}, answerer TEXT",
    "reviews": f"{_ROUND}, at REAL, ruling TEXT, note TEXT, answerer TEXT, sample INT, reply INT",
    "retirements": f"{_SEQ}, at REAL, model TEXT, replacement TEXT, judged BOOL",
    "labels": f"{_ROUND}, kind TEXT, model TEXT, label TEXT",
    "blind_labels": f"{_ROUND}, at REAL, gold_digest INT, reply INT, correct BOOL",
    "comparisons": f"{_SEQ}, number INT, at REAL, baseline TEXT, baseline_sample INT, candidate TEXT, "
    "candidate_sample INT, margin REAL, panel INT, check_sample INT, unchecked TEXT, questions TEXT, "
    "looks TEXT, scope TEXT, repeatable TEXT, repeats TEXT, topics TEXT, verified BOOL",
    "comparisons_begun": f"{_SEQ}, number INT, candidate TEXT",
    "comparison_notes": f"{_SEQ}, number INT, note TEXT",
    "comparisons_ended": f"{_SEQ}, number INT",
    "comparison_summaries": f"{_SEQ}, number INT, samples TEXT, result TEXT, dimensions TEXT, marks TEXT",
    "stamp": "mark BLOB, previous BLOB, latest BLOB",
}
_INDEXED = (
    *("calls", "deals", "questions", "filings", "programs", "answers", "votes", "grades", "set_aside"),
    *("rounds", "conflicts"),
)
_ALSO_BY = {"answers": ", sample", "grades": ", sample", "votes": ", sample, basis"}
"""The columns that some tables add to their index by round.

With them, a query for one set of answers need not read a question's rows from every earlier run.
"""
DISPUTED = "shortcut = 'audited' AND result = 'wrong' OR shortcut = 'audited_wrong' AND result = 'correct'"
"""The SQL condition for a grade in which the judges overruled the automatic match with the gold answer.

It is the same test as `AnswerGraded.disputes_matcher`.
"""
INDEXES = (
    *(
        f"CREATE INDEX IF NOT EXISTS {name}_by_round ON {name} (game, match, round{_ALSO_BY.get(name, '')})"
        for name in _INDEXED
    ),
    "CREATE INDEX IF NOT EXISTS grades_by_sample ON grades (sample)",
    f"CREATE INDEX IF NOT EXISTS disputed_grades ON grades (shortcut) WHERE {DISPUTED}",
)

STATEMENTS = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
    *(f"CREATE TABLE IF NOT EXISTS {name} ({columns})" for name, columns in DEFINITIONS.items()),
    *INDEXES,
)
COLUMNS = {name: [part.split()[0] for part in columns.split(", ")] for name, columns in DEFINITIONS.items()}


@dataclass(frozen=True)
class FactTable:
    fact: type[facts.Fact]
    name: str

    @cached_property
    def parts(self) -> tuple[str, ...]:
        """The names of the fact's table and, if it has one, of the table of its long texts."""
        return tuple(name for name in (self.name, f"{self.name}_texts") if name in COLUMNS)

    @cached_property
    def select(self) -> str:
        """A query for the fact's arguments in order, then its `seq`."""
        names = [field.name for field in fields(self.fact) if not field.kw_only]
        source = " JOIN ".join(self.parts) + " USING (seq)" if len(self.parts) > 1 else self.name
        return f"SELECT {', '.join(names)}, seq FROM {source}"


TABLES = {
    fact: FactTable(fact, name)
    for fact, name in {
        facts.RunStarted: "runs_started",
        facts.RunEnded: "runs_ended",
        facts.ModelNoted: "notes",
        facts.GamePlanned: "games",
        hunt_facts.GameAimed: "aims",
        hunt_facts.HuntBegun: "hunts",
        hunt_facts.PatternsDescribed: "patterns",
        facts.MatchLeftUnfinished: "unfinished",
        facts.CallStarted: "calls_started",
        facts.CallEnded: "calls",
        facts.PassagesDealt: "deals",
        facts.QuestionAsked: "questions",
        facts.ConflictFound: "conflicts",
        facts.ProgramRun: "programs",
        facts.QuestionFiled: "filings",
        facts.QuestionLent: "loans",
        facts.SampleBegun: "samples",
        facts.PanelSeated: "panels",
        facts.DocumentsRead: "documents",
        facts.PromptChanged: "prompt_changes",
        facts.ModelRetired: "retirements",
        facts.AnswerGiven: "answers",
        facts.VoteCast: "votes",
        facts.RoundSetAside: "set_aside",
        facts.RoundScored: "rounds",
        facts.AnswerGraded: "grades",
        facts.RoundReviewed: "reviews",
        facts.RoundLabelled: "labels",
        facts.BlindLabelGiven: "blind_labels",
        facts.ComparisonPlanned: "comparisons",
        facts.ComparisonBegun: "comparisons_begun",
        facts.ComparisonNoted: "comparison_notes",
        facts.ComparisonEnded: "comparisons_ended",
        facts.ComparisonSummarised: "comparison_summaries",
    }.items()
}


def last_seq_query(tables: Iterable[str]) -> str:
    latest = " UNION ALL ".join(f"SELECT max(seq) AS seq FROM {table}" for table in tables)
    return f"SELECT coalesce(max(seq), 0) FROM ({latest})"


LAST_SEQ = last_seq_query(table.name for table in TABLES.values())
