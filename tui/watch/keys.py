"""The keys of the watching screen, in the order in which the footer offers them."""

from textual.binding import BindingType

from livingarena.tui.shell.keys import bind
from livingarena.tui.watch.reading import FIND_KEYS, READ_KEYS, review_keys
from livingarena.tui.widgets.table import SORT_KEYS

WATCH_KEYS: list[BindingType] = [
    bind("watch.pause", "space", "pause", "Pause", "Pause. A run's calls in flight finish.", show=True),
    bind("watch.play", "space", "play", "Play", "Play on; at the end, replay from the start.", show=True),
    bind("watch.continue", "c", "continue", "Continue", "Play the games that are left.", show=True),
    bind("watch.follow", "w", "follow", "Follow", "Let the open round follow the play again.", show=True),
    bind("watch.next-tab", "right_square_bracket", "tab(1)", "Next tab", "Go to the next tab.", show=True),
    bind("watch.previous-tab", "left_square_bracket", "tab(-1)", "Previous tab", "Go to the tab before."),
    bind("watch.stop", "x", "stop", "Stop", "Stop the run. It can be continued later.", show=True),
    bind("replay.next-round", "right,l", "step(1)", "Step", "Step to the next round.", show=True),
    bind("replay.previous-round", "left,h", "step(-1)", "Step back", "Step back a round."),
    bind("replay.next-game", "L,shift+right", "step_game(1)", "Next game", "Step to the next game's end."),
    bind("replay.previous-game", "H,shift+left", "step_game(-1)", "Previous game", "Step back a game."),
    bind("replay.faster", "plus,equals_sign", "speed(1)", "Faster", "Replay faster.", show=True),
    bind("replay.slower", "minus", "speed(-1)", "Slower", "Replay slower."),
    bind("replay.start", "0", "seek(0)", "Start", "Seek to the start. The timeline takes clicks too."),
    bind("replay.end", "dollar_sign", "seek(1)", "End", "Seek to the end."),
    bind("replay.on", "greater_than_sign", "skip(0.1)", "Skip on", "Seek a tenth of the way on."),
    bind("replay.back", "less_than_sign", "skip(-0.1)", "Skip back", "Seek a tenth of the way back."),
    bind("replay.go-to", "colon", "go_to", "Go to", "Seek to a round, a game or a percentage."),
    *FIND_KEYS,
    *SORT_KEYS,
    bind("watch.insights", "i", "insights", "Insights", "Show the analyses, as of this moment.", show=True),
    bind("watch.review", "v", "review", "Review", "Go through the split grades.", show=True),
    bind("watch.compare", "C", "compare", "Compare", "Test a candidate model against a baseline."),
    bind("watch.export", "e", "export", "Export", "Write the rounds or a report to a file."),
    bind("watch.all", "a", "all", "All rounds", "List every round, or only this game's."),
    bind("watch.swap", "m", "swap", "Other match", "Watch this game's other match."),
    bind(
        "round.play-along", "p", "switch('play_along')", "Play along", "Hide the gold answer until grading."
    ),
    *READ_KEYS,
    *review_keys(show=False),
]
