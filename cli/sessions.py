"""The sessions and paths commands."""

import time

from livingarena.cli.options import AsJson
from livingarena.cli.output import show, show_json, show_table, tell
from livingarena.engine.operations.status import list_sessions
from livingarena.engine.paths import config_dir, models_dir, passages_dir, sessions_dir
from livingarena.engine.text import clip


def sessions(as_json: AsJson = False) -> None:
    """List the saved sessions, the latest first."""
    found = list_sessions()
    if as_json:
        keys = ("name", "state", "players", "simulated", "games", "finished_games", "problem")
        show_json(
            [
                {key: getattr(summary, key) for key in keys}
                | {"path": str(summary.path), "spent_usd": summary.spent and summary.spent.known_usd}
                for summary in found
            ]
        )
    elif not found:
        tell(f"No sessions in {sessions_dir()} yet. Try `livingarena demo`.")
    else:
        show_table(
            ("Session", "Changed", "State", "Games", "Spent", "Players"),
            (
                (
                    summary.name,
                    time.strftime("%Y-%m-%d %H:%M", time.localtime(summary.changed)),
                    summary.state,
                    f"{summary.finished_games}/{summary.games}",
                    str(summary.spent or "-"),
                    ("(simulated) " if summary.simulated else "") + clip(", ".join(summary.players), 50)
                    or summary.problem,
                )
                for summary in found
            ),
            left=(0, 1, 2, 5),
        )


def paths() -> None:
    """Show where sessions, settings, local models and cached passages are kept."""
    show(f"Sessions  {sessions_dir()}\nSettings  {config_dir()}\nModels    {models_dir()}")
    show(f"Passages  {passages_dir()}")
