"""Reading an outside leaderboard, as people download or type it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from livingarena.engine.errors import Action, ArenaError
from livingarena.engine.tables import MAX_TITLE_ROWS, SEPARATORS, read_table, words
from livingarena.engine.text import one_line, read_text

_NAME_TITLES = ("model name", "model", "models", "player", "llm", "name", "system", "key")
_SCORE_WORDS = {"score", "elo", "rating", "strength", "overall", "average", "avg", "index", "points"}
_RANK_WORDS = {"rank", "ranking", "position", "pos", "place", "#"}
_LOWER_WORDS = {*_RANK_WORDS, "loss", "error", "perplexity", "wer", "latency"}
_ROW_NUMBER = re.compile(r"(no|nr|n°|№)\.?", re.IGNORECASE)
_LINK = re.compile(r"^\[([^]]+)\]\(\S+\)$")
_SIDE_WORDS = {"ci", "low", "lower", "high", "upper", "std", "se", "spread", "change", "delta", "variance"}
_BLANKS = {"", "-", "–", "—", "?", "n/a", "#n/a", "na", "nan", "null", "none", "tbd"}
_NUMBER = re.compile(
    r"[#=]?\s*([+-]?[.,]?\d[\d.,' ]*?(?:e[+-]?\d+)?)\s*(?:%|\*+|\.|st|nd|rd|th|[±(].*|\+/?-.*)?"
)
_EXAMPLE = 'Start the table with a header row such as "model,score" or "model,rank".'


@dataclass(frozen=True, slots=True)
class Entry:
    line: int
    name: str
    score: float | None
    """The row's score, where higher is better, so a rank is negated. None if the table leaves it blank."""
    written: str


@dataclass(frozen=True, slots=True)
class Leaderboard:
    path: Path
    column: str
    lower_is_better: bool
    entries: tuple[Entry, ...]


_Rows = list[tuple[int, list[str]]]


def read_leaderboard(path: str | Path, column: str | None = None) -> Leaderboard:
    """Reads a table of model names with a score or a rank. `column` says which to use, if it has several."""
    path = Path(path).expanduser()
    text = read_text(path)
    try:
        header, rows = _table(text)
        name = _name_column(header, rows)
        # What follows the table (a note, or the header again) has no name or no more than one cell.
        rows = [(n, row) for n, row in rows if row[name] and row != header and _is_entry(row, name)]
        value = _value_column(header, rows, name, column)
        scores = _numbers([(line, row[value]) for line, row in rows])
    except ArenaError as error:
        raise error.within(path) from None
    lower = bool(_LOWER_WORDS & set(words(header[value])) or _ROW_NUMBER.fullmatch(header[value]))
    entries = (
        Entry(line, row[name], -score if score and lower else score, row[value])
        for (line, row), score in zip(rows, scores, strict=True)
    )
    return Leaderboard(path, one_line(header[value]), lower, tuple(entries))


def _filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell)


def _is_entry(row: Sequence[str], name: int) -> bool:
    return not row[name].startswith("#") and (_filled(row) > 1 or len(words(row[name])) < 6)


def _table(text: str) -> tuple[list[str], _Rows]:
    """Splits a table into its header and rows, by the separator that gives most rows a name and a number."""
    found = (
        row for row in read_table(text, _fit, (*SEPARATORS, " ")) if re.search(r"\w", "".join(row.cells))
    )
    rows = [(line, [_LINK.sub(r"\1", cell) for cell in cells]) for line, cells in found]
    first = next((at for at, (_, row) in enumerate(rows) if _is_data(row)), None)
    if first is None:
        raise ArenaError("No row holds both a name and a number.", _EXAMPLE)
    top = [at for at, (_, row) in enumerate(rows[:MAX_TITLE_ROWS]) if not any(map(_is_number, row))]
    titled = [at for at in top if _filled(rows[at][1]) > 1 and _titled(rows[at][1]) is not None]
    above = [at for at in top if at < first and _filled(rows[at][1]) > 1]
    if start := titled[:1] or above[-1:]:
        header, rows = rows[start[0]][1], rows[start[0] + 1 :]
    else:
        header, rows = _headless(rows[first:]), rows[first:]
    for line, row in rows:
        if any(row[len(header) :]) and _is_data(row):
            raise ArenaError(
                f"Line {line} has more cells than the header.",
                "Put quotes around a name or a number that holds the separator, or use semicolons.",
            )
    return header, [(line, (row + [""] * len(header))[: len(header)]) for line, row in rows]


def _fit(rows: Sequence[tuple[int, list[str]]]) -> int:
    return sum(1 for _, row in rows[:200] if _is_data(row) or (len(row) > 1 and _titled(row) is not None))


def _is_number(cell: str) -> bool:
    return _number(cell, ".") is not None or _number(cell, ",") is not None


def _is_data(row: Sequence[str]) -> bool:
    return {_is_number(cell) for cell in row if cell} == {True, False}


def _headless(rows: _Rows) -> list[str]:
    """Makes up a header for a table that has none, if its numbers are plainly ranks or plainly scores."""
    first = rows[0][1]
    if len(first) == 2:
        at = _is_number(first[1])
        numbers = [number for number in _numbers([(n, row[at]) for n, row in rows if len(row) > 1]) if number]
        whole = all(number.is_integer() for number in numbers)
        ranks = whole and 1 in numbers and max(numbers) <= len(rows)
        if ranks or not whole or min(numbers, default=0) > 500:
            return ["model", "rank" if ranks else "score"][:: 1 if at else -1]
    raise ArenaError("There is no header row, so it is unclear whether higher is better.", _EXAMPLE)


def _titled(header: Sequence[str]) -> int | None:
    titles = [" ".join(words(title)) for title in header]
    return next((titles.index(title) for title in _NAME_TITLES if title in titles), None)


def _numeric(rows: _Rows, at: int) -> bool:
    cells = [row[at] for _, row in rows[:200] if row[at].lower() not in _BLANKS]
    return 2 * sum(1 for cell in cells if _is_number(cell)) > len(cells)


def _name_column(header: Sequence[str], rows: _Rows) -> int:
    if (titled := _titled(header)) is not None:
        return titled
    texts = [at for at in range(len(header)) if any(row[at] for _, row in rows) and not _numeric(rows, at)]
    texts = [at for at in texts if "model" in words(header[at])] or texts
    if len(texts) != 1:
        raise ArenaError("It is unclear which column holds the models' names.", 'Title that column "model".')
    return texts[0]


def _value_column(header: Sequence[str], rows: _Rows, name: int, wanted: str | None) -> int:
    numeric = {at: set(words(title)) for at, title in enumerate(header) if at != name and _numeric(rows, at)}
    if wanted is not None:
        choices = [[at for at in numeric if words(header[at]) == words(wanted)]]
    else:
        main = {at: title for at, title in numeric.items() if title and not title & _SIDE_WORDS}
        ranks = [at for at, title in main.items() if title & _RANK_WORDS]
        # A score comes before a rank, as leaderboards give one rank to models whose intervals overlap.
        scores = [at for at, title in main.items() if title & _SCORE_WORDS and at not in ranks]
        choices = [scores, ranks, list(main)]
    if found := next((choice for choice in choices if len(choice) == 1), None):
        return found[0]
    if not numeric:
        raise ArenaError("No column holds a score or a rank.", _EXAMPLE)
    titles = one_line(", ".join(f'"{header[at]}"' for at in numeric), 400)
    cause = (
        f'There is no single column of numbers called "{one_line(wanted)}".'
        if wanted
        else "Several columns could hold the ranking."
    )
    raise ArenaError(cause, f"Name one of {titles}.", Action("choose_column"))


def _number(cell: str, point: str) -> float | None:
    found = _NUMBER.fullmatch(unicodedata.normalize("NFKC", cell[:100]).lower().replace("−", "-"))
    if not found:
        return None
    group = "[,' ]" if point == "." else "[.' ]"
    if not re.fullmatch(rf"[+-]?([1-9]\d{{0,2}}({group}\d{{3}})+|\d*)([{point}]\d+)?(e.*)?", found[1]):
        return None
    return float(re.sub(group, "", found[1]).replace(",", "."))


def _numbers(cells: Sequence[tuple[int, str]]) -> list[float | None]:
    """Reads a column of numbers, with either a decimal point or a decimal comma.

    Only their order matters, so 1,234 is refused as ambiguous only if its two readings give different orders.
    """
    filled = [(line, cell) for line, cell in cells if cell.lower() not in _BLANKS]
    readings = []
    for point in ".,":
        values = {cell: value for _, cell in filled if (value := _number(cell, point)) is not None}
        if all(cell in values for _, cell in filled):
            readings.append(values)
    if not readings:
        for line, cell in filled:
            if not _is_number(cell):
                raise ArenaError(
                    f'Line {line}: "{one_line(cell, 40)}" is not a number.', "Correct it or leave it blank."
                )
        raise ArenaError("Some numbers have a decimal point and some a decimal comma.", "Use one of the two.")
    if len({tuple(sorted(reading, key=reading.__getitem__)) for reading in readings}) > 1:
        line, cell = next(item for item in filled if readings[0][item[1]] != readings[1][item[1]])
        raise ArenaError(
            f'Line {line}: "{cell}" may have a thousands or a decimal mark, and the order depends on which.',
            "Remove any thousands marks, and do not write decimals with exactly three places.",
        )
    return [readings[0].get(cell) for _, cell in cells]
