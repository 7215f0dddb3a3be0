"""The results of a hunt for a model's weaknesses, worked out from the session with no call."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from livingarena.engine.analysis.hunts import Hunt, SuspectState
from livingarena.engine.analysis.records import plain
from livingarena.engine.analysis.suspects import misses
from livingarena.engine.analysis.weaknesses import NamedWeakness
from livingarena.engine.analysis.wording import listed
from livingarena.engine.rules.features import Feature
from livingarena.engine.sessions.hunts import Observer, current_hunt
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.weaknesses import confirmed_in, suspects_in
from livingarena.engine.text import counted

_STATES: dict[SuspectState, str] = {
    "confirmed": "confirmed",
    "open": "still open",
    "explained": "explained by a confirmed weakness",
    "untestable": "with too few valid questions to test",
    "dropped": "dropped",
}


@dataclass(frozen=True, slots=True)
class TestedSuspect:
    """How one suspected weakness has fared on the questions that the hunt wrote."""

    name: str
    state: SuspectState
    model_labelled: bool
    missed: int
    asked: int
    controls_missed: int
    controls: int
    evidence: float
    """How far the evidence has come towards confirming the suspect, from 0 to 1."""


@dataclass(frozen=True, slots=True)
class HuntResult:
    """What a hunt for one model's weaknesses has found so far.

    Every string is plain text, and some of it was written by a model.
    """

    model: str
    weaknesses: tuple[NamedWeakness, ...] = ()
    """The weaknesses that the hunt has confirmed."""
    suspects: tuple[NamedWeakness, ...] = ()
    """The possible weaknesses that the results point to, and that are neither confirmed nor ruled out."""
    tested: tuple[TestedSuspect, ...] = ()
    """Every suspected weakness that a model described or that was given questions, confirmed ones first."""
    asked: int = 0
    """How many questions were written, valid or not."""
    counted: int = 0
    """How many of the hunt's questions count: the valid ones that repeat no earlier question."""
    sentence: str = "The hunt has not asked a question yet."

    def to_json(self) -> dict[str, Any]:
        return dict(plain(self))


def hunt_result(session: Session, model: str) -> HuntResult:
    """The result so far of the hunt on a model's present version."""
    ledger = session.ledger(with_comparisons=True)
    if (begun := current_hunt(session, ledger, model)) is None:
        return HuntResult(model)
    observer = Observer(session, ledger)
    hunt = observer.hunt(begun)

    def tested(suspect: Feature, state: SuspectState) -> TestedSuspect:
        test, described = hunt.test(suspect), suspect.family == "pattern"
        inside, controls = misses(test.inside), misses(test.controls)
        name = suspect.name(ledger.subject)
        return TestedSuspect(name, state, described, *inside, *controls, hunt.progress(suspect))

    rows = [tested(suspect, state) for suspect, state in hunt.states.items()]
    rows.sort(key=lambda row: (list(_STATES).index(row.state), -row.evidence, -row.missed))
    asked = len(hunt.games) - len(hunt.unfinished)
    return HuntResult(
        model,
        weaknesses=tuple(confirmed_in(observer, hunt)),
        suspects=tuple(suspects_in(observer, hunt)),
        tested=tuple(rows),
        asked=asked,
        counted=len(hunt.fresh),
        sentence=_sentence(session.arena.label(model), hunt, asked),
    )


def _sentence(name: str, hunt: Hunt, asked: int) -> str:
    if not hunt.waves:
        return f"The hunt has asked {name} {counted(asked, 'question')}, and no wave of them is finished."
    found = len(hunt.confirmed)
    weaknesses = {0: "no weakness", 1: "1 weakness"}.get(found, f"{found} weaknesses")
    states = Counter(hunt.states.values())
    tally = listed([f"{states[state]:,} {words}" for state, words in _STATES.items() if states[state]], 5)
    controls = misses(seen for seen in hunt.fresh if seen.aim and seen.aim.role == "control")
    advice = ""
    if not found and 2 * len(hunt.fresh) < asked:
        advice = " The askers ran short of new questions. More documents or another asker would test more."
    return (
        f"The hunt confirmed {weaknesses} of {name} in {counted(asked, 'question')}, of which "
        f"{len(hunt.fresh):,} were valid and fresh. {name} missed {controls.missed:,} of the "
        f"{controls.asked:,} that were aimed at nothing. Suspects: {tally}.{advice}"
    )
