"""Reading a session, also while a run writes it. Nothing here touches the network."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from livingarena.engine.rules.facts import (
    AnswerGiven,
    AnswerGraded,
    CallEnded,
    CallStarted,
    ConflictFound,
    Fact,
    PassagesDealt,
    ProgramRun,
    QuestionAsked,
    QuestionFiled,
    RoundFact,
    RoundScored,
    RoundSetAside,
    RunEnded,
    RunStarted,
    VoteCast,
)
from livingarena.engine.rules.ledger import Ledger, LedgerFact, Round
from livingarena.engine.rules.listing import Entry, entries
from livingarena.engine.rules.panel import Ballot
from livingarena.engine.rules.spend import Spend, Tally
from livingarena.engine.rules.transcript import Attempt, Transcript
from livingarena.engine.rules.types import (
    NO_ANSWER_CAUSES,
    UNRANKED,
    MatchKey,
    Purpose,
    QuestionId,
    RoundKey,
    Stop,
)
from livingarena.engine.sessions.archive import SavedGrades
from livingarena.engine.sessions.call_sums import CallSum, call_sums, spend_of
from livingarena.engine.sessions.file import is_live, unreadable
from livingarena.engine.sessions.read_connection import ReadConnection
from livingarena.engine.sessions.schema import TABLES
from livingarena.engine.subjects.paper import PAPER
from livingarena.engine.subjects.passages import Passage
from livingarena.engine.subjects.subject import Subject

if TYPE_CHECKING:
    from livingarena.engine.config.arena import Arena

AT_QUESTION = "game = ? AND match = ? AND round = ? AND attempt = ?"
_F = TypeVar("_F", bound=Fact)
_SEQ = attrgetter("seq")
_NO_END = 2**62
_OF_A_QUESTION = (
    PassagesDealt,
    QuestionAsked,
    QuestionFiled,
    ConflictFound,
    ProgramRun,
    RoundSetAside,
    RoundScored,
)
STANDING = "(sample = 0 OR sample IN (SELECT number FROM samples WHERE role = 'standing'))"
"""The SQL condition for the samples (sets of answers) that count in the standings.

The other samples belong only to comparisons, and are most of a session after some months.
"""


class Session:
    """A session that is open for reading.

    Any thread may use it, one at a time. Opening is cheap, so slow work should open a session of its own.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.stem
        self._connection = ReadConnection(path)
        self._is_closed = False
        self._call_sums: tuple[int, list[CallSum]] = (0, [])
        """The sequence number of the last call that has been summed, and the sums."""

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._is_closed = True
        self._connection.close()

    def rows(self, query: str, *values: object) -> list[Any]:
        return self._connection.rows(query, *values)

    def facts(self, kind: type[_F], where: str = "1", *values: object) -> list[_F]:
        """The facts of one kind, in the order in which they were saved.

        `where` is SQL, with a ? for each value.
        """
        make: Any = kind
        rows = self.rows(f"{TABLES[kind].select} WHERE {where}", *values)
        return sorted([make(*row[:-1], seq=row[-1]) for row in rows], key=_SEQ)

    def last_seq(self) -> int:
        """The sequence number of the latest fact.

        All facts up to this number are committed and fit together.
        """
        return self._connection.last_seq()

    def events(self, after: int, upto: int | None = None, kinds: Iterable[type[Fact]] = TABLES) -> list[Fact]:
        """The facts whose sequence numbers are above `after` and at most `upto`, in order."""
        upto = self.last_seq() if upto is None else upto
        return self._merged(kinds, "seq > ? AND seq <= ?", after, upto)

    @property
    def live(self) -> bool:
        return is_live(self.path)

    def last_run(self, playing: bool = False) -> tuple[RunStarted, RunEnded | None]:
        """The start of the latest run, and its end if it has one.

        With `playing`, runs that only labelled or compared are skipped.
        """
        started = self.facts(
            RunStarted, "seq = (SELECT max(seq) FROM runs_started WHERE plays >= ?)", playing
        )
        if not started:
            raise unreadable(self.path, ValueError("it has no record of its start"))
        own = "seq > ?1 AND seq < (SELECT coalesce(min(seq), ?2) FROM runs_started WHERE seq > ?1)"
        return started[0], next(iter(self.facts(RunEnded, own, started[0].seq, _NO_END)), None)

    def last_stop(self) -> Stop | None:
        """Why the last run that played stopped with work left, or None if it finished.

        The caller has made sure that the run is no longer going on.
        """
        if (ended := self.last_run(playing=True)[1]) is None:
            return Stop("fault", "The run was cut off.")
        if ended.stop or not self.settings().get("answerers"):
            return ended.stop
        # A comparison may have found that a probe's answerer or panel has changed, or a judge was replaced.
        samples = "SELECT why FROM samples WHERE role = 'standing' AND seq > ?1"
        changed = f"SELECT why FROM panels WHERE seq > ?1 UNION {samples}"
        whys = " ".join(why for (why,) in self.rows(changed, ended.seq) if why)
        return (
            Stop("outdated", f"{whys} Some results are out of date, and wait for the next run.")
            if whys
            else None
        )

    def settings(self) -> dict[str, Any]:
        """The arena's settings as a plain dictionary. This is faster than `arena`, which loads pydantic."""
        try:
            return dict(json.loads(self.last_run()[0].arena))
        except (TypeError, ValueError) as error:
            raise unreadable(self.path, error) from None

    @cached_property
    def arena(self) -> "Arena":
        """The session's arena, read once and kept.

        Models that need an arena file before a call are marked.
        """
        from livingarena.engine.config.saved import saved_arena

        return saved_arena(self.settings())

    @cached_property
    def subject(self) -> Subject:
        """The session's subject with its latest documents, read once and kept."""
        latest = self.rows("SELECT subject FROM documents ORDER BY seq DESC LIMIT 1")
        try:
            return Subject.from_json((latest or self.rows("SELECT json FROM subject"))[0][0])
        except (LookupError, TypeError, ValueError) as error:
            raise unreadable(self.path, ValueError(f"its subject cannot be read ({error!r})")) from None

    def prompts(self) -> dict[str, str]:
        """The prompts that the session now uses, by name.

        A saved change with an empty text removes a prompt.
        """
        changes = self.rows("SELECT name, text FROM prompt_changes ORDER BY seq")
        texts = dict((*self.rows("SELECT name, text FROM prompts"), *changes))
        return {name: text for name, text in texts.items() if text}

    def passages(self) -> list[Passage]:
        """The passages that the documents now hold, in their order."""
        saved = self.every_passage()
        return [saved[number] for number in self.subject.passage_numbers]

    def every_passage(self) -> dict[int, Passage]:
        """All the saved passages by number, including those that have since changed or gone."""
        return {row[0]: Passage(*row) for row in self.rows("SELECT * FROM passages")}

    def passage(self, number: int) -> Passage | None:
        return next(
            (Passage(*row) for row in self.rows("SELECT * FROM passages WHERE number = ?", number)), None
        )

    def ledger(self, upto: int | None = None, with_comparisons: bool = False) -> Ledger:
        try:
            settings, upto = self.settings(), self.last_seq() if upto is None else upto
            # With a subquery, SQLite would work out every row of an older format's view before filtering.
            numbers = self.rows("SELECT DISTINCT number FROM samples WHERE role = 'standing'")
            standing = [0, *(number for (number,) in numbers)]
            in_standing = f"sample IN ({', '.join('?' * len(standing))})"
            grades = self.facts(AnswerGraded, f"seq <= ? AND {in_standing}", upto, *standing)
            kinds = [kind for kind in get_args(LedgerFact) if kind is not AnswerGraded]
            facts = sorted((*grades, *self.events(0, upto, kinds)), key=_SEQ)
            players, answerers = in_matches(settings), settings.get("answerers", ())
            subject = self.subject
            if answerers and not settings.get("askers") and subject.dimensions == PAPER.dimensions:
                # Nobody asks in them, so only the dimensions of the imported questions are shown.
                subject = replace(subject, dimensions=())
            ledger = Ledger(settings["rounds"], players, facts, with_comparisons, subject, answerers)
            if with_comparisons:
                self._attach_other_grades(ledger, standing, upto)
            return ledger
        except (LookupError, TypeError) as error:
            raise unreadable(self.path, ValueError(f"its rounds do not fit its plan ({error!r})")) from None

    def _attach_other_grades(self, ledger: Ledger, standing: Sequence[int], upto: int) -> None:
        """Lets a ledger read, when it needs them, the grades up to `upto` outside the `standing` samples."""
        count = "(SELECT count(*) FROM grades) - (SELECT count(*) FROM grades WHERE seq > ?1)"
        [(grades, last)] = self.rows(f"SELECT {count}, (SELECT max(seq) FROM grades WHERE seq <= ?1)", upto)
        if others := grades - ledger.bank.graded:
            ledger.bank.attach(SavedGrades(self._read_grades, standing, others, upto))
            ledger.seq = max(ledger.seq, last)

    def _read_grades(self, where: str, *values: object) -> list[AnswerGraded]:
        """Reads grades for a ledger, which may outlive this session."""
        with Session(self.path) if self._is_closed else nullcontext(self) as session:
            return session.facts(AnswerGraded, where, *values)

    def game_counts(self) -> tuple[int, int]:
        """The number of the tournament's games, and of those that are finished. No round is read."""
        last = "iif(games.rounds, games.rounds, ?)"
        ended = f"SELECT count(*) FROM rounds WHERE game = games.game AND match IN (1, 2) AND round = {last}"
        finished = f"({ended}) = iif(origin = 'probe', 1, 2)"
        retired = "(SELECT model FROM retirements)"
        playable = (
            f"origin NOT IN {UNRANKED} AND (first NOT IN {retired} AND second NOT IN {retired} OR {finished})"
        )
        query = f"SELECT count(*), count(*) FILTER (WHERE {finished}) FROM games WHERE {playable}"
        [(games, done)] = self.rows(query.replace("?", "?1"), self.settings()["rounds"])
        return games, done

    def verify(self) -> None:
        """Checks the whole file, and raises `ArenaError` if it is damaged.

        A run calls this first, so that no paid result is added to a damaged file.
        """
        if (found := self.rows("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise unreadable(self.path, ValueError(" ".join(found.split())))

    def votes(self) -> list[Ballot]:
        """The votes on rounds and on the answers that count in standings.

        Each vote's `basis` is left as 0.
        """
        columns = ", ".join("0" if name == "basis" else name for name in Ballot._fields)
        return list(map(Ballot._make, self.rows(f"SELECT {columns} FROM votes WHERE {STANDING}")))

    def split_votes(self) -> list[Ballot]:
        """One vote from each validation or grading on which the judges disagreed."""
        panels = "game, match, round, attempt, step, answerer, sample, basis"
        columns = ", ".join(Ballot._fields)
        query = f"SELECT {columns} FROM votes GROUP BY {panels} HAVING min(verdict) < max(verdict)"
        return list(map(Ballot._make, self.rows(query)))

    def call_sums(self) -> list[CallSum]:
        """The sums of every call so far, in the order of their first calls. They must not be changed."""
        [(last,)] = self.rows("SELECT coalesce(max(seq), 0) FROM calls")
        if last != self._call_sums[0]:
            self._call_sums = last, call_sums(self.rows, self.last_seq())
        return self._call_sums[1]

    def spend(self, upto: int | None = None) -> Spend:
        """The calls, tokens and dollars so far, by model and purpose.

        Calls that a killed run had in flight are charged as unconfirmed, unless `upto` is given.
        """
        spend = spend_of(self.call_sums() if upto is None else call_sums(self.rows, upto))
        if upto is None and not self.live:
            for call in self.open_calls():
                spend.apply(spend.lost(call))
        return spend

    def cost(self) -> Tally:
        """The calls and dollars of `spend().total`, read much faster, for a list of sessions."""
        if (ended := self.last_run()[1]) is None and not self.live:
            return self.spend().total
        if ended and ended.spent:
            with suppress(TypeError, ValueError):
                return Tally(**json.loads(ended.spent))
        sums = "count(*), total(usd), total(usd) FILTER (WHERE NOT confirmed), count(usd)"
        [(calls, usd, unconfirmed, priced)] = self.rows(f"SELECT {sums} FROM calls")
        return Tally(calls, usd=usd, unconfirmed_usd=unconfirmed, unpriced=calls - priced)

    def open_calls(self) -> list[CallStarted]:
        """The calls of the last run that have not ended."""
        started, ended = self.last_run()
        if ended:
            return []
        where = "seq > ?1 AND seq NOT IN (SELECT start FROM calls WHERE seq > ?1)"
        return self.facts(CallStarted, where, started.seq)

    def facts_of_play(self, kind: type[_F], where: str = "1") -> list[_F]:
        """The facts of one kind that were saved by runs that played, and not by a comparison or labelling."""
        run = f"runs_started AS run WHERE run.seq < {TABLES[kind].name}.seq ORDER BY run.seq DESC"
        return self.facts(kind, f"{where} AND (SELECT plays FROM {run})")

    def token_caps(self) -> dict[str, int]:
        """The highest token cap given to each model that has replied to more than a trial call."""
        caps: dict[str, int] = {}
        for part in self.call_sums():
            if part.has_reply:
                caps[part.model] = max(caps.get(part.model, 0), part.max_tokens)
        return caps

    def answered_question(self, model: str) -> str:
        """The text of the last question that a model answered, or an empty string."""
        both = "answers JOIN questions USING (game, match, round, attempt)"
        query = (
            f"SELECT question FROM {both} WHERE answerer = ? AND text != '' ORDER BY answers.seq DESC LIMIT 1"
        )
        return next((question for (question,) in self.rows(query, model)), "")

    def mentions(self, text: str) -> bool:
        """Whether a question, a gold answer or a passage holds the text, in any ASCII letter case."""
        texts = "SELECT question || ' ' || gold AS text FROM questions UNION ALL SELECT text FROM passages"
        return bool(self.rows(f"SELECT 1 FROM ({texts}) WHERE instr(lower(text), lower(?)) LIMIT 1", text))

    def why_no_answer(self, given: AnswerGiven) -> str:
        """Words for why an answerer gave no answer, with what its server or function last said."""
        where = f"{AT_QUESTION} AND purpose = 'answer' AND model = ? AND sample = ?"
        calls = self.facts(CallEnded, where, *given.key, given.attempt, given.answerer, given.sample)
        said = f" ({calls[-1].detail.rstrip('.')})" if calls and calls[-1].detail else ""
        return NO_ANSWER_CAUSES[given.no_answer] + said if given.no_answer else ""

    def count(self, kind: type[Fact], after: int = 0) -> int:
        return int(self.rows(f"SELECT count(*) FROM {TABLES[kind].name} WHERE seq > ?", after)[0][0])

    def versions(self, purpose: Purpose | None = None, sample: int | None = None) -> dict[str, list[str]]:
        """The versions that each model's replies reported, in order, for any purpose and sample or just one.

        A call that is not an answer counts as sample 0.
        """
        versions: dict[str, list[str]] = {}
        for part in self.call_sums():
            is_wanted = purpose in (None, part.purpose) and sample in (None, part.sample)
            if is_wanted and part.has_reply and part.version not in ("", *versions.get(part.model, ())):
                versions.setdefault(part.model, []).append(part.version)
        return versions

    def transcript(
        self, key: RoundKey, upto: int | None = None, with_comparisons: bool = False
    ) -> Transcript:
        """One round or imported question in full, with each reply's raw text and thinking."""
        where, values = "game = ?1 AND match = ?2 AND round = ?3 AND seq <= ?4", (*key, upto or _NO_END)
        return Transcript(self._texts(where, values, with_comparisons, with_calls=True))

    def match_transcripts(self, key: MatchKey, with_comparisons: bool = False) -> dict[int, Transcript]:
        """The transcripts of a match or of a block of imported questions, by round, without the calls."""
        rounds: dict[int, Transcript] = defaultdict(Transcript)
        for fact in self._texts("game = ?1 AND match = ?2", key, with_comparisons, with_calls=False):
            assert isinstance(fact, RoundFact)
            rounds[fact.round].apply(fact)
        return rounds

    def attempt(self, question: QuestionId, sample: int, upto: int | None = None) -> Attempt:
        """Reads a question as it stood at sequence number `upto`, with its answers but no votes.

        Only the answers of one sample (a model's pass over the questions) are read.
        """
        attempt, at = Attempt(), (*question.key, question.attempt)
        kinds = (QuestionAsked, QuestionFiled, ProgramRun)
        for fact in self._merged(kinds, f"{AT_QUESTION} AND seq <= ?", *at, upto or _NO_END):
            assert isinstance(fact, RoundFact)
            attempt.apply(fact)
        return self.read_into(attempt, question, (AnswerGiven,), "sample = ?", sample)

    def read_into(
        self, attempt: Attempt, question: QuestionId, kinds: Iterable[type[Fact]], where: str, *values: object
    ) -> Attempt:
        """Adds some of a question's facts to its attempt, and returns the attempt."""
        for fact in self._merged(
            kinds, f"{AT_QUESTION} AND {where}", *question.key, question.attempt, *values
        ):
            assert isinstance(fact, RoundFact)
            attempt.apply(fact)
        return attempt

    def graded(self, graded: AnswerGraded, upto: int | None = None) -> Attempt:
        """A grade's question as it stood at `upto`, with its answer and the votes behind it."""
        attempt = self.attempt(graded.question_id, graded.sample, upto)
        return self.read_into(attempt, graded.question_id, (VoteCast,), "basis = ?", graded.basis)

    def listed(self, ledger: Ledger) -> Iterator[tuple[Entry, Attempt]]:
        """Yields each round and imported question with its texts, reading one match at a time."""
        for key, in_match in groupby(entries(ledger), lambda entry: MatchKey(*entry.key[:2])):
            transcripts = self.match_transcripts(key, ledger.with_comparisons)
            for entry in in_match:
                attempt = entry.attempt if isinstance(entry, Round) else entry.id.attempt
                yield entry, transcripts[entry.key.round].attempts[attempt]

    def _texts(
        self, where: str, values: Sequence[object], with_comparisons: bool, with_calls: bool
    ) -> list[Fact]:
        """The facts that hold a question's texts.

        `where` needs numbered parameters, since it is used twice.
        """
        sampled = where if with_comparisons else f"{where} AND {STANDING}"
        # A standing answer may share the votes on an identical reply that was given in a comparison.
        shared = f"{where} AND ({STANDING} OR basis IN (SELECT basis FROM grades WHERE {sampled}))"
        found = self._merged(_OF_A_QUESTION, where, *values)
        found += self._merged((AnswerGiven, CallEnded) if with_calls else (AnswerGiven,), sampled, *values)
        found += self.facts(VoteCast, where if with_comparisons else shared, *values)
        return sorted(found, key=_SEQ)

    def _merged(self, kinds: Iterable[type[Fact]], where: str, *values: object) -> list[Fact]:
        no_documents = not self.subject.documents
        absent = {PassagesDealt: no_documents, ConflictFound: no_documents, ProgramRun: self.subject.judged}
        found = (fact for kind in kinds if not absent.get(kind) for fact in self.facts(kind, where, *values))
        return sorted(found, key=_SEQ)


def in_matches(settings: Mapping[str, Any]) -> list[str]:
    """The names of a session's players, answerers and askers, from its raw settings."""
    return list(
        dict.fromkeys((*settings["players"], *settings.get("answerers", ()), *settings.get("askers", ())))
    )
