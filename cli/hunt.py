"""The hunt command."""

from typing import TYPE_CHECKING, Annotated

import typer

from livingarena.cli.options import AsJson, BudgetOption, ConfigOption, SessionName
from livingarena.cli.output import STOPPED_EARLY, show, show_json, show_table, tell
from livingarena.engine.hunt import DEFAULT_QUESTIONS
from livingarena.engine.rules.facts import RoundScored
from livingarena.engine.rules.types import Stop
from livingarena.engine.sessions.library import find_session
from livingarena.engine.sessions.reader import Session
from livingarena.engine.text import last_line, one_line

if TYPE_CHECKING:
    from livingarena.engine.analysis.weaknesses import NamedWeakness
    from livingarena.engine.hunt.plan import HuntPlan


def hunt(
    session: SessionName,
    model: Annotated[
        str, typer.Option("--model", metavar="NAME", help="An answerer or a player of the session.")
    ],
    config: ConfigOption = None,
    budget: BudgetOption = None,
    questions: Annotated[
        int, typer.Option(metavar="N", help="The most fresh questions that the whole hunt may ask.")
    ] = DEFAULT_QUESTIONS,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what it would cost.")] = False,
    as_json: AsJson = False,
) -> None:
    """Name a model's weaknesses, and confirm them on fresh questions.

    Exit codes: 0 done, 3 stopped early (run it again to go on), 2 bad input.
    """
    from livingarena.cli.watch import tell_stopped
    from livingarena.engine.operations.jobs import plan_hunt

    plan = plan_hunt(find_session(session), model, config, budget, questions)
    beforehand = "\n".join(plan.sentences)
    if dry_run:
        cost = {"questions": plan.questions, "calls": plan.calls, "usd": plan.usd}
        return show_json(cost) if as_json else show(beforehand)
    tell(beforehand)
    stopped = _play(plan) if plan.questions else None

    result = plan.result()
    simulated = [name for name in plan.arena.names if plan.arena.spec(name).simulated]
    if as_json:
        show_json({**result.to_json(), "simulated": bool(simulated), "stopped": stopped and stopped.reason})
    else:
        show(result.sentence)
        for weakness in (*result.weaknesses, *result.suspects):
            show(f"\n{weakness.sentence}\n")
            show_examples(weakness)
        if simulated:
            show(f"\nSimulated: {', '.join(simulated)}.")
    if stopped:
        tell_stopped(stopped)
        raise typer.Exit(STOPPED_EARLY)
    return None


def show_examples(weakness: "NamedWeakness") -> None:
    if not weakness.examples:
        return
    rows = (
        (
            example.id,
            one_line(example.question, 50),
            one_line(example.gold, 18),
            one_line(last_line(example.reply), 32) or "(no answer)",
            one_line(example.source, 40),
        )
        for example in weakness.examples
    )
    source = "Source" if weakness.examples[0].source else ""
    show_table(("Round", "Question", "Gold", "Its last line", source), rows, left=range(5))


def _play(plan: "HuntPlan") -> Stop | None:
    """Runs the hunt, and gives why it stopped early, if it did."""
    from livingarena.cli.watch import watch

    run = plan.run()
    with Session(plan.path) as session:
        start = session.last_seq()
        watch(
            run, lambda: f"{session.count(RoundScored, start):,} of up to {plan.questions:,} questions asked"
        )
    return run.stopped
