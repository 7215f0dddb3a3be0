"""The measurements that the engine's benchmarks and tests read from a session."""

from dataclasses import asdict

from livingarena.engine.ratings.standings import standings
from livingarena.engine.rules.spend import REPLIED
from livingarena.engine.sessions.reader import Session

PLACE = "game, match, round, attempt, purpose, subject, seat, ask"


def rows(path, query):
    with Session(path) as session:
        return session.rows(query)


def slowest_match(path):
    """Returns the seconds of the slowest match, had its steps followed with no wait and its judges run
    together.
    """
    steps = f"SELECT game, match, max(seconds) AS s FROM calls WHERE ending IN {REPLIED} "
    steps += "GROUP BY game, match, round, attempt, purpose, ask"
    return max(seconds for (seconds,) in rows(path, f"SELECT total(s) FROM ({steps}) GROUP BY game, match"))


def rejected_share(path):
    return rows(path, "SELECT avg(ending = 'rate_limited') FROM calls")[0][0]


def calls_made_again(path):
    """Counts the requests for a place that already had a saved reply. Trial calls are exempt."""
    query = f"SELECT count(*) FROM calls_started AS again JOIN calls USING ({PLACE}) "
    query += f"WHERE ending IN {REPLIED} AND purpose != 'check' AND again.seq > calls.seq"
    [(count,)] = rows(path, query)
    return count


def played(path):
    """Returns every scored round with its texts and points, and every attempt that was set aside."""
    with Session(path) as session:
        ledger = session.ledger()
        rounds = [
            (
                scored.key,
                scored.attempt,
                scored.outcome,
                scored.dimension if scored.outcome != "self_harm" else attempt.veto(),
                scored.asker_tenths,
                scored.answerer_tenths,
                attempt.question and attempt.question.question,
                scored.outcome != "self_harm" and attempt.answer(scored.answerer).text,
            )
            for scored, attempt in session.listed(ledger)
        ]
        return rounds, session.rows("SELECT game, match, round, attempt FROM set_aside ORDER BY 1, 2, 3, 4")


def ratings(path):
    with Session(path) as session:
        return [asdict(row) for row in standings(session.ledger()).players]


def bound(path, throttles):
    """Returns the shortest time in which a run could have ended, given its slowest match and its limits."""
    return max(slowest_match(path), *(throttle.shortest() for throttle in throttles.values()))
