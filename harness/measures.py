"""What the engine's benchmarks read from a session."""

from dataclasses import asdict

from livingarena.engine.ratings.standings import standings
from livingarena.engine.rules.spend import REPLIED
from livingarena.engine.sessions.reader import Session

PLACE = "game, match, round, attempt, purpose, subject, seat, ask"


def rows(path, query):
    with Session(path) as session:
        return session.rows(query)


def slowest_match(path):
    """Its steps in turn and its judges together, with no wait between."""
    steps = f"SELECT game, match, max(seconds) AS s FROM calls WHERE ending IN {REPLIED} "
    steps += "GROUP BY game, match, round, attempt, purpose, ask"
    return max(seconds for (seconds,) in rows(path, f"SELECT total(s) FROM ({steps}) GROUP BY game, match"))


def rejected_share(path):
    return rows(path, "SELECT avg(ending = 'rate_limited') FROM calls")[0][0]


def calls_made_again(path):
    """Requests for a place that already had a saved reply. Each run makes its own trial calls."""
    query = f"SELECT count(*) FROM calls_started AS again JOIN calls USING ({PLACE}) "
    return rows(path, query + f"WHERE ending IN {REPLIED} AND purpose != 'check' AND again.seq > calls.seq")[
        0
    ][0]


def played(path):
    """Every scored round with its texts and points, and every attempt that was set aside."""
    with Session(path) as session:
        ledger = session.ledger()
        rounds = [
            (
                each.key,
                each.attempt,
                each.outcome,
                each.dimension if each.outcome != "self_harm" else attempt.veto(),
                each.asker_tenths,
                each.answerer_tenths,
                attempt.question and attempt.question.question,
                each.outcome != "self_harm" and attempt.answer(each.answerer).text,
            )
            for each, attempt in session.listed(ledger)
        ]
        return rounds, session.rows("SELECT game, match, round, attempt FROM set_aside ORDER BY 1, 2, 3, 4")


def ratings(path):
    with Session(path) as session:
        return [asdict(row) for row in standings(session.ledger()).players]


def bound(path, throttles):
    return max(slowest_match(path), *(throttle.shortest() for throttle in throttles.values()))
