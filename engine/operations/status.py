"""Says whether a session is finished, and if not, why. It imports nothing slow, so listing is quick."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.spend import Tally
from livingarena.engine.rules.types import Stop
from livingarena.engine.sessions.library import saved_paths
from livingarena.engine.sessions.reader import Session, in_matches
from livingarena.engine.text import counted


@dataclass(frozen=True, slots=True)
class Summary:
    """One session's line in a list of sessions."""

    path: Path
    changed: float
    state: Literal["running", "finished", "unfinished", "unreadable"]
    players: tuple[str, ...] = ()
    simulated: bool = False
    games: int = 0
    finished_games: int = 0
    spent: Tally | None = None
    """The session's spend. Only the counts of calls and the dollars are filled in."""
    problem: str = ""
    """Why the session stopped early or cannot be read, or an empty string."""
    is_probe: bool = False
    """Whether the session is a probe, which tests answerers, and not a tournament."""

    @property
    def name(self) -> str:
        return self.path.stem


def why_unfinished(games: int, finished: int, pairing: str, probe: bool, stop: Stop | None) -> Stop | None:
    """Returns why a session is unfinished, or None if it is finished. `stop` is how its last play ended."""
    # With all of its planned games played, adaptive pairing may plan more, and a probe may lack answers.
    if games == finished and (games or probe) and not (stop and (probe or pairing == "adaptive")):
        return None
    return stop or Stop(
        "fault", f"{counted(games - finished, 'match' if probe else 'game')} left unfinished."
    )


def summarise(path: Path) -> Summary:
    changed = path.stat().st_mtime
    try:
        with Session(path) as session:
            settings, (games, finished), live = session.settings(), session.game_counts(), session.live
            pairing, probe = settings["pairing"], bool(settings.get("answerers"))
            stop = None if live else why_unfinished(games, finished, pairing, probe, session.last_stop())
            return Summary(
                path,
                changed,
                "running" if live else "unfinished" if stop else "finished",
                players=tuple(in_matches(settings)),
                simulated=bool(session.last_run(playing=True)[0].simulated),
                games=games,
                finished_games=finished,
                spent=session.cost(),
                problem=stop.reason if stop else "",
                is_probe=probe,
            )
    except ArenaError as error:
        return Summary(path, changed, "unreadable", problem=str(error))


def unfinished_note(session: Session, ledger: Ledger) -> str:
    """Returns a warning for readers of the standings if the session has work left, and otherwise ""."""
    kind = session.arena.kind
    if left := ledger.unfinished_games():
        reasons = dict.fromkeys(match.unfinished for match in ledger.matches() if match.unfinished)
        return " ".join((f"{counted(left, kind.game)} {kind.if_unfinished}.", *list(reasons)[:3]))
    if ledger.answerers and (why := summarise(session.path).problem):
        return f"Unfinished: only the questions that all answerers have answered count. {why}"
    return ""


def list_sessions() -> list[Summary]:
    return [summarise(path) for path in saved_paths()]
