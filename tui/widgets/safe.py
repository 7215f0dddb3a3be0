"""Making text from models and users safe to show. Textual reads a plain `str` as markup."""

from collections.abc import Iterable

from textual.content import Content, Span

from livingarena.engine.text import MAX_SHOWN, one_line, printable

_NAME_END = 5


def plain(text: str) -> str:
    """Returns text without control codes or tabs, cut to the length limit. Line breaks are kept."""
    return printable(text, MAX_SHOWN).expandtabs(4)


def content(text: str, style: str = "") -> Content:
    """Returns text as content that is never read as markup. `style` may name theme variables."""
    return Content.styled(plain(text), style) if style else Content(plain(text))


def line(text: str, style: str = "", limit: int = 200) -> Content:
    """Returns text as one line of at most `limit` characters, which is never read as markup."""
    return content(one_line(text, limit), style)


def name(label: str, width: int) -> Content:
    """Fits a model's name to `width`.

    A long name is cut in the middle, since its end tells checkpoints apart and says if it is simulated.
    """
    whole = line(label, limit=600)
    if whole.cell_length <= width or width < 2 * _NAME_END - 2:
        return whole.truncate(max(0, width), ellipsis=True)
    mark = len(" (sim)") if whole.plain.endswith(" (sim)") and width >= 18 else 0
    end = Content(whole.plain[-max(_NAME_END, width // 4) - mark :])
    return whole.truncate(width - end.cell_length, ellipsis=True) + end


def centred(text: Content, width: int) -> Content:
    return fit(text.pad_left(max(0, width - text.cell_length) // 2), width)


def fit(text: Content, width: int, *, right: bool = False) -> Content:
    """Pads or cuts text to exactly `width` cells, counting a wide character as two."""
    width = max(width, 0)
    if text.cell_length > width:
        text = text.truncate(width, ellipsis=True) if width else Content()
    gap = " " * (width - text.cell_length)
    return gap + text if right else text + gap


def columns(cells: Iterable[tuple[Content, int, bool]], gap: int = 0) -> Content:
    """Joins cells into one line. Each comes with its width, and whether it is aligned to the right.

    The result is that of joining each cell's `fit`, with far fewer objects made on the way.
    """
    text, spans = "", list[Span]()
    for number, (whole, width, right) in enumerate(cells):
        cell = fit(whole, width) if whole.cell_length > width else whole
        padding = " " * (width - cell.cell_length)
        text += (" " * gap if number else "") + (padding if right else "")
        spans += [Span(start + len(text), end + len(text), style) for start, end, style in cell.spans]
        text += cell.plain + ("" if right else padding)
    return Content(text, spans, strip_control_codes=False)
