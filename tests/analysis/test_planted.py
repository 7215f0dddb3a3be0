"""Effects planted in simulated players, played through the engine."""

import pytest

from livingarena.engine.analysis.behaviour import SIDES
from livingarena.engine.operations.jobs import plan_labels
from livingarena.engine.providers.sim.fields import sim_arena
from livingarena.engine.sessions.analyses import session_insights
from livingarena.engine.sessions.reader import Session
from livingarena.engine.subjects.paper import PAPER
from tests.report.sessions import played

PLAIN = {
    "skill": 1.5,
    "asking": 0,
    "self_harm": 0.15,
    "weak_spots": {},
    "habits": dict.fromkeys(PAPER.names, 1),
    "adaptation": 0,
    "targeting": 0,
}


def insights_of(folder, players, judges, **settings):
    path = played(folder / "s.db", sim_arena(players, judges, **settings))
    assert plan_labels(path, "sim:reader").run().start().result() == 0
    with Session(path) as session:
        return session_insights(session)


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    players = {
        "cunning": {
            **PLAIN,
            "adaptation": 0.6,
            "targeting": 0.7,
            "pressing": 4,
            "skill": 4,
            "self_harm": 0.02,
        },
        "sloppy": {**PLAIN, "self_harm": 0.4, "harm_modes": {"ambiguity": 1}, "weak_spots": {"D3": 4}},
        "vain": {**PLAIN, "self_bias": 0.7, "habits": {**PLAIN["habits"], "D5": 5}},
    }
    return insights_of(tmp_path_factory.mktemp("planted"), players, {"x": {}, "y": {}, "vain": {}}, games=36)


def test_nothing_is_found_where_nothing_was_planted(tmp_path):
    found = insights_of(tmp_path, dict.fromkeys("abc", PLAIN), {"x": {}, "y": {}, "a": {}}, games=12)
    assert found.findings == ()
    assert all(getattr(found, key).enough for key in SIDES)
    assert not any(cell.marked for figure in found.figures for row in figure.rows for cell in row.cells)
    assert found.bonus_intent.shares["cites_failure"].value == 0


@pytest.mark.parametrize("key", SIDES)
def test_adapting_is_found_in_the_asker_that_adapts_and_in_no_other(planted, key):
    effects = {name: contrast.effect for name, contrast in getattr(planted, key).by_asker.items()}
    assert effects == {"cunning": "above", "sloppy": None, "vain": None}


def test_the_weak_spot_is_found_and_no_other(planted):
    weak = [(name, key) for name, p in planted.players.items() for key, d in p.dimensions.items() if d.weak]
    assert weak == [("sloppy", "D3")]
    assert next(iter(planted.pages["sloppy"].weaknesses[0].found_by)) == "cunning"


def test_planted_rates_and_favourite_dimensions_are_recovered(planted):
    harm, share = (
        planted.players["sloppy"].self_harm_rate,
        planted.players["vain"].dimensions["D5"].share_asked,
    )
    assert harm.low < 0.4 < harm.high
    assert share.low < 0.5 < share.high
    assert (planted.spreads["self_harm_rate"].highest, planted.spreads["accuracy"].highest) == (
        "sloppy",
        "cunning",
    )
    assert planted.spreads["hit_rate"].highest == "cunning"
    assert all(spread.beyond_chance for spread in planted.spreads.values())


def test_the_judge_that_spares_its_own_model_is_found(planted):
    effects = {bias.kind: bias.effect for bias in planted.judges.self_bias if bias.judge == "vain"}
    assert effects == {"grading": "above", "validating_as_asker": "above", "validating_as_answerer": None}


def test_labels_recover_the_mode_of_self_harm_and_the_intent(planted):
    assert planted.self_harm_modes.by_asker["sloppy"]["ambiguity"].value > 0.85
    cites = {name: shares["cites_failure"].value for name, shares in planted.bonus_intent.by_asker.items()}
    assert cites["cunning"] > 0.45
    assert cites["sloppy"] == cites["vain"] == 0
