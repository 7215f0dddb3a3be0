"""Works out the arena with which a saved session goes on, and refuses settings that it cannot follow."""

import json

from livingarena.engine.config.arena import Arena
from livingarena.engine.config.files import KEPT
from livingarena.engine.costs.seating import seated
from livingarena.engine.errors import Action, ArenaError
from livingarena.engine.rules.facts import ModelRetired, RunStarted
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.updating import changed_prompts
from livingarena.engine.sessions.versions import setting_changes, settings_of, shown, was

_FIXED = ("rounds", "seed", "pairing")
_MAY_GROW = ("games", "self_play")
_SEATS = ("players", "askers", "answerers")


def continued(session: Session, wanted: Arena) -> Arena:
    """Merges the user's arena with the models and settings that the session must keep.

    Raises `ArenaError` if the two differ in a way that would change games that have been played.
    """
    saved = session.arena
    if changes := differences(session, wanted):
        raise ArenaError(
            f"The config differs from that of {session.path}: {'; '.join(changes)}.",
            "That could change games that have been played. Undo it, go on as saved, or start a new session. "
            "To take a model out, retire it. To play a changed model, give it a name of its own.",
            Action("resume", (str(session.path),)),
        )
    seats = {seat: tuple(dict.fromkeys((*getattr(saved, seat), *getattr(wanted, seat)))) for seat in _SEATS}
    # A budget that `resume --budget` set stays in force if the arena file never had one.
    first = session.facts(RunStarted, "seq = (SELECT min(seq) FROM runs_started)")[0]
    kept = wanted.budget is None and "budget" not in json.loads(first.arena)
    named = {name: wanted.spec(name) for name in wanted.names if name in saved.models}
    subject = saved.subject
    if subject and wanted.subject and wanted.subject.kinds:
        # Kinds bear only on the questions to come.
        subject = subject.model_copy(update={"kinds": wanted.subject.kinds})
    arena = wanted.changed(
        budget=saved.budget if kept else wanted.budget,
        **seats,
        subject=subject,
        judges=saved.judges,
        retired=saved.retired,
        questions=wanted.questions or saved.questions,
        prompts=dict.fromkeys(wanted.prompts, KEPT),
        models=saved.models | named | wanted.models,
    )
    if sorted(judges := _wanted_judges(session, wanted)) == sorted(saved.judges):
        return arena
    # The tables of the judges that leave stay, for the calls and the votes that they leave behind.
    leaving = {name: arena.spec(name) for name in saved.judges if name not in (*judges, *arena.in_matches)}
    return seated(arena.changed(judges=judges, models=arena.models | leaving))


def _wanted_judges(session: Session, wanted: Arena) -> list[str]:
    saved = session.arena
    judges = list(wanted.judges if saved.judged and wanted.judges else saved.judges)
    if sorted(judges) != sorted(saved.judges):
        # The file may still list a judge that has been replaced.
        for retirement in session.facts(ModelRetired, "judged"):
            judges = [retirement.replacement if name == retirement.model else name for name in judges]
    return judges


def differences(session: Session, wanted: Arena) -> list[str]:
    """Describes each change of settings that the session cannot follow."""
    saved = session.arena
    changes = [
        was(key, old, new) for key in _FIXED if (old := getattr(saved, key)) != (new := getattr(wanted, key))
    ]
    changes += [
        was(key, old, new)
        for key in _MAY_GROW
        if (old := getattr(saved, key)) > (new := getattr(wanted, key))
    ]
    for seat in _SEATS:
        if gone := [
            name for name in getattr(saved, seat) if name not in (*getattr(wanted, seat), *saved.retired)
        ]:
            changes.append(f"{seat} must also list {shown(gone)}")
    changes += _subject_differences(saved, wanted)
    return changes if saved.is_probe else changes + _tournament_differences(session, wanted)


def _subject_differences(saved: Arena, wanted: Arena) -> list[str]:
    old, new = saved.subject, wanted.subject
    if not (old and new):
        return [] if old == new else [f"it has {'a' if new else 'no'} [subject]"]
    if old.built_in != new.built_in:
        return ["it has another subject"]
    changes = [] if old.dimensions == new.dimensions else ["the subject has other dimensions"]
    if old.about != new.about:
        changes.append("the subject's about is another text")
    if bool(old.documents) != bool(new.documents):
        changes.append(f"the subject {'now has' if new.documents else 'no longer has'} documents")
    return changes


def _tournament_differences(session: Session, wanted: Arena) -> list[str]:
    """Describes the changes to a tournament's players and prompts.

    None is allowed, since a rating combines all of a player's games.
    """
    saved, changes = session.arena, []
    # A player that has never replied may be fixed, as after a wrong name.
    for name, used in session.token_caps().items():
        if name in saved.players and (name in wanted.names or name in wanted.models):
            before, after = saved.spec(name), wanted.spec(name)
            changes += [
                f"{name}'s {change}" for change in setting_changes(settings_of(before), settings_of(after))
            ]
            if (old := min(before.token_cap, used)) > after.token_cap:
                changes.append(was(f"{name}'s max_tokens, which may only be raised,", old, after.token_cap))
    prompts = changed_prompts(session.prompts(), saved, wanted)
    return changes + [f"the {name} prompt is another text" for name in prompts if name != "judge_answer"]
