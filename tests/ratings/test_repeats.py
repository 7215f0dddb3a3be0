"""Games that copy one another are scored, but are no fresh evidence."""

import itertools
import random

import pytest

from livingarena.engine.analysis.behaviour import SIDES
from livingarena.engine.analysis.insights import insights
from livingarena.engine.ratings.evidence import evidence
from livingarena.engine.ratings.standings import standings
from livingarena.engine.rules.ledger import Ledger
from tests.analysis.ledgers import panel
from tests.ratings.ledgers import lend, plan, play


def round_robin(times, players="abcdef", copied=True):
    """Each pair's game has the same outcomes every time, and if `copied` the same questions too."""
    ledger = Ledger(10)
    for _ in range(times):
        draw = random.Random(0)
        for number, pair in enumerate(itertools.combinations(players, 2)):
            game = plan(ledger, *pair)
            one, two = ("".join(draw.choices("hcv", (1 + players.index(n), 6, 1), k=10)) for n in pair)
            play(ledger, game, one, two, questions=number if copied else game)
    return ledger


def test_copies_leave_strength_as_it_was():
    once, often = standings(round_robin(1)), standings(round_robin(8))
    for row in once.players:
        again = often[row.name]
        assert (again.strength, again.strength_low) == pytest.approx((row.strength, row.strength_low))
        assert (again.games, again.faced) == (8 * row.games, 8 * row.faced)


def test_copies_keep_elo_but_widen_its_intervals():
    copied, fresh = standings(round_robin(8)), standings(round_robin(8, copied=False))
    for row in copied.players:
        other = fresh[row.name]
        assert row.elo == other.elo
        assert row.elo_high - row.elo_low > 1.5 * (other.elo_high - other.elo_low)


def test_copies_do_not_end_a_players_being_provisional():
    assert {row.status for row in standings(round_robin(8, "abc")).players} == {"provisional"}
    assert {row.status for row in standings(round_robin(8, "abc", copied=False)).players} == {"rated"}


def test_standings_and_findings_warn_of_repeats_first():
    ledger = round_robin(8, "abc")
    table, found = standings(ledger), insights(ledger)
    assert (table.repeated_rounds, table.copied_games, found.repeated_rounds) == (420, 21, 420)
    assert table.notes[0] == found.findings[0].text
    assert "420 of 480 rounds (87.5%)" in table.notes[0] and "21 games are copies" in table.notes[0]


def test_a_trace_of_repeats_gets_no_note():
    ledger = round_robin(1)
    game = plan(ledger, "a", "b")
    play(ledger, game, "cc", "", questions=0)
    table = standings(ledger)
    assert (table.repeated_rounds, table.notes) == (2, ())


def test_a_rate_counts_every_round_and_its_interval_each_question_once():
    once, often, fresh = (
        insights(ledger).players["a"]
        for ledger in (round_robin(1), round_robin(8), round_robin(8, copied=False))
    )
    for name in ("accuracy", "hit_rate", "self_harm_rate"):
        one, copied, new = (getattr(rates, name) for rates in (once, often, fresh))
        assert (copied.value, copied.n) == (one.value, 8 * one.n)
        assert (copied.low, copied.high) == pytest.approx((one.low, one.high), abs=0.07)
        assert copied.high - copied.low > 2 * (new.high - new.low)


def test_copies_make_no_finding_out_of_chance_and_add_no_case_to_any_test():
    def analysed(ledger):
        return insights(
            ledger, [vote for each in ledger.rounds for vote in panel(each.key, "validate", "yyy")]
        )

    once, often = analysed(round_robin(1, "abc")), analysed(round_robin(30, "abc"))
    assert analysed(round_robin(30, "abc", copied=False)).findings
    assert (once.findings, len(often.findings)) == ((), 1)
    assert often.judges.validation_unanimous.n == once.judges.validation_unanimous.n == 60
    for key in SIDES:
        assert getattr(often, key).gap.n == getattr(once, key).gap.n > 0


def test_a_question_whose_first_game_is_unfinished_still_counts_in_strength():
    ledger = Ledger(1)
    play(ledger, plan(ledger, "a", "b"), "h", "", questions=1)
    play(ledger, plan(ledger, "a", "b"), "h", "c", questions=1)
    assert evidence(ledger, "ab").asked[0].keys == [(2, 1, 1)]


def test_an_answer_borrowed_from_a_repeat_joins_the_first_question():
    ledger = Ledger(1)
    for _ in range(3):
        play(ledger, plan(ledger, "a", "b"), "h", "c", questions=1)
    for game in (2, 3):
        lend(ledger, (game, 1, 1), "c", "correct")
    asked = evidence(ledger, "abc").asked[0]
    assert (asked.rounds, asked.question.tolist(), asked.missed.tolist()) == (1, [0, 0], [1, 0])
