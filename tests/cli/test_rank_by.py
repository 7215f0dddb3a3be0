"""A table shows one order, which the arena's `rank_by` chooses."""

import pytest

import livingarena
from livingarena.engine.config.presets import paper_arena

FIELD = {"players": ["sim:a", "sim:b", "sim:c"], "games": 3, "rounds": 3}


def headings(command, path):
    return command("standings", path).out.splitlines()[0].split()[2:]


def test_a_finished_session_changes_its_order_with_no_call(command, tmp_path):
    results = livingarena.run(FIELD, path := tmp_path / "s.db")
    calls = results.spend().total.calls
    assert headings(command, path)[:4] == ["Strength", "95%", "Elo", "Ranks"]

    results = livingarena.run(FIELD | {"rank_by": "elo"}, path)
    assert headings(command, path)[:3] == ["Elo", "95%", "Ranks"]
    assert (results.standings().ranked_by, results.spend().total.calls) == ("elo", calls)


def test_the_papers_preset_ranks_by_elo():
    assert paper_arena().rank_by == "elo"


def test_a_probe_cannot_be_ranked_by_elo():
    with pytest.raises(livingarena.ArenaError, match="ranked by accuracy"):
        livingarena.load_arena({"askers": ["sim:a"], "answerers": ["sim:b"], "rank_by": "elo"})
