"""The short form of a report, for a pull request. It quotes no model's text."""

import re
from collections.abc import Iterable, Iterator, Sequence

from livingarena.engine.analysis.records import Figure
from livingarena.engine.analysis.wording import points
from livingarena.engine.report.content import Report
from livingarena.engine.text import day, one_line

MAX_FINDINGS = 15
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$]")
# Backslashes do not stop GitHub from making links, mentions and emoji of these; a word joiner does.
_LINKED = re.compile(r"[@#](?=\w)|:(?=//|[\w+-]+:)|(?<=www)\.|\bGH-(?=\d)", re.IGNORECASE)
_BLOCK_START = re.compile(r"^(\d+(?=[.)] )|(?=[#+=-]))")


def text(plain: str) -> str:
    """One line that shows as it is written."""
    return _LINKED.sub("\\g<0>\u2060", _MARKUP.sub(r"\\\g<0>", one_line(plain, 2000)))


def markdown(report: Report) -> Iterator[str]:
    return (f"{block}\n\n" for block in _blocks(report) if block)


def _blocks(report: Report) -> Iterator[str]:
    yield f"## LivingArena: {text(report.session.name)}"
    yield text(report.summary)
    yield from (f"> {text(each)}" for each in report.cautions)
    findings = [each.text for each in report.findings]
    if len(findings) > MAX_FINDINGS:
        findings[MAX_FINDINGS:] = [f"And {len(findings) - MAX_FINDINGS} more, in the HTML report."]
    yield _bullets(findings)
    for comparison in report.comparisons[-1:]:
        yield f"### {text(comparison.title)}, {day(comparison.at)}: {comparison.state}"
        yield _figure(comparison.figure)
        yield _bullets((comparison.figure.definition, *comparison.notes))
    if len(report.comparisons) > 1:
        yield "### Trend"
        label = report.arena.label
        past = [
            (day(e.at), label(e.candidate), label(e.baseline), e.state, points(e.difference.value))
            for e in report.comparisons[-MAX_FINDINGS:]
        ]
        yield _table(("Date", "Candidate", "Baseline", "Verdict", "Points"), past)
    yield "### Leaderboard"
    columns = {"rank": "Rank", "rating": report.scale, "interval": "95% interval", **report.columns}
    columns |= report.rates
    rows = [
        (report.arena.label(each.row.name), *map(each.texts.__getitem__, columns)) for each in report.places
    ]
    yield _table((report.arena.kind.ranked.capitalize(), *columns.values()), rows)
    yield from map(_figure, report.beside_leaderboard)
    judges = "Each program was run, so there were no judges."
    if report.arena.judged:
        judges = f"Judges: {report.setup['Judges']}. {report.insights.figure('judge_agreement').sentence}"
    outside = report.outside.notes if report.outside else ()
    yield _bullets((*report.glossary, *report.ranking_notes, judges, *outside, *report.provenance))


def _bullets(items: Iterable[str]) -> str:
    return "\n".join("- " + _BLOCK_START.sub(r"\1\\", text(each)) for each in items)


def _figure(figure: Figure) -> str:
    rows = [
        (row.label, *(f"{each.text} ({each.interval})" if each.interval else each.text for each in row.cells))
        for row in figure.rows
    ]
    return _table((figure.heading, *figure.columns), rows) if rows else ""


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    top, *body = (f"| {' | '.join(map(text, row))} |" for row in (header, *rows))
    return "\n".join((top, "|:--" + "|--:" * (len(header) - 1) + "|", *body))
