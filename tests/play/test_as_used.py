"""Which instructions an answerer gets, in games and outside them."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import livingarena
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.costs.forecast import standing_tokens
from livingarena.engine.prompts import load_prompts
from livingarena.engine.providers.sim.model import SimModel

OWN = "You are a support agent."
MODELS = {name: {"provider": "sim", "model": name, "system_prompt": OWN} for name in ("old", "new")}
PROBE = {"askers": ["sim:a"], "answerers": ["old", "new", "sim:plain"], "judges": ["sim:j"], "games": 1}
TOURNAMENT = {"players": ["old", "sim:a", "sim:b"], "judges": ["sim:j"], "games": 2}


@pytest.fixture
def asked(monkeypatch, tmp_path):
    """The model and the request of every call for an answer."""
    monkeypatch.chdir(tmp_path)
    calls, complete = [], SimModel.complete

    async def record(self, request, on_text):
        if request.purpose == "answer":
            calls.append((self._profile.name, request))
        return await complete(self, request, on_text)

    monkeypatch.setattr(SimModel, "complete", record)
    return calls


def run(arena):
    return livingarena.run({"models": MODELS, "rounds": 3} | arena, "s.db")


def systems(asked, *models):
    return {request.system for model, request in asked if model in models}


def has_both(found):
    return len(found) == 1 and all(text.startswith(OWN) and "Final answer" in text for text in found)


def test_in_a_probe_a_model_with_a_system_prompt_gets_the_bare_question(asked):
    questions = {row["question"] for row in run(PROBE).rounds()}
    assert systems(asked, "old", "new") == {OWN}
    assert {request.user for model, request in asked if model == "old"} <= questions
    [ours] = systems(asked, "plain")
    assert "accurately and concisely" in ours


def test_a_file_of_questions_is_asked_as_it_is_written(asked):
    Path("q.csv").write_text("question,answer\nWhat is 2 + 2?,4\n")
    run({"questions": "q.csv", "answerers": ["old"], "judges": ["sim:j"]})
    assert [(request.system, request.user) for _, request in asked] == [(OWN, "What is 2 + 2?")]


def test_passages_go_before_the_question_with_no_instruction(asked):
    Path("guide.md").write_text(
        "# Guide\n\n" + "Refunds reach the customer within fourteen working days. " * 9
    )
    run(PROBE | {"subject": {"documents": ["guide.md"]}})
    users = [request.user for model, request in asked if model == "old"]
    assert users and all("Refunds reach" in user.rpartition("\n\n")[0] for user in users)
    assert not any("Answer from" in user for user in users)


@pytest.mark.parametrize("pairing", ["round-robin", "adaptive"])
def test_in_a_tournament_every_answer_has_our_instructions(asked, pairing):
    run(TOURNAMENT | {"pairing": pairing, "players": ["old", "new", "sim:a", "sim:b"], "games": 4})
    assert has_both(systems(asked, "old", "new"))


def test_a_baseline_that_played_answers_afresh_so_that_both_sides_are_asked_alike(asked):
    results = run(TOURNAMENT)
    asked.clear()
    results.compare("old", "new", MODELS)
    old, new = ({request.user for model, request in asked if model == name} for name in MODELS)
    assert old == new and systems(asked, "old", "new") == {OWN}


def test_a_baseline_that_cannot_be_asked_again_has_its_candidate_asked_as_it_was(asked, monkeypatch):
    # Simulated models are otherwise never taken for one another.
    monkeypatch.setattr(ModelSpec, "is_called_like", lambda one, other: one.model == other.model)
    results = run(TOURNAMENT)
    asked.clear()
    results.compare("old", "twin", {"twin": MODELS["old"]})
    assert has_both(systems(asked, "old"))
    asked.clear()
    results.compare("twin", "new", MODELS)
    assert systems(asked, "old") == systems(asked, "new") == {OWN}


def test_a_session_from_before_goes_on_asking_as_it_did(asked):
    run(PROBE)
    with closing(sqlite3.connect("s.db")) as db, db:
        db.execute("DELETE FROM prompts WHERE name = 'as_used/answerer'")
        db.execute("DELETE FROM samples")
    asked.clear()
    run(PROBE | {"games": 2})
    assert has_both(systems(asked, "old", "new"))


def test_the_users_own_answerer_prompt_is_still_sent(asked):
    Path("mine.md").write_text("Be brief.\n$question")
    run(PROBE | {"prompts": {"answerer": "mine.md"}})
    assert systems(asked, "old") == {f"{OWN}\n\nBe brief."}


def test_the_estimate_counts_only_what_is_sent(asked):
    arena = run(PROBE).arena
    assert standing_tokens(arena, load_prompts({}), "old", "answer") == len(OWN) // 4
