"""What the Python API shows of a session, in a form that every release can give."""

import json
from dataclasses import asdict

import livingarena


def shown(path):
    results = livingarena.open_session(path)
    standings = results.standings()
    answers = sorted(results.answers(), key=lambda row: (row["id"], row["answerer"], row["comparison"] or 0))
    found = {
        "standings": [asdict(row) for row in standings.players],
        "notes": standings.notes,
        "rounds": list(results.rounds()),
        "answers": answers,
        "comparisons": [point.comparison.to_json() for point in results.trend().checkpoints],
        "calls": results.spend().total.calls,
        "finished": results.finished,
    }
    return json.loads(json.dumps(found, default=str))
