"""The notes on missing answers and on repeated questions, which the standings and the findings share."""

from collections.abc import Callable, Mapping

from livingarena.engine.ratings.records import PlayerRecord
from livingarena.engine.rules.repeats import Repeats
from livingarena.engine.rules.types import NO_ANSWER_CAUSES
from livingarena.engine.text import counted

_FEW_REPEATS = 0.05
"""Up to this share of the rounds, repeats change too little to need a note."""


def repeats_note(repeats: Repeats) -> str | None:
    """Returns a note on repeated questions and copied games, or None if there are too few to matter."""
    if not repeats.copies and len(repeats.rounds) <= _FEW_REPEATS * repeats.scored:
        return None
    note = (
        f"Repeats: in {len(repeats.rounds):,} of {counted(repeats.scored, 'round')} "
        f"({len(repeats.rounds) / repeats.scored:.1%}) the same question had already been put to that "
        "answerer. They are scored, but count once in strength and in intervals."
    )
    if copies := len(repeats.copies):
        are = "is a copy" if copies == 1 else "are copies"
        note += f" {counted(copies, 'game')} {are} of an earlier game, and no fresh evidence for Elo."
    return f"{note} Look for a gateway that caches replies, or an asker at temperature 0."


def no_answer_notes(records: Mapping[str, PlayerRecord], label: Callable[[str], str]) -> dict[str, str]:
    """Returns a note for each player that gave no answer at least once."""
    notes = {}
    for name, record in records.items():
        parts = []
        if times := record.no_answers.total():
            causes = ", ".join(
                f"{record.no_answers[cause]:,} {words}"
                for cause, words in NO_ANSWER_CAUSES.items()
                if record.no_answers[cause]
            )
            faced = counted(record.faced, "valid question")
            parts.append(f"{times:,} of {faced} ({times / record.faced:.1%}: {causes})")
        if record.borrowed_no_answers:
            parts.append(counted(record.borrowed_no_answers, "borrowed question"))
        if parts:
            notes[name] = f"{label(name)} gave no answer to {', or to '.join(parts)}. No answer is a miss."
    return notes
