"""The footer: the keys that work now, as many as fit, and always Help and Quit."""

from textual import events
from textual.binding import ActiveBinding
from textual.content import Content
from textual.widget import Widget

from livingarena.tui.shell.keys import active_keys

_GAP = 2
_ALWAYS = ("app.help", "app.help-anywhere")
_LAST = ("app.back", "app.palette", "app.quit")
"""These go on the right. When room is short, only the palette gives way to the screen's own keys."""


class KeyBar(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._places: list[tuple[range, ActiveBinding]] = []

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Content:
        keys = [group[0] for group in active_keys(self.screen) if group[0].binding.show]
        by_id = {each.binding.id: each for each in keys}
        help = [by_id[id] for id in _ALWAYS if id in by_id][:1]
        own = [each for each in keys if each.binding.id not in (*_ALWAYS, *_LAST)]
        back, palette, quit = ([by_id[id]] if id in by_id else [] for id in _LAST)
        room, kept = self.size.width + _GAP, []
        for each in (*help, *quit, *back, *own, *palette):
            if (width := self._word(each).cell_length + _GAP) <= room:
                room -= width
                kept.append(each)
        line, self._places = Content(), []
        left = [each for each in own if each in kept]
        right = [each for group in (back, palette, quit, help) for each in group if each in kept]
        for each in left + right:
            if each in right[:1]:
                line += " " * room
            start = line.cell_length
            line += self._word(each)
            self._places.append((range(start, line.cell_length), each))
            line += " " * _GAP
        return line.rstrip()

    def _word(self, active: ActiveBinding) -> Content:
        key, words = self.app.get_key_display(active.binding), active.binding.description
        if not active.enabled:
            return Content.styled(f"{key} {words}", "$muted dim")
        return Content.assemble((key, "bold $primary"), " ", words)

    def _at(self, event: events.MouseEvent) -> ActiveBinding | None:
        return next((each for span, each in self._places if event.x - self.gutter.left in span), None)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        active = self._at(event)
        self.tooltip = Content(active.tooltip) if active else None

    def on_click(self, event: events.Click) -> None:
        if (active := self._at(event)) and active.enabled:
            self.app.simulate_key(active.binding.key)
