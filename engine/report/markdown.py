"""The Markdown summary for a pull request: one screen to decide from, with the rest folded.

The summary quotes the start of each lost question, and no reply.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from livingarena.engine.analysis.records import Cell, Figure
from livingarena.engine.analysis.tradeoffs import ABOUT_COSTS, HEADINGS, TITLE, Tradeoffs
from livingarena.engine.analysis.wording import bounds, listed, percent, points
from livingarena.engine.compare.results import Comparison, Loss
from livingarena.engine.compare.wording import about_losses
from livingarena.engine.report.content import Report
from livingarena.engine.report.markdown_text import bullets, folded, joined, paragraph, table, text
from livingarena.engine.stats.rounding import FEW
from livingarena.engine.text import counted, day, one_line

MOST_OPEN_LINES = 30
"""The most lines that come before the first folded section, blank ones included."""
_MOST_FOLDED_ROWS = 50
"""The most rows of a table in a folded section, since GitHub refuses comments over 65,536 characters."""
_MOST_NIGHTS = 15
_MOST_TOPICS = 3
_QUESTION_LENGTH = 100


class Listing(NamedTuple):
    """A table or a list, of which as many rows are shown open as there is room for."""

    rows: int
    write: Callable[[slice], str]
    """A function that writes a slice of the rows as Markdown."""
    most: int
    """The most rows that are shown open."""
    rest: str
    """The title of the folded section that holds the other rows."""


def markdown(report: Report) -> Iterator[str]:
    if report.without_result:
        parts = _about_no_result(report)
    elif report.comparisons:
        parts = _about_comparison(report, report.comparisons[-1])
    else:
        parts = _about_ranking(report)
    yield joined(*_fitted(parts), *_background(report)) + "\n"


def _fitted(parts: Sequence[str | Listing]) -> Iterator[str]:
    """Yields the parts cut to `MOST_OPEN_LINES`, and then folded sections with the rows that did not fit."""
    listings = {at: part for at, part in enumerate(parts) if isinstance(part, Listing)}
    shown = {at: min(part.rows, part.most) for at, part in listings.items()}

    def opened() -> str:
        return joined(*(p if isinstance(p, str) else p.write(slice(shown[at])) for at, p in enumerate(parts)))

    # A blank line follows, before the first folded section.
    while opened().count("\n") + 2 > MOST_OPEN_LINES and any(shown.values()):
        shown[max(shown, key=shown.__getitem__)] -= 1
    yield opened()
    for at, part in listings.items():
        end = shown[at] + _MOST_FOLDED_ROWS
        more = f"The HTML report has {part.rows - end:,} more." if part.rows > end else ""
        yield folded(f"{part.rest} ({part.rows - shown[at]:,})", part.write(slice(shown[at], end)), more)


def _about_no_result(report: Report) -> list[str | Listing]:
    before = paragraph(f"Before it, {report.headline}") if report.comparisons else ""
    return [f"## No verdict for {text(report.arena.label(report.without_result))}", _cautions(report), before]


def _about_comparison(report: Report, result: Comparison) -> list[str | Listing]:
    notes = [*_agreement(report), *result.notes]
    return [
        f"## {text(result.title)}: {result.state}",
        paragraph(result.sentence),
        _cautions(report),
        *_losses(report, result),
        _costs(report.compared),
        Listing(len(notes), lambda rows: bullets(notes[rows]), 2, "More notes on the comparison"),
        text(f"Comparison {result.number} in {report.session.name}, {day(result.at)}, by LivingArena."),
    ]


def _losses(report: Report, result: Comparison) -> list[str | Listing]:
    if not result.lost:
        return ["No question is listed as lost."] if result.difference.n else []
    subject, is_mixed = report.ledger.subject, any(loss.confirmed for loss in result.lost)

    def topic(loss: Loss) -> str:
        return subject[loss.dimension].title if loss.dimension and loss.dimension in subject.names else ""

    def row(loss: Loss) -> tuple[str, ...]:
        name = loss.id
        how = loss.how + ("" if loss.confirmed or not is_mixed else ", not asked again")
        return one_line(name, 40), one_line(topic(loss), 40), how, one_line(loss.question, _QUESTION_LENGTH)

    topics = Counter(map(topic, result.lost))
    lost = sorted(result.lost, key=lambda loss: (not loss.confirmed, -topics[topic(loss)], topic(loss)))
    by_topic = [f"{count:,} in {name}" for name, count in topics.most_common() if name]
    if len(by_topic) > _MOST_TOPICS + 1:
        by_topic[_MOST_TOPICS:] = [f"the rest in {len(by_topic) - _MOST_TOPICS:,} other topics"]
    where = f" By topic: {listed(by_topic)}." if len(subject.names) > 1 and by_topic else ""
    return [
        paragraph(about_losses(result) + where),
        Listing(
            len(lost),
            lambda rows: table(("Lost", "Topic", "Result", "Question"), map(row, lost[rows]), left=range(4)),
            8,
            "The other lost questions",
        ),
    ]


def _about_ranking(report: Report) -> list[str | Listing]:
    findings = [*_agreement(report), *(finding.text for finding in report.findings)]
    if report.tradeoffs.has_chart:
        findings.insert(1, report.tradeoffs.sentence)
    return [
        f"## LivingArena: {text(report.session.name)}",
        text(report.summary),
        _cautions(report),
        Listing(len(findings), lambda rows: bullets(findings[rows]), 8, "More findings"),
        Listing(
            len(report.places), lambda rows: _leaderboard(report, rows), 12, "The rest of the leaderboard"
        ),
    ]


def _background(report: Report) -> Iterator[str]:
    """Yields the folded sections that follow the opening: topics, trend, leaderboard and method."""
    if report.comparisons:
        yield _by_topic(report.comparisons[-1])
        yield _trend(report)
        # The leaderboard's own table by dimension is left out. It counts other questions than a comparison's
        # does, so the two would give one model two accuracies in a topic.
        findings = [
            finding.text for finding in report.findings if not finding.figure.startswith("comparison-")
        ]
        yield folded(
            "Leaderboard and findings",
            text(report.summary),
            _leaderboard(report, slice(_MOST_FOLDED_ROWS)),
            bullets([f for f in findings if f not in _about_dimensions(report)][:_MOST_NIGHTS]),
        )
    else:
        yield from (folded(figure.title, _figure(figure)) for figure in report.beside_leaderboard)
    judges = "Each program was run, so there were no judges."
    if report.arena.judged:
        judges = f"Judges: {report.setup['Judges']}. {report.insights.figure('judge_agreement').sentence}"
    costs = [ABOUT_COSTS] if report.tradeoffs.has_costs or report.compared.has_costs else []
    outside = report.outside.notes if report.outside else ()
    notes = (*report.glossary, *costs, *report.ranking_notes, judges, *outside, *report.provenance)
    yield folded("Notes on the method", bullets(notes))


def _about_dimensions(report: Report) -> set[str]:
    return {finding.text for finding in report.findings if finding.figure == "dimension_accuracy"}


def _cautions(report: Report) -> str:
    return f"> {' '.join(map(paragraph, cautions))}" if (cautions := list(report.cautions)) else ""


def _agreement(report: Report) -> list[str]:
    return [" ".join(report.agreement.sentences)] if report.agreement.labelled else []


def _costs(found: Tradeoffs) -> str:
    rows = [(system.label, *system.cells) for system in found.systems if found.has_costs]
    return table((TITLE, *HEADINGS), rows)


def _leaderboard(report: Report, rows: slice) -> str:
    columns = {"rank": "Rank", "rating": report.scale, "interval": "95% interval", **report.columns}
    columns |= report.rates
    lines = (
        (report.arena.label(place.row.name), *map(place.texts.__getitem__, columns))
        for place in report.places[rows]
    )
    return table((report.arena.kind.ranked.capitalize(), *columns.values()), lines)


def _by_topic(result: Comparison) -> str:
    """Returns a folded table of the topics that have enough questions, with the largest drop first."""
    if len(result.figure.rows) < 2:
        return ""
    *topics, overall = result.figure.rows
    enough = [row for row in topics if row.cells[-1].estimate.n >= FEW]
    enough.sort(key=lambda row: row.cells[-1].estimate.value or 0)
    shown = enough[:_MOST_FOLDED_ROWS]
    lines = (
        (
            row.label,
            f"{gap.estimate.n:,}",
            percent(old.estimate.value),
            percent(new.estimate.value),
            _cell(gap),
        )
        for row in (*shown, overall)
        for old, new, gap in [row.cells]
    )
    left_out = ""
    if others := len(topics) - len(shown):
        why = f"fewer than {FEW} questions" if len(shown) == len(enough) else "few questions or smaller drops"
        left_out = f"Not shown: {counted(others, 'topic')} with {why}."
    header = ("Topic", "Questions", *result.figure.columns)
    return folded("By topic", table(header, lines), text(f"{left_out} {result.figure.definition}"))


def _trend(report: Report) -> str:
    if len(report.comparisons) < 2:
        return ""
    label = report.arena.label
    rows = (
        (
            *(day(result.at), label(result.candidate), label(result.baseline), result.state),
            *(f"{gap.n:,}", points(gap.value), " to ".join(bounds(gap, result.margin))),
        )
        for result in reversed(report.summaries[-_MOST_NIGHTS:])
        for gap in [result.difference]
    )
    header = ("Date", "Candidate", "Baseline", "Verdict", "Questions", "Points", "Bounds")
    return folded("Trend", table(header, rows, left=range(4)))


def _figure(figure: Figure) -> str:
    def counted_cell(cell: Cell) -> str:
        return f"{cell.text} ({cell.counts})" if cell.counts else cell.text

    rows = ((row.label, *map(counted_cell, row.cells)) for row in figure.rows[:_MOST_FOLDED_ROWS])
    return table((figure.heading, *figure.columns), rows)


def _cell(gap: Cell) -> str:
    """Formats a difference in accuracy, with its bounds unless they span every possible value."""
    is_vacuous = (gap.estimate.low or 0) <= -1 and (gap.estimate.high or 0) >= 1
    return f"{gap.text} ({gap.interval})" if gap.interval and not is_vacuous else gap.text
