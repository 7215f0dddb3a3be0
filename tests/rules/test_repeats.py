from livingarena.engine.rules.facts import AnswerGraded, RoundReviewed
from livingarena.engine.rules.ledger import Ledger
from livingarena.engine.rules.repeats import find_repeats, first_borrowed
from tests.ratings.ledgers import plan, play, record


def test_the_original_of_a_repeat_is_the_earliest_in_the_schedule_whichever_was_played_first():
    ledger = Ledger(1)
    games = [plan(ledger, "a", "b") for _ in range(3)]
    for game in reversed(games):
        play(ledger, game, "h", "c", questions=1)
    found = find_repeats(ledger.rival_games())
    assert found.rounds == {(game, match, 1): (1, match, 1) for game in (2, 3) for match in (1, 2)}
    assert found.copies == {2: 1, 3: 1}


def test_a_repeat_needs_the_same_answerer_whoever_asks():
    ledger = Ledger(1)
    for pair in ("ab", "ac", "db"):
        play(ledger, plan(ledger, *pair), "h", "", questions=1)
    found = find_repeats(ledger.rival_games())
    assert (found.rounds, found.copies) == ({(3, 1, 1): (1, 1, 1)}, {})


def test_a_vetoed_question_is_new_when_it_first_passes_and_a_review_changes_no_repeat():
    ledger = Ledger(1)
    for letter in "vvchv":
        play(ledger, plan(ledger, "a", "b"), letter, "", questions=1)
    record(ledger, RoundReviewed(3, 1, 1, 1, 0.0, "strike", ""))
    firsts = {key.game: first.game for key, first in find_repeats(ledger.rival_games()).rounds.items()}
    assert firsts == {2: 1, 4: 3, 5: 3}


def test_a_game_with_a_few_repeats_is_no_copy():
    ledger = Ledger(4)
    play(ledger, plan(ledger, "a", "b"), "hccc", "cccc", questions=1)
    game = plan(ledger, "a", "b")
    play(ledger, game, "hcc", "", questions=1)
    play(ledger, game, "c", "cccc", questions=2)
    found = find_repeats(ledger.rival_games())
    assert (len(found.rounds), found.scored, found.copies) == (3, 16, {})


def test_a_borrowed_answer_counts_once_and_after_any_answer_in_a_game():
    ledger = Ledger(1)
    for pair in ("ab", "ab", "ac"):
        play(ledger, plan(ledger, *pair), "h", "", questions=1)
    late, early, faced = (
        AnswerGraded(game, 1, 1, 1, name, "wrong", "rating") for game, name in ((2, "d"), (1, "d"), (1, "c"))
    )
    assert list(first_borrowed(ledger.rival_games(), [late, early, faced])) == [early]
