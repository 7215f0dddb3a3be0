"""Finds a table of contents or an index among lines of text, where no markup says what it is."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

CONTENTS = "It is a table of contents or an index."
CONTENTS_HEADING = re.compile(
    r"(?:(?:short|brief|table of) )?contents|index|list of (?:tables|figures)|on this page|in this article"
    r"|inhalt(?:sverzeichnis)?|sommaire|table des matières|[íi]ndice|目 ?[录錄次]|содержание",
    re.IGNORECASE,
)
_PAGE_NUMBER = re.compile(r"(?<!\d\.)(?<=[\s.·…])(\d{1,4}|[ivx]{1,5})$")
_LEADER = re.compile(r"(?:[.·] ?){4}|……")
_FEWEST_ENTRIES = 4
_MOST_LINES_BETWEEN = 3


class _Entry(NamedTuple):
    line: int
    page: int
    has_leader: bool


def contents_lines(lines: Sequence[str], pages: int = 0) -> set[int]:
    """The indexes of the lines that list headings with their pages. `pages` is 0 if it is unknown.

    A price list looks much the same, so the entries must also recur elsewhere or stand under "Contents".
    """
    runs: list[list[_Entry]] = []
    for index, line in enumerate(lines):
        if number := _PAGE_NUMBER.search(line[-8:]):
            if not runs or index - runs[-1][-1].line > _MOST_LINES_BETWEEN:
                runs.append([])
            page = int(number[1]) if number[1].isdigit() else 0
            runs[-1].append(_Entry(index, page, bool(_LEADER.search(line))))
    runs = [run for run in runs if len(run) >= _FEWEST_ENTRIES]
    if not runs:
        return set()
    listed = {entry.line for run in runs for entry in run}
    elsewhere = {_letters(line) for index, line in enumerate(lines) if index not in listed} - {""}
    found: set[int] = set()
    for run in runs:
        first = run[0].line
        above = range(max(first - 2, 0), first)
        heading = next((at for at in above if CONTENTS_HEADING.fullmatch(lines[at].strip())), None)
        dotted = _mostly([entry.has_leader for entry in run])
        ascending = _mostly([one.page <= other.page for one, other in pairwise(run)])
        in_range = all(entry.page <= pages for entry in run)
        recurring = _mostly([_letters(_PAGE_NUMBER.sub("", lines[entry.line])) in elsewhere for entry in run])
        recurring = recurring and len({_letters(lines[entry.line]) for entry in run}) > len(run) / 2
        rising = len({entry.page for entry in run}) > 2
        is_contents = ascending and (
            (heading is not None and (dotted or recurring or (in_range and rising)))
            or (recurring and (dotted or (in_range and rising)))
        )
        alphabetical = _mostly([_letters(lines[a.line]) <= _letters(lines[b.line]) for a, b in pairwise(run)])
        is_index = dotted and in_range and pages >= 30 and (ascending or alphabetical)
        if is_contents or is_index:
            found.update(range(first if heading is None else heading, run[-1].line + 1))
    return found


def _mostly(tests: Sequence[bool]) -> bool:
    """Whether at least 60% of the tests are true."""
    return tests.count(True) >= 0.6 * len(tests)


def _letters(line: str) -> str:
    return re.sub(r"[\W\d]+", "", line[:200]).casefold()
