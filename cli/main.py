"""The `livingarena` command. Commands import what is slow only when they run, so that help is instant."""

from livingarena.cli import (
    compare,
    export,
    hunt,
    insights,
    label,
    passages,
    play,
    prepare,
    review,
    sessions,
    standings,
    trend,
)
from livingarena.cli.launch import Version, launch, make_app

app = make_app("Language models try to stump each other, and judges keep score. The app is livingarena-tui.")


@app.callback(no_args_is_help=True)
def _options(version: Version = False) -> None:
    pass


for command in (
    play.run,
    play.resume,
    play.add,
    play.retire,
    play.demo,
    compare.compare,
    trend.trend,
    hunt.hunt,
    prepare.preset,
    prepare.estimate,
    prepare.doctor,
    passages.passages,
    sessions.sessions,
    sessions.paths,
    standings.standings,
    standings.spend,
    insights.insights,
    label.label,
    review.review,
    export.export,
    export.report,
):
    app.command()(command)


def main() -> None:
    launch(app)
