"""Ledgers from short descriptions."""

from livingarena.engine.rules.facts import AnswerGraded, GamePlanned, QuestionLent, RoundScored
from livingarena.engine.rules.ledger import Ledger

OUTCOMES = {"h": "hit", "c": "correct", "v": "self_harm"}


def record(ledger, fact):
    fact.seq = ledger.seq + 1
    ledger.apply(fact)


def plan(ledger, first, second, origin="round_robin"):
    number = len(ledger.games) + 1
    record(ledger, GamePlanned(number, first, second, origin))
    return number


def play(ledger, game, one, two, questions=None):
    """Scores rounds of both matches, each a letter: hit, correct or vetoed.

    Games with the same number as `questions` ask the same ones.
    """
    for match, letters in ((1, one), (2, two)):
        for number, letter in enumerate(letters, len(ledger.match((game, match)).rounds) + 1):
            dimension = f"D{number % 6 + 1}"
            mark = None if questions is None else 1000 * questions + 100 * match + number
            scored = RoundScored(game, match, number, 1, OUTCOMES[letter], dimension, True, None, None, mark)
            record(ledger, scored)


def lend(ledger, key, answerer, result, no_answer=None):
    record(ledger, QuestionLent(*key, 1, answerer))
    record(ledger, AnswerGraded(*key, 1, answerer, result, no_answer))


def finish(ledger, game, score):
    """Plays a whole game, in which the winner has the only hit."""
    hit, none = "h".ljust(ledger.length, "c"), "c" * ledger.length
    play(ledger, game, hit if score == 1 else none, hit if score == 0 else none)


def ledger_of(games, players=(), length=2, origin="round_robin"):
    ledger = Ledger(length, players)
    for first, second, score in games:
        finish(ledger, plan(ledger, first, second, origin), score)
    return ledger
