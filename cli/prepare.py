"""The commands that prepare a run: preset, estimate and doctor."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal, get_args

import typer

from livingarena.cli.options import ArenaFile, AsJson, no_session
from livingarena.cli.output import BAD_INPUT, results, show, show_json, show_table, tell
from livingarena.engine.errors import ArenaError
from livingarena.engine.text import counted

Preset = Literal["current", "paper", "keyless", "demo", "code", "documents"]


def preset(name: Annotated[Preset, typer.Argument(case_sensitive=False)] = "current") -> None:
    """Print a ready-made arena file: current, paper, keyless, demo, code or documents."""
    from livingarena.engine.config import presets
    from livingarena.engine.config.files import arena_toml
    from livingarena.engine.providers.sim.fields import demo_arena

    if name == "documents":
        with results() as out:
            out.write(presets.documents_preset())
        return
    makers = (
        presets.default_arena,
        presets.paper_arena,
        presets.keyless_arena,
        demo_arena,
        presets.code_arena,
    )
    if (arena := dict(zip(get_args(Preset), makers, strict=False))[name]()) is None:
        raise ArenaError(
            "No vendor's key is set, so there are no current models to choose.",
            "Set one such as OPENAI_API_KEY, or try `livingarena preset keyless`.",
        )
    notes = (f"# {model}: {presets.NOTES[model]}\n" for model in arena.names if model in presets.NOTES)
    with results() as out:
        out.write("".join(notes) + arena_toml(arena))


def estimate(arena: ArenaFile, as_json: AsJson = False) -> None:
    """Estimate the calls, dollars and time that an arena will take."""
    from livingarena.engine.config.files import load_arena
    from livingarena.engine.costs import estimate as estimating

    loaded = load_arena(arena)
    found = estimating.estimate(loaded)
    if as_json:
        return show_json(asdict(found))
    show_table(
        ("Model", "Calls", "Cost"),
        (
            (loaded.label(row.name), f"{row.calls:,}", estimating.dollar_range(row.usd_low, row.usd_high))
            for row in found.models
        ),
    )
    return show("\n".join(("", f"{found}.", *filter(None, [found.documents]), *found.notes)))


def doctor(
    arena: Annotated[
        Path | None,
        typer.Argument(metavar="[ARENA.toml]", callback=no_session, help="Default: one model per API key."),
    ] = None,
) -> None:
    """Make one tiny call to each model, and say what is wrong."""
    import asyncio

    from livingarena.engine.calls.doctor import Diagnosis, examine
    from livingarena.engine.config.arena import named_spec
    from livingarena.engine.config.files import load_arena
    from livingarena.engine.config.presets import CURRENT, NOTES, vendors_with_keys
    from livingarena.engine.config.providers import PROVIDERS
    from livingarena.engine.config.subject import read_subject
    from livingarena.engine.costs.seating import seated
    from livingarena.engine.operations.questions import questions_preview
    from livingarena.engine.sandbox.runner import sandbox_version
    from livingarena.engine.sessions.importing import own_questions

    if arena:
        loaded = seated(load_arena(arena))
        specs = {name: loaded.spec(name) for name in loaded.names}
        if documents := read_subject(loaded.subject)[0].size_note:
            show(f"ok     {documents}")
        if not loaded.judged:
            version = asyncio.run(sandbox_version(lambda what, *_: tell(what)))
            show(f"ok     The sandbox runs CPython {version}.")
        if loaded.questions:
            show(f"ok     {counted(len(own_questions(loaded)), 'question')} of your own.")
            for line in questions_preview(loaded).splitlines():
                show(f"       {line}".rstrip())
    else:
        keyed = vendors_with_keys()
        for vendor in CURRENT:
            show(f"{vendor}: {PROVIDERS[vendor].key_envs[0]} is {'set' if vendor in keyed else 'not set'}")
        if not keyed:
            show("With no key, local models and the demo can still play: start `livingarena-tui`.")
        specs = {name: named_spec(name) for name in (CURRENT[vendor][-1] for vendor in keyed)}

    async def examine_all() -> list[Diagnosis]:
        return await asyncio.gather(*(examine(name, spec) for name, spec in specs.items()))

    found = asyncio.run(examine_all())
    for check in found:
        name = f"{check.model} (simulated)" if specs[check.model].simulated else check.model
        replied = "" if check.seconds is None else f" replied in {check.seconds:.1f} s."
        show(f"FAULT  {check.problem}" if check.problem else f"{'ok' if replied else '-':5}  {name}{replied}")
        for note in filter(None, (*check.notes, NOTES.get(check.model))):
            show(f"       {note}")
    if any(check.problem for check in found):
        raise typer.Exit(BAD_INPUT)
