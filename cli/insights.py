"""The insights command."""

import shutil
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from livingarena.cli.options import AsJson, SessionName
from livingarena.cli.output import show, show_json, show_table
from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.library import open_session
from livingarena.engine.sessions.questions import excerpt
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import one_line

if TYPE_CHECKING:
    from livingarena.engine.analysis.outside import OutsideRanking
    from livingarena.engine.analysis.records import Cell, Figure, ModelPage
    from livingarena.engine.analysis.weaknesses import NamedWeakness
    from livingarena.engine.rules.ledger import Ledger

Against = Annotated[
    Path | None,
    typer.Option("--against", metavar="TABLE.csv", help="A leaderboard to compare the ranking with."),
]
ColumnOption = Annotated[
    str | None, typer.Option("--column", metavar="TITLE", help="The column of that table to rank by.")
]


def insights(
    session: SessionName,
    as_json: AsJson = False,
    against: Against = None,
    column: ColumnOption = None,
    model: Annotated[
        str | None, typer.Option("--model", metavar="NAME", help="Show one model's weak spots and misses.")
    ] = None,
) -> None:
    """Show why players won, where each is weak, and whether to trust the judges."""
    from livingarena.engine.analysis.records import plain
    from livingarena.engine.operations.models import find_player
    from livingarena.engine.sessions.analyses import (
        against_table,
        arena_standings,
        session_insights,
        subject_notes,
    )

    check_table(against, column)
    if model and against:
        raise ArenaError("--model shows one player, and --against ranks them all.", "Give one of the two.")
    with open_session(session) as opened:
        arena, ledger = opened.arena, opened.ledger()
        found = session_insights(opened, ledger)
        if model:
            page = found.pages[find_player(arena, model)]
            return show_json(plain(page)) if as_json else _show_page(opened, ledger, page, found.weaknesses)
        outside = None
        if against:
            outside = against_table(opened, arena_standings(arena, ledger), against, column)
    if as_json:
        simulated = [name for name in arena.names if arena.spec(name).simulated]
        more = {"outside_ranking": plain(outside), "simulated": simulated, "notes": subject_notes(arena)}
        return show_json(found.to_json() | more)
    _heading("Findings", first=True)
    for text in [finding.text for finding in found.findings] or ["Nothing stands out beyond chance."]:
        _paragraph(text, "- ")
    for note in subject_notes(arena):
        _paragraph(note)
    for figure in found.figures:
        show_figure(figure)
    show("\nIntervals, in brackets, are 95%. ◆ marks what is beyond chance.")
    if outside:
        _show_outside(outside, opened)
    return None


def check_table(against: Path | None, column: str | None) -> None:
    if column and not against:
        raise ArenaError("--column names a column of a leaderboard.", "Give the table too, with --against.")


def _heading(title: str, first: bool = False) -> None:
    show(("" if first else "\n") + f"{title}\n{'─' * len(title)}")


def _paragraph(text: str, bullet: str = "") -> None:
    if sys.stdout.isatty():
        width = min(shutil.get_terminal_size().columns, 110)
        show(textwrap.fill(bullet + text, width, subsequent_indent=" " * len(bullet), break_on_hyphens=False))
    else:
        show(bullet + text)


def show_figure(figure: "Figure") -> None:
    def written(cell: "Cell") -> str:
        interval = f"[{cell.interval}]" if cell.interval and figure.kind != "heat" else ""
        chance = "" if cell.permuted is None else f"chance {cell.permuted:.1%}"
        return " ".join(filter(None, ("◆" if cell.marked else "", cell.text, interval, cell.counts, chance)))

    _heading(figure.title)
    _paragraph(figure.sentence)
    # The map's two columns are in the fingerprints, just above it.
    if figure.rows and figure.kind != "scatter":
        show()
        rows = ((row.label, *map(written, row.cells)) for row in figure.rows)
        show_table((figure.heading, *figure.columns), rows, left=range(len(figure.columns) + 1))


def _show_outside(outside: "OutsideRanking", session: Session) -> None:
    _heading("Outside ranking")
    _paragraph(outside.sentence)
    if outside.matched:
        show()
        rows = (
            (session.arena.label(e.player), e.listed_as, e.listed_value, f"{e.outside_rank:g}", f"{e.rank:g}")
            for e in outside.matched
        )
        show_table(("Player", "Listed as", outside.column, "Rank there", "Rank here"), rows, left=(0, 1))
        show()
    for note in outside.notes:
        _paragraph(note)


def _show_page(
    session: Session, ledger: "Ledger", page: "ModelPage", named: "Sequence[NamedWeakness]"
) -> None:
    def row(key: RoundKey) -> tuple[str, ...]:
        name, dimension, question, outcome = excerpt(session, ledger, key, page.player)
        return name, dimension, one_line(question, 50), one_line(outcome, 120)

    _heading(session.arena.label(page.player), first=True)
    _paragraph(page.sentence)
    for sentence in (
        *(weakness.sentence for weakness in named if weakness.model == page.player),
        *(weakness.sentence for weakness in page.weaknesses),
    ):
        _paragraph(sentence, "- ")
    lists = (
        ("Questions it missed", "Gold answer", page.missed),
        ("Its vetoed questions", "Why", page.vetoed),
    )
    for title, last, keys in lists:
        if keys:
            _heading(title)
            show_table(("Id", "Dimension", "Question", last), map(row, keys), left=range(4))
