"""Writing a session. There is one writer at a time, and rows are only ever added."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from operator import attrgetter
from pathlib import Path

from livingarena.engine.errors import Action, ArenaError, file_error
from livingarena.engine.paths import sessions_dir
from livingarena.engine.rules.facts import Fact, RunStarted
from livingarena.engine.sessions.file import free_session_path, unreadable, writer_lock
from livingarena.engine.sessions.read_connection import EmptySessionFile, ReadConnection
from livingarena.engine.sessions.schema import COLUMNS, LAST_SEQ, STATEMENTS, TABLES
from livingarena.engine.sessions.write_connection import WriteConnection
from livingarena.engine.subjects.passages import Passage
from livingarena.engine.subjects.subject import Subject

_INSERTS = {
    fact: [
        (f"INSERT INTO {name} VALUES ({', '.join('?' * len(COLUMNS[name]))})", attrgetter(*COLUMNS[name]))
        for name in table.parts
    ]
    for fact, table in TABLES.items()
}


class Writer:
    """The one writer of a session, which holds the session's lock until it is closed.

    Nothing changes before the first write, so a command that is refused leaves the file as it was.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lost: ArenaError | None = None
        """The error to raise once the file is deleted or replaced.

        Facts then go to a rescued copy, if any.
        """
        self._real_path = path.resolve()
        self._connection: WriteConnection | None = None
        with ExitStack() as locks:
            try:
                # A reader may hold the lock for a moment, to fold in a killed run's log.
                locks.enter_context(writer_lock(path, seconds=1))
            except TimeoutError:
                raise ArenaError(
                    f"Another run is writing {path}.",
                    "Stop that run first. It can be watched meanwhile.",
                    Action("replay", (str(path),)),
                ) from None
            except OSError as error:
                raise file_error("write", path, error) from None
            self._found = self._look()
            self._locks = locks.pop_all()
        self.blank = self._found is None
        self.seq: int = self._found[0] if self._found else 0

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def create(
        self,
        subject: Subject,
        prompts: Mapping[str, str],
        first: RunStarted,
        passages: Sequence[Passage] = (),
    ) -> None:
        """Makes a new session in one step, in place of whatever the file held."""
        self.seq = 0
        with self._explained():
            db = self._begin()
            for statement in (*STATEMENTS, *(f"DELETE FROM {name}" for name in COLUMNS if name != "stamp")):
                db.execute(statement)
            db.executemany("INSERT INTO prompts VALUES (?, ?)", prompts.items())
            db.execute("INSERT INTO subject VALUES (?)", [subject.to_json()])
        self.write(first, passages=passages)

    def write(self, *facts: Fact, passages: Sequence[Passage] = ()) -> None:
        """Numbers the facts and commits them, together with any new passages."""
        with self._explained():
            self._begin().executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?)", passages)
            self.insert([self.number(fact) for fact in facts])
            self.commit()
        if self.lost:
            raise self.lost

    def number(self, fact: Fact) -> Fact:
        self.seq = fact.seq = self.seq + 1
        return fact

    def insert(self, facts: Sequence[Fact]) -> None:
        db = self._begin()
        by_kind = defaultdict(list)
        for fact in facts:
            by_kind[type(fact)].append(fact)
        for kind, same in by_kind.items():
            for statement, row in _INSERTS[kind]:
                db.executemany(statement, map(row, same))

    def commit(self) -> None:
        """Commits the inserted facts.

        This waits for the disk, so an event loop calls it on another thread.
        """
        assert self._connection
        self._connection.commit()

    def rollback(self) -> None:
        if self._connection:
            with suppress(sqlite3.Error):
                self._connection.db.rollback()

    def close(self) -> None:
        with self._locks:
            self.rollback()
            self._rescue_if_lost()
            if self._connection:
                self._connection.close()
                self._connection = None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise unreadable(self.path, error) from None
        except OSError as error:
            raise file_error("write", self.path, error) from None

    def _look(self) -> tuple[int, float] | None:
        """The session's last sequence number, and when its last run began.

        None if there is no session yet.
        """
        if not self.path.exists():
            return None
        try:
            with closing(ReadConnection(self.path)) as connection:
                [(seq, at)] = connection.rows(f"SELECT ({LAST_SEQ}), (SELECT max(at) FROM runs_started)")
        except EmptySessionFile:
            return None
        return seq, at

    @property
    def _db(self) -> sqlite3.Connection:
        """The SQLite connection. The first use of it creates the file, or migrates the file."""
        if not self._connection:
            if self.lost:
                raise self.lost
            if self._look() != self._found:
                raise ArenaError(f"{self.path} was deleted or replaced just now.", "Try again.")
            self._connection = WriteConnection(self._real_path)
        return self._connection.db

    def _begin(self) -> sqlite3.Connection:
        if not self._db.in_transaction:
            self._rescue_if_lost()
            self._db.execute("BEGIN IMMEDIATE")
        return self._db

    def _rescue_if_lost(self) -> None:
        if not (old := self._connection) or not (loss := old.loss()):
            return
        cause = f"{self.path} {loss} while it was being written, so the run has stopped."
        self._connection = None
        rescued = self._rescue(old)
        kept_log = old.abandon()
        if rescued:
            self.path = rescued
            remedy = f"All that was paid for is kept in {rescued}. Go on with that file, or delete it."
        else:
            remedy = "The session could not be rescued, so restore it from a copy."
            if kept_log:
                remedy += f" Its latest calls are kept in {kept_log}."
        self.lost = ArenaError(cause, remedy, Action("resume", (str(rescued),)) if rescued else None)

    def _rescue(self, old: WriteConnection) -> Path | None:
        """Copies the session to a new file, beside the old one if possible, and writes there from now on."""
        for folder in (self._real_path.parent, sessions_dir()):
            with suppress(OSError, sqlite3.Error):
                if folder == sessions_dir():
                    folder.mkdir(parents=True, exist_ok=True)
                if not folder.is_dir():
                    continue
                path = free_session_path(folder.resolve(), f"{self._real_path.stem}-rescued")
                self._locks.enter_context(writer_lock(path))
                if old.copy_to(path):
                    self._connection, self._real_path = WriteConnection(path), path
                    return path
                path.unlink(missing_ok=True)
        return None
