"""The `livingarena-tui` command. It checks its arguments before the app starts, where that is quick."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from livingarena.cli.launch import Version, launch, make_app
from livingarena.cli.options import ArenaFile, SessionFile, no_sessions
from livingarena.cli.output import STOPPED_EARLY, tell
from livingarena.engine.errors import ArenaError

if TYPE_CHECKING:
    from collections.abc import Callable

    from livingarena.engine.config.arena import Arena
    from livingarena.engine.play.run import Run
    from livingarena.tui.app import ArenaApp
    from livingarena.tui.home import HomeScreen

Player = Annotated[
    str, typer.Argument(help="provider:model, a name in --config, or you.", show_default=False)
]
ConfigOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--config",
        metavar="ARENA.toml",
        callback=no_sessions,
        help="The models, judges and settings to play with. Repeat it to add another file's models.",
    ),
]

commands = make_app("Watch language models try to stump each other. With no command, it opens the app.")


@commands.callback(invoke_without_command=True)
def _app(context: typer.Context, config: ConfigOption = None, version: Version = False) -> None:
    context.obj = config
    if context.invoked_subcommand is None:
        from livingarena.tui.roster.draft import Roster

        roster = Roster.load(*config) if config else None
        _open(lambda home: home.edit(roster) if roster else None)
    elif config and context.invoked_subcommand not in ("match", "stump"):
        raise ArenaError(f"{context.invoked_subcommand} takes no --config.", "Leave it out.")


@commands.command()
def match(context: typer.Context, a: Player, b: Player, config: ConfigOption = None) -> None:
    """Play one game, live: A asks first, then B. Name one of them "you" to play it yourself."""
    from livingarena.tui.roster.one_match import title_of

    arena = match_arena(a, b, *(context.obj or ()), *(config or ()))
    _open(lambda home: home.play(arena, title_of(arena), from_command=True))


@commands.command()
def run(arena: ArenaFile, session: SessionFile = None) -> None:
    """Play an arena file live, or bring its session up to date."""
    from livingarena.engine.config.files import load_arena

    loaded = load_arena(arena)
    _open(lambda home: home.run_arena_file(loaded, arena, session))


@commands.command()
def replay(
    session: Annotated[
        str | None, typer.Argument(metavar="[SESSION]", help="A path, or a saved session's name.")
    ] = None,
) -> None:
    """Replay a session, or choose among those saved."""
    if session is None:
        return _open(lambda home: home.action_sessions())
    from livingarena.engine.sessions.library import open_session

    with open_session(session) as opened:
        _ = opened.arena
    return _open(lambda home: home.shell.replay(opened.path))


@commands.command()
def stump(
    context: typer.Context,
    session: Annotated[
        str, typer.Argument(help="A probe or a bank: a path, or a saved session's name.", show_default=False)
    ],
    config: ConfigOption = None,
) -> None:
    """Ask your systems your own questions, mark their replies, and keep the questions as tests."""
    from livingarena.engine.operations.stumping import systems_to_stump
    from livingarena.engine.sessions.library import open_session

    with open_session(session) as opened:
        systems_to_stump(opened.arena)
    _open(lambda home: home.stump_session(opened.path, [*(context.obj or ()), *(config or ())]))


@commands.command()
def demo() -> None:
    """Watch a simulated tournament, with no key or download."""
    _open(lambda home: home.action_demo(from_command=True))


def match_arena(a: str, b: str, config: Path | None = None, *more: Path) -> "Arena":
    """Returns the checked arena for the `match` command. `more` are further files that define models."""
    from livingarena.engine.config.person import YOU
    from livingarena.engine.operations.models import load_config
    from livingarena.engine.play.readiness import check_models
    from livingarena.engine.prompts import load_prompts
    from livingarena.tui.person.starting import game_with_person, player_named
    from livingarena.tui.roster.one_match import one_game, with_panel

    tables = {"models": load_config([config, *more]).models} if config and more else {}
    a, b = player_named(a), player_named(b)
    arena = (game_with_person if YOU in (a, b) else one_game)(a, b, config, **tables)
    check_models(arena, arena.players)
    arena = with_panel(arena)
    check_models(arena, arena.judges)
    load_prompts(arena.prompts, arena.subject_kind)
    return arena


def opened_on(first: "Callable[[HomeScreen], object]") -> "ArenaApp":
    """Returns an app that opens the start screen and then calls `first` with that screen."""
    from livingarena.tui.app import ArenaApp
    from livingarena.tui.home import HomeScreen

    async def opening(app: ArenaApp) -> None:
        home = HomeScreen()
        await app.push_screen(home)
        first(home)

    return ArenaApp(opening)


def _open(first: "Callable[[HomeScreen], object]") -> None:
    """Runs the app, prints where its sessions are saved, and exits with the command's exit code."""
    from livingarena.tui.ending import run_to_the_end

    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise ArenaError("The app needs a terminal.", "In a script or a pipe, use `livingarena run`.")
    app = opened_on(first)

    def latest_runs() -> "list[Run[Any]]":
        return list({run.path: run for run in app.runs if run.started and run.path.exists()}.values())

    def exit_code() -> int:
        return STOPPED_EARLY if any(run.stopped for run in latest_runs()) else 0

    run_to_the_end(app, tell, exit_code)
    if app.refusal and not app.return_code:
        raise app.refusal
    if not app.return_code and (started := [run for run in app.runs if run.started]):
        from livingarena.cli.watch import tell_how_to_resume, tell_session

        for run in latest_runs():
            tell_session(run)
            tell_how_to_resume(run)
        started[-1].result()
    raise typer.Exit(app.return_code or exit_code())


def main() -> None:
    launch(commands)
