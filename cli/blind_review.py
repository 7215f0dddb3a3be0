"""`review --blind`: grading random answers at the terminal, without their grades."""

import sys
from pathlib import Path

from livingarena.cli.output import show, show_json, tell
from livingarena.engine.analysis.wording import listed
from livingarena.engine.operations.blind_review import UNCHANGED, draw_answers, read_agreement, save_label
from livingarena.engine.text import counted

_REPLIES = {
    **dict.fromkeys(("y", "yes", "c", "correct", "r", "right"), "right"),
    **dict.fromkeys(("n", "no", "w", "wrong"), "wrong"),
    **dict.fromkeys(("s", "skip"), "skip"),
    **dict.fromkeys(("q", "quit"), "quit"),
}
_MOST_NAMED = 20


def review_blind(path: Path, count: int, as_json: bool) -> None:
    """Asks the person to grade up to `count` random answers, without showing the judges' grades.

    It then shows how well the judges agree with all the grades that the person has given so far.
    """
    answers = draw_answers(path, count)
    # With --json, standard output holds nothing but the result.
    say = tell if as_json else show
    if len(answers) < count:
        tell(f"The session has only {counted(len(answers), 'answer')} with no label or review.")
    for number, answer in enumerate(answers, 1):
        say(f"── Answer {number} of {len(answers)} ──")
        for heading, text in (
            ("Question", answer.question),
            ("Gold", answer.gold),
            ("Answer", answer.response),
        ):
            say(f"\n{heading}: {text}")
        if (reply := _ask()) == "quit":
            break
        if reply != "skip":
            save_label(path, answer, reply == "right")
        say("")
    found = read_agreement(path)
    if as_json:
        return show_json(found.to_json())
    show("\n".join(found.sentences))
    if found.disagreements:
        names = listed(found.disagreements, _MOST_NAMED)
        show(
            f"You differ on {names}. Add one of these ids to `livingarena review SESSION` to read the votes."
        )
    return show(UNCHANGED) if found.labelled else None


def _ask() -> str:
    """Asks whether an answer is right, and returns "right", "wrong", "skip" or "quit".

    The end of the input or Ctrl-C counts as "quit", which keeps the grades given so far.
    """
    while True:
        tell("\nIs the answer right? Type y (yes), n (no), s (skip) or q (quit), and press Enter.")
        try:
            line = sys.stdin.readline()
        except KeyboardInterrupt:
            return "quit"
        if reply := _REPLIES.get(line.strip().lower()) if line else "quit":
            return reply
