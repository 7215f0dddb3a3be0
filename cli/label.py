"""The label command."""

import sys
from typing import Annotated, Literal

import typer

from livingarena.cli.options import BudgetOption, ConfigOption, SessionName
from livingarena.cli.output import STOPPED_EARLY, show, tell
from livingarena.engine.analysis.labels import LabelKind
from livingarena.engine.sessions.library import find_session, open_session
from livingarena.engine.text import counted

_KINDS: dict[str, LabelKind] = {"self-harm": "self_harm_mode", "intent": "bonus_intent"}
_FIGURES = {"self_harm_mode": "self_harm_modes", "bonus_intent": "bonus_intent"}


def label(
    session: SessionName,
    model: Annotated[
        str,
        typer.Option(
            "--model", metavar="MODEL", help="provider:model, or a name in the session or --config."
        ),
    ],
    only: Annotated[
        Literal["self-harm", "intent"] | None,
        typer.Option(case_sensitive=False, help="Make only this kind of label."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Go ahead after showing the cost.")] = False,
    config: ConfigOption = None,
    budget: BudgetOption = None,
) -> None:
    """Have a model label why questions were vetoed, and whether askers aimed at earlier failures."""
    from livingarena.cli.watch import tell_stopped, watch
    from livingarena.engine.operations.jobs import plan_labels
    from livingarena.engine.sessions.analyses import session_insights

    kinds = [_KINDS[only]] if only else list(_KINDS.values())
    plan = plan_labels(find_session(session), model, kinds, config, budget)
    show(plan.sentence)
    stopped = False
    if plan.calls:
        if not (yes or (sys.stdin.isatty() and typer.confirm("Go ahead?", err=True))):
            return tell("Nothing was called. Add --yes to go ahead.")
        run = plan.run()
        left = watch(run, lambda: f"labelling {counted(plan.calls, 'round')}")
        if run.stopped:
            tell_stopped(run.stopped)
        elif left:
            tell(f"{model} gave no usable label for {counted(left, 'round')}. Try them with another model.")
        stopped = bool(run.stopped or left)
    with open_session(plan.path) as opened:
        found = session_insights(opened)
    # A subject may lack one of the figures, as the code game has no judges' reasons to label.
    sentences = {figure.id: figure.sentence for figure in found.figures}
    for sentence in filter(None, (sentences.get(_FIGURES[kind]) for kind in kinds)):
        show(sentence)
    if stopped:
        raise typer.Exit(STOPPED_EARLY)
    return None
