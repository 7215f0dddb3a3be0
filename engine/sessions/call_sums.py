"""Sums over a session's calls. Each run saves the sums of its own, so that no reader adds them up again."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from livingarena.engine.rules.spend import REPLIED, Spend, Tally
from livingarena.engine.rules.types import Purpose

Query = Callable[..., list[Any]]
"""Runs SQL with its values, and returns the rows."""

_REPLIED = f"(ending IN {REPLIED})"
_GROUP = "model, purpose, iif(purpose = 'answer', sample, 0), reported_model"
_SUMS = f"""SELECT {_GROUP}, max(max_tokens) FILTER (WHERE {_REPLIED}), count(*), sum({_REPLIED}),
    sum(input_tokens), sum(cached_tokens), sum(output_tokens), sum(reasoning_tokens),
    total(seconds * {_REPLIED}), total(usd), total(usd * NOT confirmed), sum(confirmed AND {_REPLIED}),
    total(usd * (confirmed AND {_REPLIED})), sum(usd IS NULL)
    FROM calls WHERE seq > ? AND seq <= ? GROUP BY {_GROUP} ORDER BY min(seq)"""
_SAVED = "SELECT call_sums FROM runs_ended WHERE call_sums != '' AND seq <= ? ORDER BY seq"


class CallSum(NamedTuple):
    """The sum of some calls that have the same model, purpose, sample and reported version."""

    model: str
    purpose: Purpose
    sample: int
    """For calls that gave answers, the number of their sample (pass over the questions). Otherwise 0."""
    version: str
    """The version that the server reported. It is empty if the server named none."""
    max_tokens: int
    """The highest token cap of a call that got a reply."""
    replies: int
    numbers: list[Any]
    """The fields of the calls' `Tally`, in order."""

    @property
    def has_reply(self) -> bool:
        """Whether the model replied to one of these calls, and they were more than trial calls."""
        return self.replies > 0 and self.purpose != "check"


def call_sums(query: Query, upto: int) -> list[CallSum]:
    """The sums of every call up to the sequence number `upto`, in the order of their first calls."""
    saved = [json.loads(text) for (text,) in query(_SAVED, upto)]
    rows = [row for run in saved for row in run["sums"]]
    rows += query(_SUMS, saved[-1]["upto"] if saved else 0, upto)
    return [
        CallSum(model, purpose, sample, version, max_tokens, replies, [calls, replies, *others])
        for model, purpose, sample, version, max_tokens, calls, replies, *others in rows
    ]


def spend_of(sums: Iterable[CallSum]) -> Spend:
    """Adds the sums up by model and purpose."""
    numbers = defaultdict(list)
    for part in sums:
        numbers[part.model, part.purpose].append(part.numbers)
    return Spend((*role, Tally(*map(sum, zip(*numbers[role], strict=True)))) for role in sorted(numbers))


def unsaved_sums(query: Query, upto: int) -> str:
    """The sums of the calls up to `upto` that no earlier run has saved, for `RunEnded.call_sums`."""
    latest = query(f"{_SAVED} DESC LIMIT 1", upto)
    after = json.loads(latest[0][0])["upto"] if latest else 0
    return json.dumps({"upto": upto, "sums": query(_SUMS, after, upto)})
