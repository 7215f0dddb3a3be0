"""The footer, which shows as many of the active keys as fit, and always Help and Quit."""

from textual import events
from textual.binding import ActiveBinding
from textual.content import Content
from textual.widget import Widget

from livingarena.tui.shell.keys import active_keys

_GAP = 2
_ALWAYS = ("app.help", "app.help-anywhere")
_LAST = ("app.back", "app.palette", "app.quit")
"""The bindings shown on the right. When room is short, the palette's is dropped first."""


class KeyBar(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._places: list[tuple[range, ActiveBinding]] = []

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Content:
        keys = [group[0] for group in active_keys(self.screen) if group[0].binding.show]
        by_id = {active.binding.id: active for active in keys}
        help = [by_id[id] for id in _ALWAYS if id in by_id][:1]
        own = [active for active in keys if active.binding.id not in (*_ALWAYS, *_LAST)]
        back, palette, quit = ([by_id[id]] if id in by_id else [] for id in _LAST)
        room, kept = self.size.width + _GAP, []
        for active in (*help, *quit, *back, *own, *palette):
            if (width := self._word(active).cell_length + _GAP) <= room:
                room -= width
                kept.append(active)
        line, self._places = Content(), []
        left = [active for active in own if active in kept]
        right = [active for group in (back, palette, quit, help) for active in group if active in kept]
        for active in left + right:
            if active in right[:1]:
                line += " " * room
            start = line.cell_length
            line += self._word(active)
            self._places.append((range(start, line.cell_length), active))
            line += " " * _GAP
        return line.rstrip()

    def _word(self, active: ActiveBinding) -> Content:
        key, words = self.app.get_key_display(active.binding), active.binding.description
        if not active.enabled:
            return Content.styled(f"{key} {words}", "$muted dim")
        return Content.assemble((key, "bold $primary"), " ", words)

    def _at(self, event: events.MouseEvent) -> ActiveBinding | None:
        return next((active for span, active in self._places if event.x - self.gutter.left in span), None)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        active = self._at(event)
        self.tooltip = Content(active.tooltip) if active else None

    def on_click(self, event: events.Click) -> None:
        if (active := self._at(event)) and active.enabled:
            self.app.simulate_key(active.binding.key)
