"""Drawing a hunt, which is a search for the sorts of question that a model misses.

It shows the suspected sorts with their evidence so far, and the weaknesses that the hunt has confirmed.
"""

from collections.abc import Sequence

from textual.content import Content

from livingarena.engine.analysis.hunts import SuspectState
from livingarena.engine.analysis.weaknesses import NamedWeakness
from livingarena.engine.hunt.results import HuntResult, TestedSuspect
from livingarena.engine.text import last_line, one_line
from livingarena.tui.insights.sheet import Sheet
from livingarena.tui.widgets import safe

_STATES: dict[SuspectState, tuple[str, str]] = {
    "confirmed": ("◆ confirmed", "$error"),
    "open": ("● suspect", "$warning"),
    "explained": ("= explained", "$muted"),
    "untestable": ("? untested", "$muted"),
    "dropped": ("✓ dropped", "$muted"),
}
_STATE, _COUNTS, _BAR, _LONGEST_NAME = 12, 9, 8, 110


def draw_hunt(sheet: Sheet, result: HuntResult, running: bool) -> None:
    """Draws the sorts of question that a model is suspected of missing, and the weaknesses found so far.

    While the hunt runs the suspects come first, and afterwards the weaknesses do.
    """
    if not running:
        sheet.write(result.sentence, "bold")
        _weaknesses(sheet, (*result.weaknesses, *result.suspects))
    if result.tested:
        sheet.heading("Suspects")
        _suspects(sheet, result.tested)
    if running:
        _weaknesses(sheet, result.weaknesses)


def _weaknesses(sheet: Sheet, weaknesses: Sequence[NamedWeakness]) -> None:
    for weakness in weaknesses:
        sheet.gap()
        mark = Content.styled(" ◆ ", "$error") if weakness.confirmed else Content.styled(" ● ", "$warning")
        sheet.write(weakness.sentence, lead=mark)
        for example in weakness.examples[: 3 if sheet.height > 20 else 1]:
            reply = one_line(last_line(example.reply), 80) or "(no answer)"
            sheet.write(one_line(example.question, 200), lead="   Q ")
            sheet.write(f"{reply} (gold: {one_line(example.gold, 60)})", "$muted", lead="   ✗ ")


def _suspects(sheet: Sheet, suspects: Sequence[TestedSuspect]) -> None:
    names = [_name(suspect) for suspect in suspects]
    room = sheet.width - _STATE - 2 * _COUNTS - _BAR - 4
    width = max(10, min(room, _LONGEST_NAME, max(safe.line(name).cell_length for name in names)))
    sheet.add((f" {'':{_STATE + width}}{'Missed':>{_COUNTS}}{'Controls':>{_COUNTS}}  Evidence", "$muted"))
    for suspect, name in zip(suspects, names, strict=True):
        (state, colour), filled = _STATES[suspect.state], int(suspect.evidence * _BAR)
        style = "$muted" if colour == "$muted" else ""
        counts = (f"{suspect.missed}/{suspect.asked}", f"{suspect.controls_missed}/{suspect.controls}")
        sheet.add(
            (f" {state:{_STATE}}", colour),
            safe.fit(safe.line(name, style), width),
            ("".join(f"{count:>{_COUNTS}}" for count in counts), style),
            "  ",
            ("━" * filled, colour),
            ("─" * (_BAR - filled), "$line"),
        )


def _name(suspect: TestedSuspect) -> str:
    if suspect.model_labelled:
        return f"(model-labelled) {suspect.name}"
    return suspect.name.removeprefix("questions ")
