"""The dollars and seconds of answers, read from a session's calls."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict, replace
from typing import NamedTuple

from livingarena.engine.ratings.table import Standings
from livingarena.engine.rules.answer_costs import AnswerCosts
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.probe import ProbeResults
from livingarena.engine.rules.results import Result
from livingarena.engine.rules.spend import REPLIED
from livingarena.engine.rules.types import Ending
from livingarena.engine.sessions.analyses import arena_standings
from livingarena.engine.sessions.reader import Session

_CALLS = (
    "SELECT subject, sample, game, match, round, attempt, seat, ending, usd, confirmed, seconds FROM calls "
    "WHERE purpose = 'answer' AND ending != 'lost' AND {} ORDER BY seq"
)


class _Call(NamedTuple):
    seat: int
    """0 for the call that gave the answer, and 1 for a request to restate the answer."""
    ending: Ending
    usd: float | None
    confirmed: bool
    seconds: float


class Expense(NamedTuple):
    """What one answer took. A figure that is unknown is None, as both are for an answer from a file."""

    usd: float | None = None
    """The cost of every reply behind the answer, such as one that was cut off and asked for again."""
    seconds: float | None = None
    """The time of the answer's last call, which holds no wait for a rate limit, a budget or a retry."""
    replied: bool = False
    """False if every call failed, so that there was no reply to pay for."""


class Expenses:
    """Looks up the dollars and seconds that answers took, from the calls that meet a condition in SQL."""

    def __init__(self, session: Session, where: str, *values: object) -> None:
        self._arena = session.arena
        self._calls: dict[tuple[object, ...], list[_Call]] = defaultdict(list)
        call_fields = len(_Call._fields)
        for row in session.rows(_CALLS.format(where), *values):
            self._calls[row[:-call_fields]].append(_Call._make(row[-call_fields:]))

    def of(self, result: Result) -> Expense:
        graded = result.graded
        calls = self._calls.get((graded.answerer, graded.sample, *graded.key, graded.attempt), [])
        if not (seconds := [call.seconds for call in calls if call.seat == 0]):
            return Expense()
        spec = self._arena.spec(graded.answerer)
        # A budget counts the user's own system as free, but only a price or a reply says what it costs.
        is_unpriced = spec.kind.custom and spec.price is None
        replies = [call for call in calls if call.ending in REPLIED]
        known = [call.usd for call in replies if call.usd is not None and (call.confirmed or not is_unpriced)]
        return Expense(
            sum(known) if replies and len(known) == len(replies) else None, seconds[-1], bool(replies)
        )


def answer_costs(session: Session, groups: Collection[Collection[Result]]) -> list[AnswerCosts]:
    """The cost and speed of the answers in each group of results, from one pass over the calls."""
    samples = ", ".join({str(result.graded.sample) for group in groups for result in group})
    expenses, found = Expenses(session, f"sample IN ({samples})"), []
    for group in groups:
        answers = list(map(expenses.of, group))
        usd = [answer.usd for answer in answers if answer.replied]
        found.append(
            AnswerCosts.of(usd, [answer.seconds for answer in answers if answer.seconds is not None])
        )
    return found


def session_standings(session: Session, ledger: Ledger) -> Standings:
    """A session's table of standings, to which a probe adds each answerer's cost and speed."""
    table = arena_standings(session.arena, ledger)
    return with_answer_costs(session, ledger, table) if ledger.answerers else table


def with_answer_costs(session: Session, ledger: Ledger, table: Standings) -> Standings:
    """A probe's standings, with each answerer's cost and speed on the questions that rank it."""
    probe = ProbeResults.of(ledger)
    results = probe.results | probe.behind
    costs = answer_costs(session, [results.get(row.name, {}).values() for row in table.players])
    rows = (replace(row, **asdict(own)) for row, own in zip(table.players, costs, strict=True))
    return replace(table, players=tuple(rows))
