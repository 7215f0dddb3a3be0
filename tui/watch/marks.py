"""The signs and words for outcomes and votes. Each can be understood without its colour."""

import re
from collections.abc import Callable, Sequence

from textual.content import Content

from livingarena.engine.rules.facts import VoteCast
from livingarena.engine.rules.ledger import Ledger, Match, Round
from livingarena.engine.rules.listing import Turn, result_of
from livingarena.engine.rules.points import POINT, bonus_rounds
from livingarena.engine.rules.types import Outcome, Verdict
from livingarena.tui.widgets import safe

COLOURS: dict[Outcome, str] = {"hit": "$hit", "correct": "$correct", "self_harm": "$self-harm"}
SIGNS: dict[Outcome, str] = {"hit": "●", "correct": "○", "self_harm": "✗"}
WORDS: dict[Outcome, str] = {"hit": "HIT", "correct": "CORRECT", "self_harm": "VETOED"}
_WORDS_OUTSIDE_GAMES: dict[Outcome, str] = {"hit": "MISSED", "correct": "RIGHT", "self_harm": "VETOED"}
SIDES = ("$series-1", "$series-2")
"""The colours of a game's first player, who is always on the left, and of its second."""
REVIEWED = "✎"
VOTES: dict[Verdict | None, tuple[str, str]] = {
    "VALID": ("✓", "$success"),
    "INVALID": ("✗", "$self-harm"),
    "CORRECT": ("✓", "$correct"),
    "WRONG": ("✗", "$hit"),
    "DECLINED": ("–", "$warning"),
    None: ("?", "$warning"),
}
LEGEND = (
    "● hit: the answer was wrong, so the asker scores\n"
    "○ correct: the answerer scores\n"
    "✗ vetoed: the question was flawed, so the asker loses a point\n"
    "Valid and Grade have a ✓ or ✗ from each judge, on the question and on the answer.\n"
    "Outside games, ● is a miss and ○ a right answer, and – is a vote that the reply declined to answer.\n"
    "Round 3.1.7 is game 3, match 1, round 7.\n"
    f"{REVIEWED} reviewed   ↻ an attempt was set aside   ◇ a bonus round to come"
)


def verb_for(label: str, verb: str) -> str:
    """The verb as it follows a player's name: "fox asks", but "you ask"."""
    return verb if label == "you" else f"{verb}s"


def addressed(sentence: str) -> str:
    """A sentence that begins with a player's name, with its verb put right if that player is "you"."""
    return re.sub(r"\Ayou (?:(is)|(\w+)s)\b", lambda found: f"You {found[2] or 'are'}", sentence)


def scorer(scored: Round) -> str:
    """Returns the player whose points a round changed."""
    return scored.answerer if scored.outcome == "correct" else scored.asker


def side_colour(match: Match, asking: bool) -> str:
    """Returns the colour of a match's asker, or else of its answerer."""
    is_first_player = asking == (match.key.match == 1)
    return SIDES[0] if is_first_player else SIDES[1]


def sides(match: Match, label: Callable[[str], str], width: int) -> Content:
    """Returns the names of a match's asker and answerer, each in a column of `width`."""
    names = (safe.fit(safe.name(label(player), width), width) for player in (match.asker, match.answerer))
    return Content.styled(" › ", "$muted").join(names)


def points(tenths: int, signed: bool = False) -> str:
    """Formats tenths of a point as points."""
    return f"{tenths / POINT:{'+' if signed else ''}g}"


def sign(outcome: Outcome | None) -> Content:
    return Content.styled(SIGNS[outcome], COLOURS[outcome]) if outcome else Content.styled("·", "$muted")


def words(ledger: Ledger) -> dict[Outcome, str]:
    """Returns the word that is shown for each outcome of a round.

    A wrong answer is called a hit, for the asker, only in a game. Elsewhere it is "MISSED".
    """
    return _WORDS_OUTSIDE_GAMES if ledger.answerers else WORDS


def word(turn: Turn, ledger: Ledger) -> str:
    """Returns the word that is shown for the outcome of one answerer's turn at a question.

    Outside games, a missed question gets a word that says how it was missed, such as "DECLINED".
    """
    result = result_of(ledger, turn) if ledger.answerers and turn.outcome == "hit" else None
    return result.word.upper() if result else words(ledger)[turn.outcome]


def outcome(turn: Turn, ledger: Ledger) -> Content:
    """A turn's outcome as a sign and a word."""
    style = COLOURS[turn.outcome] + (" bold" if turn.outcome == "hit" else "")
    return Content.styled(f"{SIGNS[turn.outcome]} {word(turn, ledger)}", style)


def award(scored: Turn, label: Callable[[str], str], probe: bool, width: int = 200) -> Content:
    """Returns who got how many points, as in "+0.5 to owl". In a probe it only names the model."""
    if probe or not isinstance(scored, Round):
        lead, name = "from ", scored.asker if scored.outcome == "self_harm" else scored.answerer
    else:
        lead, name = (
            f"{points(scored.asker_tenths or scored.answerer_tenths, signed=True)} to ",
            scorer(scored),
        )
    return lead + safe.name(label(name), width - len(lead))


def panel(votes: Sequence[VoteCast], seats: int, voting: bool) -> Content:
    """Returns a sign for each judge's vote. A judge that has not voted gets a dot once `voting` has begun."""
    cast = {vote.seat: VOTES[vote.verdict] for vote in votes}
    empty = ("·" if voting or votes else " ", "$muted")
    return Content.assemble(*(cast.get(seat, empty) for seat in range(1, seats + 1)))


def strip(match: Match, playing: bool, width: int, marked: int = 0, bonuses: bool = True) -> Content:
    """Returns a sign for each round of a match, with round `marked` underlined.

    If the match is too long for `width`, only the part that is being played is shown.
    """
    bonus = bonus_rounds(match.length) if bonuses else ()
    signs = [(SIGNS[played.outcome], COLOURS[played.outcome]) for played in match.rounds]
    if playing and not match.finished:
        signs.append(("▸", "$primary bold"))
    signs += [
        ("◇", "$bonus") if n in bonus else ("·", "$muted") for n in range(len(signs) + 1, match.length + 1)
    ]
    if marked:
        signs[marked - 1] = signs[marked - 1][0], signs[marked - 1][1] + " underline"
    if match.length > width:
        start = max(0, min((marked or len(match.rounds)) + 2, match.length) - width)
        signs = signs[start : start + width]
    gap = Content(" " if 2 * match.length - 1 <= width else "")
    return gap.join(Content.styled(*mark) for mark in signs)
