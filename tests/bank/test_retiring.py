import json

import pytest

import livingarena
from harness.servers import Fault, MockVendor
from harness.simulated import purpose_of, reply_text
from livingarena.engine.errors import ArenaError


def plays(seen):
    return reply_text(seen.model, None, purpose_of(seen.system, seen.user), seen.user, schema=seen.schema)


@pytest.mark.parametrize("pairing", ["round-robin", "adaptive"])
def test_a_removed_model_is_retired_and_the_board_goes_on(tmp_path, pairing):
    with MockVendor(lambda seen: Fault("unknown_model") if vendor.calls > 12 else plays(seen)) as vendor:
        models = {"gone": vendor.settings("openai-compatible")}
        arena = {"players": ["sim:a", "sim:b", "gone"], "judges": ["sim:j"], "models": models, "rounds": 2}
        arena |= {"pairing": pairing, "matches_at_once": 1}
        with pytest.warns(RuntimeWarning, match="livingarena retire"):
            results = livingarena.run(arena, tmp_path / "s.db")
        kept, calls = results.standings()["gone"], vendor.calls
        assert results.retire("gone").resume().finished and results.add("sim:c").finished
        assert results.standings()["gone"].games == kept.games > 0 and vendor.calls == calls
    assert "gone was retired" in " ".join(results.standings().notes)
    assert livingarena.run(arena | {"players": ["sim:a", "sim:b", "sim:c"]}, results.path).finished
    results.report(tmp_path / "r.html")


def test_a_judge_needs_a_replacement_that_works_and_then_judges_from_there_on(command):
    results = livingarena.run({"players": ["sim:a", "sim:b"], "games": 1}, "s.db")
    before = list(results.rounds())
    assert "replacement" in command("retire", "s.db", "sim:judge-2").err
    with (
        MockVendor(lambda _: Fault("unknown_model")) as vendor,
        pytest.raises(ArenaError, match="Nothing was"),
    ):
        results.retire("sim:judge-2", "typo", {"typo": vendor.settings("openai-compatible")})
    assert "took the seat" in command("retire", "s.db", "judge-2", "--replace-with", "sim:new").out
    rounds = list(results.add("sim:c").rounds())
    assert rounds[:20] == before and {each["validation"][1]["judge"] for each in rounds[20:]} == {"sim:new"}
    assert len(results.insights().judges.by_judge) == 4
    results.compare("sim:a", "sim:x")
    assert list(results.rounds()) == rounds


def test_a_server_that_moved_is_a_recorded_change(command):
    arena = {"players": ["sim:a", "m"], "judges": ["sim:j"], "rounds": 2}
    for games in (1, 2):
        with MockVendor(plays) as vendor:
            models = {"m": vendor.settings("openai-compatible")}
            results = livingarena.run(arena | {"games": games, "models": models}, "s.db")
    assert results.standings()["m"].games == 2 and "m has a new address" in command("standings", "s.db").out


def test_two_models_that_only_played_each_other_have_the_judges_write(command):
    livingarena.run({"players": ["sim:a", "sim:b"], "games": 1}, "s.db")
    arguments = ("compare", "s.db", "--baseline", "sim:a", "--candidate", "sim:b", "--margin", "12")
    assert "The judges can write" in command(*arguments).err
    assert json.loads(command(*arguments, "--write-more", "--json").out)["difference"]["n"] > 100
