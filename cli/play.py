"""The commands that play a session or change its models: run, resume, add, retire and demo."""

from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from livingarena.cli.options import ArenaFile, BudgetOption, ConfigOption, SessionFile, SessionName
from livingarena.cli.output import STOPPED_EARLY, show, tell
from livingarena.cli.standings import show_standings
from livingarena.engine.errors import ArenaError
from livingarena.engine.sessions.arena_files import remember_arena_file
from livingarena.engine.sessions.library import find_session, open_session

if TYPE_CHECKING:
    from livingarena.engine.config.arena import Arena
    from livingarena.engine.play.run import Run


def run(
    arena: ArenaFile,
    session: SessionFile = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what is out of date, why, and what it will cost.")
    ] = False,
) -> None:
    """Run an arena file, or bring its session up to date."""
    from livingarena.engine.config.files import load_arena
    from livingarena.engine.operations.jobs import plan_tournament

    if not dry_run:
        return _play(load_arena(arena), session, arena.stem, arena)
    found = plan_tournament(load_arena(arena), session).estimate()
    return show("\n".join((*found.outlook, *(found.notes if found.calls else ()))))


def demo(session: SessionFile = None) -> None:
    """Play simulated models, with no key or download."""
    from livingarena.engine.providers.sim.fields import demo_arena

    _play(demo_arena(), session, "demo")


def resume(session: SessionName, budget: BudgetOption = None, config: ConfigOption = None) -> None:
    """Continue a stopped session, with the settings that it saved."""
    from livingarena.engine.operations.jobs import plan_resume

    _finish(plan_resume(find_session(session), budget, config).run())


def add(
    session: SessionName,
    model: Annotated[str, typer.Argument(metavar="MODEL", help="provider:model, or a name in --config.")],
    config: ConfigOption = None,
    budget: BudgetOption = None,
) -> None:
    """Add a model to a session, and play only the games that it needs."""
    from livingarena.engine.operations.jobs import plan_addition

    _finish(plan_addition(find_session(session), model, config, budget).run())


def retire(
    session: SessionName,
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A player, an asker, an answerer or a judge.")
    ],
    replace_with: Annotated[str, typer.Option(metavar="MODEL", help="The model that takes its place.")] = "",
    config: ConfigOption = None,
) -> None:
    """Take a model out of future play and keep its results, or replace a judge."""
    from livingarena.cli.watch import tell_stopped, watch
    from livingarena.engine.operations.jobs import plan_retirement
    from livingarena.engine.sessions.analyses import retirement_notes

    run = plan_retirement(find_session(session), model, replace_with, config).run()
    watch(run, lambda: "retiring")
    if run.stopped:
        tell_stopped(run.stopped)
        raise typer.Exit(STOPPED_EARLY)
    with open_session(run.path) as opened:
        arena, last = opened.arena, opened.ledger().retirements[-1]
    show("\n".join(retirement_notes(arena, [last])))
    if last.model in arena.judges:
        show("The model is still a judge. To change that, retire it again with --replace-with.")
    elif last.judged and arena.is_probe:
        show("The new panel grades the saved replies again when you resume.")
    elif last.replacement and not last.judged:
        show(f"{arena.label(last.replacement)} has joined, and plays when you resume.")


def _play(arena: "Arena", session: Path | None, title: str, arena_file: Path | None = None) -> None:
    from livingarena.engine.operations.jobs import plan_tournament
    from livingarena.engine.operations.questions import questions_preview

    if preview := questions_preview(arena):
        tell(preview)
    run = plan_tournament(arena, session, title).run()
    if arena_file:
        remember_arena_file(run.path, arena_file)
    _finish(run)


def _finish(run: "Run[None]") -> None:
    from livingarena.cli.watch import tell_how_to_resume, tell_session, watch

    tell_session(run)
    for line in run.outlook:
        tell(line)
    watch(run)
    tell_how_to_resume(run)
    # What stopped the run, such as a full disk, may hinder reading too, and has been told.
    with suppress(ArenaError) if run.stopped else nullcontext(), open_session(run.path) as session:
        show_standings(session)
    if run.stopped:
        raise typer.Exit(STOPPED_EARLY)
