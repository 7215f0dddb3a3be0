"""The head-to-head grid: each row's wins, draws and losses against each column."""

from functools import lru_cache

from textual.content import Content

from livingarena.engine.ratings.head_to_head import Meeting, head_to_head
from livingarena.tui.shell.keys import bind, move_keys
from livingarena.tui.watch.state.playhead import Scene
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.lines import ListPane, footnotes

_LONGEST_NAME = 22
_NET = 7
"""The characters that a cell needs to show by how many points one player leads the other."""


class HeadToHead(ListPane):
    BINDING_GROUP_TITLE = "Head to head"
    BINDINGS = [
        *move_keys(left="across(-1)", right="across(1)"),
        bind("head-to-head.open", "enter", "Rounds", "List the rounds of these two.", show=True),
    ]

    def __init__(self) -> None:
        super().__init__("head-to-head")
        self.heading = Content()
        self._players: list[str] = []
        self._labels: list[Content] = []
        self._meetings: dict[tuple[str, str], Meeting] = {}
        self._column = 1
        self._shown = range(0)
        self._names = self._cell = 1

    @property
    def pair(self) -> tuple[str, str]:
        return self._players[self.cursor], self._players[self._column]

    @property
    def meeting(self) -> Meeting | None:
        return self._meetings.get(self.pair)

    def show(self, scene: Scene, order: list[str]) -> None:
        """Draws the grid. `order` has the players as the standings list them."""
        if not self.changed(scene.stamp, order, throttle=scene.self_updating):
            return
        self._players = order
        self._labels = [safe.name(scene.label(name), _LONGEST_NAME) for name in self._players]
        self._meetings = head_to_head(scene.ledger)
        self.count = len(self._players)
        longest = max(label.cell_length for label in self._labels)
        self._names = longest + len(str(self.count)) + 1
        least = max((len(_record(meeting)) for meeting in self._meetings.values()), default=5) + 3
        self._cell = max(
            least, min(max(longest + 5, least + _NET), (self.room - self._names - 1) // self.count)
        )
        nets = ", and the points that it is ahead by" if self._cell >= least + _NET else ""
        key = f"Each cell has the wins-draws-losses of the row's player against the column's{nets}."
        self.lines = footnotes([Content.styled(key, "$muted")], self.room)
        self.redraw()

    def redraw(self) -> None:
        if not self.count:
            return
        self.cursor, self._column = (max(0, min(at, self.count - 1)) for at in (self.cursor, self._column))
        fitting = max(1, (self.room - self._names - 1) // self._cell)
        first = min(max(self._shown.start, self._column - fitting + 1), self._column)
        self._shown = range(first, min(self.count, first + fitting))
        titles = (safe.centred(self._title(at), self._cell) for at in self._shown)
        self.heading = (" " * (self._names + 1) + Content().join(titles)).stylize("$muted")
        more = f" · columns {first + 1}–{self._shown.stop} of {self.count}" if fitting < self.count else ""
        self.set_titles(f"Head to head{more}", self._sentence())
        super().redraw()

    def _title(self, at: int) -> Content:
        number = f"{at + 1} "
        room = self._cell - len(number) - 1
        return number + (safe.name(self._labels[at].plain, room) if room >= 8 else Content())

    def _sentence(self) -> Content:
        sides = self._labels[self.cursor] + " against " + self._labels[self._column]
        if self.cursor == self._column:
            return Content()
        if not (met := self.meeting):
            return sides + ": no finished game"
        return sides + f": won {met.wins}, drew {met.draws}, lost {met.losses}, net {met.net:+g} points"

    def line(self, index: int) -> Content:
        if index >= self.count:
            return super().line(index)
        number = Content.styled(f" {index + 1:>{len(str(self.count))}} ", "$muted")
        name = self._labels[index].stylize("bold") if index == self.cursor else self._labels[index]
        cells = [safe.fit(number + name, self._names + 1)]
        for column in self._shown:
            met = self._meetings.get((self._players[index], self._players[column]))
            marked = (index, column) == (self.cursor, self._column)
            if met is None:
                cells.append(_cell(" " if index == column else "·", "$muted", "", self._cell, marked))
                continue
            lead, record = met.wins - met.losses, _record(met)
            net = f"{met.net:+.1f}".rjust(_NET) if self._cell >= len(record) + _NET + 3 else ""
            cells.append(
                _cell(record, "$success" if lead > 0 else "$error" if lead else "", net, self._cell, marked)
            )
        return safe.columns((cell, cell.cell_length, False) for cell in cells)

    def action_across(self, by: int) -> None:
        self._column += by
        self.redraw()

    def row_clicked(self, x: int, twice: bool) -> None:
        if x > self._names:
            self.action_across(self._shown.start + (x - self._names - 1) // self._cell - self._column)
        super().row_clicked(x, twice)


@lru_cache(1024)
def _cell(record: str, style: str, net: str, width: int, marked: bool) -> Content:
    """Returns one cell of the grid. It is cached, because a large grid has only a few different cells."""
    cell = Content.assemble((record, style), (net, "$muted"))
    if marked:
        return safe.centred("[" + cell + "]", width).stylize_before("bold on $cursor")
    return safe.centred(cell, width)


def _record(meeting: Meeting) -> str:
    return f"{meeting.wins}-{meeting.draws}-{meeting.losses}"
