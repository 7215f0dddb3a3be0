"""Drawing a comparison: its verdict, the difference and the margin, each dimension, and the losses."""

from textual.content import Content

from livingarena.engine.analysis.records import Label
from livingarena.engine.analysis.tradeoffs import TITLE
from livingarena.engine.analysis.wording import points
from livingarena.engine.compare.costs import side_by_side
from livingarena.engine.compare.results import Comparison
from livingarena.engine.compare.wording import about_losses
from livingarena.engine.sessions.questions import Excerpt
from livingarena.engine.text import clip_middle, counted, last_line
from livingarena.tui.insights.figures import draw_picture
from livingarena.tui.insights.model_page import list_round
from livingarena.tui.insights.scale import Scale, signed_points
from livingarena.tui.insights.sheet import Sheet
from livingarena.tui.insights.tradeoffs import draw_costs

VERDICTS = {
    "held": ("✓ HELD", "$success"),
    "regressed": ("✗ REGRESSED", "$error"),
    "inconclusive": ("? INCONCLUSIVE", "$warning"),
    "unfinished": ("… UNFINISHED", "$warning"),
}
_MAX_LOSSES = 200
_REPLY_WIDTH = 60
_LABEL_WIDTH = 26
_MAX_LOOKS = 4


def draw_comparison(sheet: Sheet, result: Comparison, label: Label) -> None:
    draw_verdict(sheet, result)
    draw_evidence(sheet, result, label)


def draw_verdict(sheet: Sheet, result: Comparison, running: bool = False) -> None:
    word, colour = ("RUNNING", "$primary") if running else VERDICTS[result.state]
    sheet.add(" ", (f" {word} ", f"bold reverse {colour}"))
    sheet.gap()
    sheet.write("It stops as soon as the bounds give a verdict." if running else result.sentence)
    _looks(sheet, result, colour)
    sheet.gap()
    for note in result.notes:
        sheet.write(note, lead=Content.styled(" ! ", "bold $warning"))


def draw_evidence(sheet: Sheet, result: Comparison, label: Label) -> None:
    if result.figure.rows:
        sheet.heading("By dimension")
        sheet.marked = "its upper bound is below 0"
        draw_picture(sheet, result.figure)
    if (costs := side_by_side(result, label)).has_costs:
        sheet.heading(TITLE)
        draw_costs(sheet, costs)
    if result.lost:
        sheet.heading(f"Lost: {len(result.lost):,}")
        sheet.write(about_losses(result), "$muted")
    for at, loss in enumerate(result.lost[:_MAX_LOSSES]):
        ending = clip_middle(last_line(loss.candidate_reply), _REPLY_WIDTH)
        said = "refused, or cut off" if loss.no_answer else f"{ending} · {loss.how}"
        text = Excerpt(
            loss.id, loss.dimension or "", loss.question, f"Gold: {loss.gold[:60]} · The candidate: {said}"
        )
        list_round(sheet, text, f"loss:{at}")
    if len(result.lost) > _MAX_LOSSES:
        sheet.write("The report lists the rest.", "$muted")


def _looks(sheet: Sheet, result: Comparison, colour: str) -> None:
    """Draws the difference in accuracy and its bounds at each of a comparison's last few interim checks.

    A vertical line marks the margin, which is the accepted drop.
    """
    if not (looks := result.looks[-_MAX_LOOKS:]):
        return
    ends = [end for look in looks for end in (look.low, look.high)]
    scale = Scale.around([*ends, 0.0, -result.margin], max(8, sheet.width - _LABEL_WIDTH - 2), 0.04)
    guides = {scale.at(0): ("┊", "$muted"), scale.at(-result.margin): ("┃", "$warning")}
    sheet.gap()
    sheet.add((f" {'Difference, in points':{_LABEL_WIDTH - 1}}", "$muted"), scale.axis(signed_points))
    for place, look in enumerate(looks, 1):
        last = look is looks[-1]
        marks = guides | scale.interval(look.value, look.low, look.high, colour if last else "$muted")
        marks |= {x: guide for x, guide in guides.items() if marks[x][0] == "─"}
        # The last looks may come from asking the same questions again.
        times = result.samples - (len(looks) - place)
        asked = f"{look.n:,} × {times}" if times > 1 else counted(look.n, "question")
        lead = f" {asked:>16}{points(look.value):>7}  "
        sheet.add((lead, "bold" if last else "$muted"), scale.line(marks))
    margin = f"margin {signed_points(-result.margin)}"
    start = max(0, min(scale.at(-result.margin) - 3, scale.width - len(margin)))
    sheet.add(" " * (_LABEL_WIDTH + start), (margin, "$warning"))
