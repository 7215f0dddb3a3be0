"""The report as one HTML file. Templates escape all that they are given, and the script only sets text."""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator
from importlib import resources
from typing import Any

import jinja2
from markupsafe import Markup

from livingarena.engine.analysis.wording import points
from livingarena.engine.report import charts
from livingarena.engine.report.content import OUTCOMES, RULINGS, Report
from livingarena.engine.report.highlighting import highlighted
from livingarena.engine.rules.types import NO_ANSWER_CAUSES, RoundKey
from livingarena.engine.sessions.exports import round_records
from livingarena.engine.sessions.reviews import round_name
from livingarena.engine.text import day, printable

MAX_LOSSES, MAX_PLOTS = 20, 12
_NAMES = ("asker", "answerer", "judge")
_UNSHOWN = ("attempt", "category", "full_panel", "simulated")


def html(report: Report) -> Iterator[str]:
    """In pieces, so that the rounds' texts are never all in memory."""
    folder = resources.files("livingarena.engine.report")

    def source(name: str) -> str:
        return folder.joinpath(name).read_text("utf-8")

    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(source),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    numbers = {
        each.key: number
        for number, each in enumerate(
            each for match in report.ledger.matches_with_questions() for each in match.rounds
        )
    }
    sets: dict[tuple[int, ...], int] = {}

    def any_shown(keys: Iterable[RoundKey]) -> bool:
        """The rounds that were written for a comparison are not in the browser."""
        return any(key in numbers for key in keys)

    def round_set(keys: Iterable[RoundKey]) -> int:
        """Keeps some rounds for the browser to show, and gives their number."""
        return sets.setdefault(tuple(numbers[key] for key in keys if key in numbers), len(sets))

    style, script = source("report.css"), source("report.js")
    templates.globals.update(
        charts=charts,
        highlighted=highlighted,
        any_shown=any_shown,
        round_set=round_set,
        round_name=round_name,
        day=day,
        points=points,
        label=report.arena.label,
        subject=report.ledger.subject,
        OUTCOMES=OUTCOMES,
        RULINGS=RULINGS,
        MAX_LOSSES=MAX_LOSSES,
        MAX_PLOTS=MAX_PLOTS,
    )
    return templates.get_template("report.html").generate(
        report=report,
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; base-uri 'none'; form-action 'none'; style-src {_digest(style)}; "
        f"script-src {_digest(script)}",
        rounds=(_data(_shown(report, each)) for each in round_records(report.session, report.ledger)),
        sets=lambda: _data(list(sets)),
    )


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _shown(report: Report, value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _shown(report, each, name) for name, each in value.items() if name not in _UNSHOWN}
    if isinstance(value, list):
        return [_shown(report, each) for each in value]
    if key == "no_answer":
        return NO_ANSWER_CAUSES.get(value)
    if key == "program" and value:
        return highlighted(value)
    if isinstance(value, str):
        return printable(report.arena.label(value) if key in _NAMES else value)
    return value


def _data(value: object) -> Markup:
    """JSON for a script element, which only a `<` can end."""
    return Markup(json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"))
