"""Which rounds a replay offers as its highlights."""

from livingarena.engine.analysis.highlights import highlights
from livingarena.engine.rules.ledger import Ledger
from tests.analysis.ledgers import ledger_of, review
from tests.ratings.ledgers import lend, plan, play

RANKS = {"a": 1, "b": 2, "c": 3}


def games(*played):
    ledger = Ledger(4)
    for first, second, one, two in played:
        play(ledger, plan(ledger, first, second), one, two)
    return ledger


def found(ledger):
    return {highlight.title: highlight for highlight in highlights(ledger, RANKS)}


def test_the_upset_spans_the_most_places_and_plays_the_winners_hits():
    upset = found(games(("b", "a", "hhhh", "cccc"), ("a", "c", "hccc", "chch")))["The upset"]
    assert upset.text == "c, ranked 3, beat a, ranked 1, by 5 : 3."
    assert upset.rounds == ((2, 2, 2), (2, 2, 4))


def test_the_deciding_hit_is_the_last_of_a_game_that_it_swung():
    story = found(games(("a", "b", "hhhc", "cccc"), ("b", "c", "hchc", "hccc")))
    assert list(story) == ["The deciding hit"] and story["The deciding hit"].rounds == ((2, 1, 3),)


def test_a_game_that_was_not_close_shows_its_winning_hits():
    story = found(games(("a", "b", "hchc", "cccc")))
    assert list(story) == ["The winning hits"] and story["The winning hits"].rounds == ((1, 1, 1), (1, 1, 3))


def test_draws_self_play_and_unfinished_games_decide_nothing():
    assert not found(games(("c", "a", "hccc", "hccc"), ("a", "a", "hccc", "cccc"), ("c", "a", "hccc", "cc")))


def test_the_hardest_question_counts_each_model_that_missed_it():
    ledger = games(("a", "b", "hhcc", "hhcc"))
    assert not found(ledger)
    lend(ledger, (1, 1, 1), "c", "correct")
    lend(ledger, (1, 1, 2), "c", "wrong")
    lend(ledger, (1, 1, 2), "d", "correct")
    hardest = found(ledger)["The hardest question"]
    assert hardest.rounds == ((1, 1, 2),)
    assert hardest.text == "Of the 3 models that got this question, 2 missed it."


def test_a_run_stays_in_one_dimension_and_follows_reviews():
    ledger = ledger_of(("a", "b", "h1 h2 h3 h4 c4 h4"), ("b", "c", "c1 h2 h2 h2"), ("a", "a", "h1 h1 h1 h1"))
    assert found(ledger)["The weak spot"].rounds == ((2, 1, 2), (2, 1, 3), (2, 1, 4))
    review(ledger, (2, 1, 3), "correct")
    assert "The weak spot" not in found(ledger)
