from collections import defaultdict

import pytest

from harness.measures import played, rows
from harness.virtual import World, field
from livingarena.engine.sessions.reader import Session
from tests.faults.test_resume import PACES
from tests.faults.worlds import trouble


@pytest.fixture(scope="module", params=["smooth", "troubled"])
def games(request, tmp_path_factory):
    folder, games = tmp_path_factory.mktemp("paces"), {}
    for pace in PACES:
        world = World(meddle=trouble(pace) if request.param == "troubled" else None)
        world.play(folder / pace, field(3, games=1, pace=pace))
        games[pace] = folder / pace, world.now
    return games


def panels(path):
    """Returns each panel's verdicts in seat order, keyed by round, step, and whether all
    judges were to vote.
    """
    with Session(path) as session:
        full = {(*scored.key, scored.attempt): scored.full_panel for scored in session.ledger().rounds}
        votes = defaultdict(list)
        for vote in sorted(session.votes(), key=lambda vote: vote.seat):
            at = (vote.game, vote.match, vote.round, vote.attempt)
            if at in full:
                votes[at, vote.step, full[at]].append(vote.verdict)
    return votes


def test_every_pace_gives_the_same_scores_for_the_same_replies(games):
    standard, fast, thrifty = (played(games[pace][0]) for pace in PACES)
    assert standard == fast == thrifty
    assert len(standard[0]) == 60 and {row[2] for row in standard[0]} == {"hit", "correct", "self_harm"}


def test_the_fast_pace_saves_time_and_the_thrifty_pace_saves_calls(games):
    calls = {
        pace: rows(path, "SELECT sum(ending = 'complete') FROM calls") for pace, (path, _) in games.items()
    }
    assert games["fast"][1] < games["standard"][1] and calls["thrifty"] < calls["standard"]


def test_the_fast_pace_keeps_every_vote_and_saves_no_answer_to_a_vetoed_question(games):
    assert panels(games["fast"][0]) == panels(games["standard"][0])
    vetoed = "JOIN rounds USING (game, match, round, attempt) WHERE outcome = 'self_harm'"
    assert rows(games["fast"][0], f"SELECT 1 FROM calls {vetoed} AND purpose = 'answer'")
    assert not rows(games["fast"][0], f"SELECT 1 FROM answers {vetoed}")


def test_the_thrifty_pace_stops_calling_judges_once_a_step_is_settled_except_in_audited_rounds(games):
    whole, thrifty = panels(games["standard"][0]), panels(games["thrifty"][0])
    for (at, step, full), verdicts in thrifty.items():
        everyone = whole[at, step, True]
        if step == "validate":
            needed = everyone.index("INVALID") + 1 if "INVALID" in everyone else 3
        else:
            needed = 2 if everyone[0] and everyone[0] == everyone[1] else 3
        assert verdicts == everyone[: 3 if full else needed]
    assert 0 < sum(1 for _, _, full in thrifty if full) < len(thrifty) / 4
