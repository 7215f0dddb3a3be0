"""The report as one HTML file. The templates escape every value, and the script only ever sets text."""

import base64
import hashlib
import re
from collections.abc import Iterator
from importlib import resources
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from livingarena.engine.analysis import tradeoffs
from livingarena.engine.analysis.wording import bounds, points
from livingarena.engine.compare.wording import about_losses
from livingarena.engine.report import charts
from livingarena.engine.report.content import Report
from livingarena.engine.report.entries import Entries, entry_name
from livingarena.engine.report.page import RULINGS, Page
from livingarena.engine.sessions.reviews import round_name
from livingarena.engine.text import counted, day, printable

MAX_PLOTS = 12
MAX_TREND_ROWS = 15
_LONG_WORD = re.compile(r"\S{14,}")
# After a separator inside a name such as "qwen3_235b/step_1400", and in a very long run without one.
_BREAK = re.compile(r"[_/:]+(?=\w)|\.(?=[^\W\d])|[^\s_/:-]{14}(?=[^\s_/:-]{7})")


def html(report: Report) -> Iterator[str]:
    """Yields the report's HTML in pieces, so that the texts of the rounds are never all in memory."""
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
    style, script = source("report.css"), "".join(map(source, ("maths.js", "entry.js", "report.js")))
    templates.filters["wrappable"] = _wrappable
    templates.globals.update(
        charts=charts,
        page=Page(report),
        report=report,
        entries=Entries(report),
        round_name=round_name,
        entry_name=entry_name,
        day=day,
        points=points,
        bounds=bounds,
        tradeoffs=tradeoffs,
        label=report.arena.label,
        subject=report.ledger.subject,
        RULINGS=RULINGS,
        MAX_PLOTS=MAX_PLOTS,
        MAX_TREND_ROWS=MAX_TREND_ROWS,
        counted=counted,
        about_losses=about_losses,
        model_anchor=_model_anchor,
    )
    return templates.get_template("report.html").generate(
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; base-uri 'none'; form-action 'none'; style-src {_digest(style)}; "
        f"script-src {_digest(script)}",
    )


def _wrappable(text: str) -> Markup:
    """Returns a text as HTML, with marks at the places where a narrow column may break a long name."""
    # `printable` leaves no NUL in the text, so that character can stand for a break.
    marked = _LONG_WORD.sub(lambda word: _BREAK.sub("\\g<0>\0", word[0]), printable(text))
    return Markup("<wbr>").join(map(escape, marked.split("\0")))


def _model_anchor(name: str) -> str:
    """The id of a model's card. It does not depend on the model's rank, so a saved address stays right."""
    return f"model-{quote(name, safe='')}"


def _digest(source: str) -> str:
    """Returns the hash by which the page's security policy allows one inline script or style."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
