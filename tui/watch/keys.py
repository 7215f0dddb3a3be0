"""The keys of the watching screen, in the order in which the footer offers them."""

from textual.binding import BindingType

from livingarena.tui.shell.keys import bind
from livingarena.tui.watch.reading import FIND_KEYS, READ_KEYS, review_keys
from livingarena.tui.widgets.table import SORT_KEYS

WATCH_KEYS: list[BindingType] = [
    bind("watch.pause", "space", "Pause", "Pause. A run's calls in flight finish.", show=True),
    bind("watch.play", "space", "Play", "Play on; at the end, replay from the start.", show=True),
    bind("watch.continue", "c", "Continue", "Play the games that are left.", show=True),
    bind("watch.rematch", "R", "Rematch", "Play these two again, with the other asking first.", show=True),
    bind("watch.follow", "w", "Follow", "Go back to the round in play, or to the game's result.", show=True),
    bind("watch.catch-up", "w", "Catch up", "Skip to where the engine has got to in this game.", show=True),
    bind("story.play-all", "a", "Watch all", "Play every highlight in turn.", show=True),
    *review_keys(show=False),
    bind("watch.next-tab", "right_square_bracket", "Next tab", "Go to the next tab.", "tab(1)", show=True),
    bind("watch.previous-tab", "left_square_bracket", "Previous tab", "Go to the tab before.", "tab(-1)"),
    bind("watch.stop", "x", "Stop", "Stop the run. It can be continued later.", show=True),
    bind("replay.next-round", "right,l", "Step", "Step to the next round.", "step(1)", show=True),
    bind("replay.previous-round", "left,h", "Step back", "Step back a round.", "step(-1)"),
    bind("replay.next-game", "L,shift+right", "Next game", "Step to the next game's end.", "step_game(1)"),
    bind("replay.previous-game", "H,shift+left", "Previous game", "Step back a game.", "step_game(-1)"),
    bind("replay.faster", "plus,equals_sign", "Faster", "Show the rounds faster.", "speed(1)", show=True),
    bind("replay.slower", "minus", "Slower", "Show the rounds more slowly.", "speed(-1)"),
    bind("replay.start", "0", "Start", "Seek to the start. The timeline takes clicks too.", "seek(0)"),
    bind("replay.end", "dollar_sign", "End", "Seek to the end.", "seek(1)"),
    bind("replay.on", "greater_than_sign", "Skip on", "Seek a tenth of the way on.", "skip(0.1)"),
    bind("replay.back", "less_than_sign", "Skip back", "Seek a tenth of the way back.", "skip(-0.1)"),
    bind("replay.go-to", "colon", "Go to", "Seek to a round, a game or a percentage."),
    *FIND_KEYS,
    *SORT_KEYS,
    bind("watch.insights", "i", "Insights", "Show the analyses, as of this moment.", show=True),
    bind("watch.review", "v", "Review", "Go through the split grades.", show=True),
    bind("watch.compare", "C", "Compare", "Test a candidate model against a baseline."),
    bind("watch.stump", "b", "Stump my bot", "Ask the systems a question, and keep it as a test."),
    bind("watch.update", "U", "Update", "Bring the session up to date with its arena file."),
    bind("watch.export", "e", "Export", "Write the results or a report to a file."),
    bind("watch.all", "a", "List all", "List every round, or only this game's.", show=True),
    bind("watch.swap", "m", "Other match", "Watch this game's other match."),
    bind(
        "round.play-along", "p", "Play along", "Hide the gold answer until grading.", "switch('play_along')"
    ),
    *READ_KEYS,
]
