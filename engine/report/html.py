"""The report as one HTML file. Templates escape all that they are given, and the script only sets text."""

import base64
import hashlib
from collections.abc import Iterator
from importlib import resources

import jinja2
from markupsafe import Markup

from livingarena.engine.analysis import tradeoffs
from livingarena.engine.analysis.wording import bounds, points
from livingarena.engine.report import charts
from livingarena.engine.report.content import OUTCOMES, RULINGS, Report
from livingarena.engine.report.entries import Entries
from livingarena.engine.sessions.reviews import round_name
from livingarena.engine.text import day, printable

MAX_PLOTS = 12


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
    style, script = source("report.css"), source("maths.js") + source("report.js")
    templates.globals.update(
        charts=charts,
        entries=Entries(report),
        round_name=round_name,
        day=day,
        points=points,
        bounds=bounds,
        tradeoffs=tradeoffs,
        label=report.arena.label,
        subject=report.ledger.subject,
        OUTCOMES=OUTCOMES,
        RULINGS=RULINGS,
        MAX_PLOTS=MAX_PLOTS,
    )
    return templates.get_template("report.html").generate(
        report=report,
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; base-uri 'none'; form-action 'none'; style-src {_digest(style)}; "
        f"script-src {_digest(script)}",
    )


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
