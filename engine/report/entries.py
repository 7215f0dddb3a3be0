"""The entries of the report's list of rounds, the links to them, and how both are packed into the page."""

import base64
import gzip
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import Any, NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from livingarena.engine.analysis.causes import CAUSES, shown_contexts
from livingarena.engine.compare.history import paired_results, saved_records
from livingarena.engine.compare.results import Comparison
from livingarena.engine.compare.saved import SavedComparison
from livingarena.engine.report.content import Report
from livingarena.engine.report.highlighting import highlighted
from livingarena.engine.rules.listing import entries
from livingarena.engine.rules.results import Result
from livingarena.engine.rules.types import NO_ANSWER_CAUSES, QuestionId, RoundKey
from livingarena.engine.sessions.exports import round_records, turn_record
from livingarena.engine.sessions.reviews import round_name
from livingarena.engine.subjects.code import program_in
from livingarena.engine.text import printable

_MODEL_FIELDS = ("asker", "answerer", "judge")
_UNSHOWN_FIELDS = ("attempt", "category", "full_panel", "simulated")
_PLAIN_ENTRIES = 400
"""The number of entries that are plain JSON, which shows at once. The rest are compressed."""
_CHUNK = 1000


class _ComparedQuestion(NamedTuple):
    record: SavedComparison
    baseline: Result
    candidate: Result


class Entries:
    """The session's rounds, followed by the questions of each comparison that a reader may look for.

    Those are the questions on which the two models differ or that have a review, and in the newest
    comparison also the ones that both models missed.
    """

    def __init__(self, report: Report) -> None:
        self._report = report
        self._lists: dict[tuple[int, ...], int] = {}
        self._named_lists: dict[str, tuple[int, ...]] = {}
        rounds = [entry.key for entry in entries(report.ledger)]
        self._rounds = {key: number for number, key in enumerate(rounds)}
        self._compared = dict(enumerate(_compared_questions(report), len(rounds)))
        """The listed questions of comparisons, by their positions in the report's list of rounds."""
        self._compared_at: dict[tuple[int, RoundKey], list[int]] = defaultdict(list)
        """The positions of the comparisons' questions in the list, by comparison number and round.

        A round that could not be decided and was played again can have two questions.
        """
        for number, question in self._compared.items():
            self._compared_at[question.record.number, question.candidate.key].append(number)

    def numbers(self, keys: Iterable[RoundKey], comparison: int = 0) -> tuple[int, ...]:
        """Returns the positions of these rounds in the report's list.

        With a `comparison`, it returns the positions of that comparison's entries for the rounds' questions.
        """
        if comparison:
            return tuple(sorted({n for key in keys for n in self._compared_at.get((comparison, key), ())}))
        return tuple(self._rounds[key] for key in keys if key in self._rounds)

    def differing(self, keys: Iterable[RoundKey], comparison: int) -> tuple[int, ...]:
        """Returns the list positions of the questions in `keys` that only one compared model passed."""
        found = ((number, self._compared[number]) for number in self.numbers(keys, comparison))
        return tuple(number for number, pair in found if pair.baseline.correct != pair.candidate.correct)

    def lost(self, comparison: Comparison) -> tuple[int, ...]:
        """Returns the list positions of the questions that the baseline passed and the candidate failed."""
        lost = {QuestionId(loss.key, loss.attempt) for loss in comparison.lost}
        numbers = self.numbers((question.key for question in lost), comparison.number)
        return tuple(number for number in numbers if self._compared[number].candidate.question.id in lost)

    def link(
        self, numbers: tuple[int, ...], name: Iterable[object], title: str, answerer: str | None = None
    ) -> dict[str, object]:
        """Returns the attributes of a link that lists these entries, with the `answerer`'s results.

        The parts of the `name` make the link's address. They say what the list means, and not where it is on
        the page, so that a saved address means the same in a later report of the session.
        """
        address = "/".join(quote(printable(str(part)), safe="") for part in name)
        while self._named_lists.setdefault(address, numbers) != numbers:
            # A topic can have the name of another row, such as "All".
            address += "~"
        return {
            "href": f"#rounds?list={address}",
            "data-list": self._lists.setdefault(numbers, len(self._lists)),
            "data-title": printable(title),
            "data-answerer": answerer and printable(answerer),
        }

    def packed_lists(self) -> str:
        """Returns, packed for the page, the positions of the entries that each link made so far shows.

        Each position is stored as its difference from the one before, which compresses well.
        """
        return _packed([[after - before for before, after in pairwise((0, *found))] for found in self._lists])

    def chunks(self) -> Iterator[tuple[str, str]]:
        """The entries in chunks, each as the type and the content of a script element."""
        shown = map(self._shown, self._records())
        # Only a `<` can end the element.
        yield "application/json", Markup(_json(list(islice(shown, _PLAIN_ENTRIES))).replace("<", "\\u003c"))
        while chunk := list(islice(shown, _CHUNK)):
            yield "application/gzip", _packed(chunk)

    def _records(self) -> Iterator[dict[str, Any]]:
        ledger = self._report.ledger
        for record in round_records(self._report.session, ledger):
            question = ledger.question(RoundKey(record["game"], record["match"], record["round"]))
            yield record | {"id": question.name} if question and question.name else record
        yield from map(self._compared_record, self._compared.values())

    def _compared_record(self, compared: _ComparedQuestion) -> dict[str, Any]:
        question, turns = compared.candidate.question, []
        for result in (compared.baseline, compared.candidate):
            attempt = self._report.session.graded(result.graded, compared.record.last_seq)
            turns.append(turn_record(result, attempt, self._report.ledger))
        record = question.key._asdict()
        record |= {
            name: getattr(attempt.question, name)
            for name in ("question", "gold", "source", "quote", "second_quote")
        }
        if run := attempt.run:
            record |= {"program": program_in(record["question"]), "output": run.output, "python": run.python}
        return record | {
            "id": question.name or None,
            "name": entry_name(compared.record.number, question.key, question.id.attempt),
            "kind": question.kind,
            "dimension": question.dimension,
            "comparison": compared.record.number,
            "validation": [],
            "others": turns,
        }

    def _shown(self, value: Any, field: str = "") -> Any:
        """A record, or the value of one of its fields, as the page shows it."""
        if isinstance(value, dict):
            if value.get("contexts") is not None:
                # Contexts are long, and only a miss needs explaining.
                is_miss = "hit" in (value["outcome"], value["played"])
                value = value | {"contexts": shown_contexts(value["contexts"]) if is_miss else None}
            return {name: self._shown(value[name], name) for name in value if name not in _UNSHOWN_FIELDS}
        if isinstance(value, list):
            return list(map(self._shown, value))
        if field == "cause":
            return CAUSES.get(value)
        if field == "no_answer":
            return NO_ANSWER_CAUSES.get(value)
        if field == "program" and value:
            return highlighted(value)
        if isinstance(value, str):
            return printable(self._report.arena.label(value) if field in _MODEL_FIELDS else value)
        return value


def entry_name(comparison: int, key: RoundKey, attempt: int) -> str:
    """Returns the name of a comparison's question in an address, such as `comparison-3/12.1.7`.

    If the round was played again with a new question, the attempt follows, as in `comparison-3/12.1.7/2`.
    """
    return f"comparison-{comparison}/{round_name(key)}" + (f"/{attempt}" if attempt > 1 else "")


def _compared_questions(report: Report) -> Iterator[_ComparedQuestion]:
    """The comparisons' questions that get an entry. In each comparison the candidate's losses come first."""
    numbers = [comparison.number for comparison in report.comparisons]
    records = {record.number: record for record in saved_records(report.session, numbers)}
    for comparison in report.comparisons:
        record, is_newest = records[comparison.number], comparison is report.comparisons[-1]
        baseline, candidate = paired_results(report.full_ledger.bank.as_of(record.ended), record)
        for pair in sorted(comparison.pairs, key=lambda pair: pair.change):
            old, new = baseline[pair.item.id], candidate[pair.item.id]
            if pair.change or old.review or new.review or (is_newest and not new.correct):
                yield _ComparedQuestion(record, old, new)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _packed(value: object) -> Markup:
    return Markup(base64.b64encode(gzip.compress(_json(value).encode(), 6, mtime=0)).decode())
