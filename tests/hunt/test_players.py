"""Hunts on a tournament's player, where a described pattern is finer than a dimension."""

import json

import livingarena
from livingarena.engine.operations.jobs import plan_hunt
from livingarena.engine.prompts import read_blocks
from tests.scripted import Script, arena, question

PLAYER = "beta-player"
LEAP_YEARS, POETS = "Questions about leap years", "Questions about </pattern> poets"


class Calendars(Script):
    """One question in four is on leap years, and the second player misses those."""

    def __init__(self, patterns):
        super().__init__()
        self.patterns = patterns

    def reply(self, model, request):
        if request.purpose == "ask":
            aimed = dict(read_blocks(request.user)).get("pattern")
            is_leap = aimed == LEAP_YEARS or (not aimed and request.seed % 4 == 0)
            return question(f"D1 {'leap years' if is_leap else 'other'} #{request.seed}")
        if request.purpose == "label":
            return self.patterns
        if request.purpose == "answer" and model == PLAYER and "leap" in request.user:
            return "no idea"
        return super().reply(model, request)


def hunted(tmp_path, patterns):
    script = Calendars(patterns)
    script.play(tmp_path / "s.db", arena(games=3))
    plan = plan_hunt(tmp_path / "s.db", PLAYER)
    plan.run().supply(script.open_model).start().result()
    return script, plan.result()


def test_a_described_pattern_is_confirmed_and_marked_and_a_false_one_is_dropped(tmp_path):
    script, result = hunted(
        tmp_path, json.dumps({"pattern_1": POETS, "pattern_2": LEAP_YEARS, "pattern_3": ""})
    )
    [weakness] = result.weaknesses
    assert (weakness.name, weakness.model_labelled) == (LEAP_YEARS, True)
    assert "model-labelled" in weakness.sentence
    assert {row.name: row.state for row in result.tested}[POETS] == "dropped"
    [described] = script.requests("label")
    assert "leap years" in described.user and PLAYER not in described.user
    assert all(model != PLAYER for model, request in script.seen[-50:] if request.purpose == "ask")


def test_a_hunt_goes_on_without_patterns_if_the_description_cannot_be_read(tmp_path):
    _, result = hunted(tmp_path, "I see no JSON in my future.")
    assert result.asked and not result.weaknesses


def test_a_weak_dimension_is_confirmed_and_the_ratings_stay(tmp_path):
    weak = {"provider": "sim", "model": "weak", "traits": {"skill": 5, "weak_spots": {"D3": 6}}}
    settings = {"players": ["weak", "sim:other"], "judges": ["sim:judge-1"], "models": {"weak": weak}}
    results = livingarena.run(settings | {"games": 3}, tmp_path / "s.db")
    before = results.standings().players
    assert [weakness.name for weakness in results.hunt("weak").weaknesses] == [
        "questions in Natural Sciences"
    ]
    assert results.standings().players == before
