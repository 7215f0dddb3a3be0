"""Helpers that make sessions for tests, and run the command line on them."""

import contextlib
import io
import sys
from unittest import mock

from livingarena.cli.main import main
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.opening import started
from livingarena.engine.play.run import Run
from livingarena.engine.prompts import load_prompts
from livingarena.engine.rules.facts import (
    AnswerGiven,
    AnswerGraded,
    GamePlanned,
    QuestionAsked,
    RoundScored,
    VoteCast,
)
from livingarena.engine.rules.repeats import fingerprint
from livingarena.engine.rules.types import NO_ANSWER_CAUSES
from livingarena.engine.sessions.writer import Writer
from livingarena.engine.subjects.paper import PAPER


def played(path, arena):
    run = Run(path, tournament, arena).start()
    run.result()
    assert not run.stopped
    return path


def written(path, arena, rounds, gold=None):
    """A game for each two of `rounds`, in one-round matches. Each (text, outcome) has its text everywhere.

    An outcome may also be the cause of a hit with no answer.
    """
    first, second = arena.players
    facts = []
    for number, (text, outcome) in enumerate(rounds):
        at, answerer = (number // 2 + 1, number % 2 + 1, 1, 1), (second, first)[number % 2]
        if number % 2 == 0:
            facts.append(GamePlanned(at[0], first, second, "round_robin"))
        facts.append(QuestionAsked(*at, text, text, text, gold or text, text))
        steps = [("validate", "", "INVALID" if outcome == "self_harm" else "VALID")]
        cause = outcome if outcome in NO_ANSWER_CAUSES else None
        if cause:
            facts.append(AnswerGiven(*at, answerer, False, "", cause))
        elif outcome != "self_harm":
            facts.append(AnswerGiven(*at, answerer, False, text))
            steps.append(("grade", answerer, "WRONG" if outcome == "hit" else "CORRECT"))
        facts += [VoteCast(*at, step, who, 1, arena.judges[0], said, "D1", text) for step, who, said in steps]
        if outcome != "self_harm":
            grade = "no_answer" if cause else {"hit": "wrong", "correct": "correct"}[outcome]
            facts.append(AnswerGraded(*at, answerer, grade, cause))
        facts.append(
            RoundScored(
                *at, "hit" if cause else outcome, "D1", True, None, cause, fingerprint(text, gold or text)
            )
        )
    with Writer(path) as writer:
        writer.create(PAPER, load_prompts({}), started(arena.changed(rounds=1)))
        writer.write(*facts)
    return path


def command(*arguments):
    """Runs the command line, and returns the exit code, standard output and standard error."""
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.multiple(sys, argv=["livingarena", *map(str, arguments)], stdin=io.StringIO()),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            return stop.code, out.getvalue(), err.getvalue()
