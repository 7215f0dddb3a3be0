"""The compare command."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from livingarena.cli.options import AsJson, BudgetOption, ConfigOption, SessionName
from livingarena.cli.output import STOPPED_EARLY, show, show_json, show_table, tell
from livingarena.engine.compare import DEFAULT_MARGIN
from livingarena.engine.rules.facts import AnswerGraded, RoundScored
from livingarena.engine.rules.types import Scope, Stop
from livingarena.engine.sessions.library import find_session
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import counted, last_line, one_line

if TYPE_CHECKING:
    from livingarena.engine.compare.plan import ComparisonPlan
    from livingarena.engine.compare.results import Comparison

EXIT_CODES = {"held": 0, "regressed": 4, "inconclusive": 5}
_LOSSES_SHOWN = 10


def compare(
    session: SessionName,
    baseline: Annotated[str, typer.Option(metavar="MODEL", help="The model to keep up with.")],
    candidate: Annotated[str, typer.Option(metavar="MODEL", help="provider:model, or a name in --config.")],
    config: ConfigOption = None,
    margin: Annotated[
        float, typer.Option(metavar="POINTS", help="The drop in accuracy that you can accept.")
    ] = 100 * DEFAULT_MARGIN,
    scope: Annotated[
        Scope,
        typer.Option(help="Whether the verdict is about questions like the session's, or exactly these."),
    ] = "similar",
    budget: BudgetOption = None,
    write_more: Annotated[
        bool,
        typer.Option("--write-more", help="If the questions run out, have the other models write more."),
    ] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Go on after the verdict, until every question is answered.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what it would take, and what it could detect.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Say whether a candidate regressed against a baseline.

    Both answer the session's questions, several times if there are few. Exit codes: 0 held, 4 regressed,
    5 inconclusive, 3 stopped early (run it again to go on), 2 bad input.
    """
    from livingarena.engine.operations.jobs import plan_comparison

    plan = plan_comparison(
        find_session(session),
        baseline,
        candidate,
        config,
        margin / 100,
        budget,
        write_more,
        everything,
        scope,
    )
    offer = [_offer(plan)] if plan.too_few or (write_more and plan.writing) else []
    beforehand = "\n".join(plan.sentences + offer)
    if dry_run:
        writing = plan.writing and plan.writing._asdict()
        return show_json({**plan.outlook._asdict(), "writing": writing}) if as_json else show(beforehand)
    tell(beforehand)
    stopped = _play(plan) if plan.has_work else None

    result = plan.result()
    if as_json:
        simulated = any(plan.arena.spec(name).simulated for name in (*plan.terms.models, *plan.arena.names))
        show_json({**result.to_json(), "simulated": simulated, "stopped": stopped and stopped.reason})
    else:
        _show(result, plan.arena.label)
    if stopped:
        from livingarena.cli.watch import tell_stopped

        tell_stopped(stopped)
        raise typer.Exit(STOPPED_EARLY)
    ran_out = result.verdict == "inconclusive" and result.difference.n + result.undecided >= result.available
    if ran_out and plan.writing:
        again = "again" if write_more else "with --write-more"
        tell(f"For more questions, run it {again}. The candidate then answers afresh.")
    elif ran_out and not plan.too_few:
        tell(plan.offer)
    raise typer.Exit(EXIT_CODES[result.verdict])


def _offer(plan: "ComparisonPlan") -> str:
    """The sentence that says how to get more questions."""
    if not plan.writing:
        return plan.offer
    return f"{plan.offer} {'They will' if plan.write_more else 'With --write-more they will'}, if need be."


def _play(plan: "ComparisonPlan") -> Stop | None:
    """Runs the comparison and shows its progress. Returns why it stopped early, or None."""
    from livingarena.cli.watch import watch

    run = plan.run()
    with Session(plan.path) as session:
        start = session.last_seq()

        def status() -> str:
            graded = f"{counted(session.count(AnswerGraded, start), 'answer')} graded"
            rounds = session.count(RoundScored, start)
            return f"{graded}, {counted(rounds, 'round')} played" if rounds else graded

        watch(run, status)
    return run.stopped


def _show(result: "Comparison", label: Callable[[str], str]) -> None:
    """Prints a comparison's verdict, table and notes, and the questions that only the baseline passed."""
    from livingarena.cli.tradeoffs import show_tradeoffs
    from livingarena.engine.compare.costs import side_by_side
    from livingarena.engine.compare.wording import about_losses

    show(result.sentence)
    if rows := result.figure.rows:
        show()
        show_table(
            (result.figure.heading, "Questions", *result.figure.columns, "Bounds"),
            (
                (row.label, f"{gap.estimate.n:,}", *(cell.text for cell in row.cells), gap.interval)
                for row in rows
                for gap in row.cells[-1:]
            ),
        )
        show(f"\n{result.figure.definition}")
    show_tradeoffs(side_by_side(result, label), ranked=False)
    if result.lost:
        show(f"\n{about_losses(result)} With --json, and in the report, all are listed with both replies.")
        show_table(
            (
                "Id",
                "",
                "Question",
                "Gold",
                "Result",
                "The candidate's last line",
                "Source" if result.lost[0].source else "",
            ),
            (
                (
                    loss.id,
                    loss.dimension or "",
                    one_line(loss.question, 44),
                    one_line(loss.gold, 18),
                    loss.how,
                    one_line(last_line(loss.candidate_reply), 32),
                    loss.source,
                )
                for loss in sorted(result.lost, key=lambda loss: not loss.confirmed)[:_LOSSES_SHOWN]
            ),
            left=range(7),
        )
    if result.notes:
        show("\n" + "\n".join(result.notes))
