"""What the report's browser of rounds holds, and how that is packed into the page."""

import base64
import gzip
import json
from collections.abc import Iterable, Iterator
from itertools import count, islice
from typing import Any

from markupsafe import Markup

from livingarena.engine.analysis.causes import CAUSES, shown_contexts
from livingarena.engine.compare.history import paired_results, saved_records
from livingarena.engine.compare.results import Comparison
from livingarena.engine.report.content import Report
from livingarena.engine.report.highlighting import highlighted
from livingarena.engine.rules.listing import entries
from livingarena.engine.rules.types import NO_ANSWER_CAUSES, RoundKey
from livingarena.engine.sessions.exports import round_records, turn_record
from livingarena.engine.subjects.code import program_in
from livingarena.engine.text import printable

_NAMES = ("asker", "answerer", "judge")
_UNSHOWN = ("attempt", "category", "full_panel", "simulated")
_OF_A_PAIR = ("answerer", "response", "no_answer", "declined", "cause", "contexts", "grading", "outcome")
_FIRST, _CHUNK = 400, 1000
"""So many entries are plain JSON, which shows at once. The rest are compressed, in chunks."""


class Entries:
    """The session's rounds, and then each comparison's questions on which the two models differ."""

    def __init__(self, report: Report) -> None:
        self._report, self._lists = report, dict[tuple[int, ...], int]()
        self._links = count(1)
        rounds = entries(report.ledger)
        self._numbers: dict[tuple[int, RoundKey], int] = {(0, each.key): at for at, each in enumerate(rounds)}
        """By comparison, or 0 for a round, and key."""
        self._pairs = []
        bank = report.full_ledger.bank
        records = {each.number: each for each in saved_records(report.session)}
        for comparison in report.comparisons:
            record = records[comparison.number]
            baseline, candidate = paired_results(bank.as_of(record.ended), record)
            asked = {key for each in comparison.dimensions.values() for key in each.difference.rounds()}
            differing = (pair for pair in comparison.pairs if pair.change and pair.item.id.key in asked)
            for pair in sorted(differing, key=lambda pair: pair.change):
                self._numbers[comparison.number, pair.item.id.key] = len(self._numbers)
                self._pairs.append((record, pair.item, (baseline[pair.item.id], candidate[pair.item.id])))

    def numbers(self, keys: Iterable[RoundKey], comparison: Comparison | None = None) -> tuple[int, ...]:
        wanted = ((comparison.number if comparison else 0, key) for key in keys)
        found = tuple(self._numbers[each] for each in wanted if each in self._numbers)
        return tuple(sorted(found)) if comparison else found

    def link(self, numbers: tuple[int, ...], title: str) -> dict[str, object]:
        """The attributes of a link that lists these entries."""
        link, kept = next(self._links), self._lists.setdefault(numbers, len(self._lists))
        return {
            "id": f"link-{link}",
            "href": f"#rounds?link={link}",
            "data-list": kept,
            "data-title": printable(title),
        }

    def packed_lists(self) -> str:
        """Each number is given as the step from the one before, which compresses well."""
        return _packed([[b - a for a, b in zip((0, *each), each, strict=False)] for each in self._lists])

    def chunks(self) -> Iterator[tuple[str, str]]:
        """Each with its type, for a script element."""
        shown = map(self._shown, self._records())
        # Only a `<` can end the element.
        yield "application/json", Markup(_json(list(islice(shown, _FIRST))).replace("<", "\\u003c"))
        while chunk := list(islice(shown, _CHUNK)):
            yield "application/gzip", _packed(chunk)

    def _records(self) -> Iterator[dict[str, Any]]:
        session = self._report.session
        yield from round_records(session, self._report.ledger)
        for record, item, results in self._pairs:
            turns = []
            for result in results:
                attempt = session.graded(result.graded, record.last_seq)
                turn = turn_record(result, attempt, self._report.ledger)
                turns.append({name: turn[name] for name in _OF_A_PAIR})
            texts = {name: getattr(attempt.question, name) for name in ("question", "gold", "source")}
            if attempt.run:
                texts |= {
                    "program": program_in(texts["question"]),
                    "output": attempt.run.output,
                    "python": attempt.run.python,
                }
            about = {
                "dimension": item.dimension,
                "comparison": record.number,
                "validation": [],
                "others": turns,
            }
            yield item.id.key._asdict() | texts | about

    def _shown(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            if value.get("contexts"):
                # Contexts are long, and only a miss needs explaining.
                value = value | {
                    "contexts": shown_contexts(value["contexts"]) if value["outcome"] == "hit" else None
                }
            return {name: self._shown(each, name) for name, each in value.items() if name not in _UNSHOWN}
        if isinstance(value, list):
            return list(map(self._shown, value))
        if key == "cause":
            return CAUSES.get(value)
        if key == "no_answer":
            return NO_ANSWER_CAUSES.get(value)
        if key == "program" and value:
            return highlighted(value)
        if isinstance(value, str):
            return printable(self._report.arena.label(value) if key in _NAMES else value)
        return value


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _packed(value: object) -> Markup:
    return Markup(base64.b64encode(gzip.compress(_json(value).encode(), 6, mtime=0)).decode())
