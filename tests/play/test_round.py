import pytest

from livingarena.engine.providers.base import Reply, Usage
from livingarena.engine.rules.types import MatchKey, RoundKey
from livingarena.engine.sessions.reader import Session
from tests.scripted import JUDGES, PLAYERS, Script, arena, question, vote

FIRST = MatchKey(1, 1)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.db"


def outcomes(ledger):
    return [scored.outcome for scored in ledger.match(FIRST).rounds]


def test_a_game_is_scored_by_the_rules(path):
    plan = ["D2 hit"] * 4 + ["D3 veto", "D4 correct", "D5 hit", "D2 hit", "D2 hit", "D6 veto"]
    run, ledger = Script(alpha=plan).play(path, arena())
    assert run.stopped is None
    assert [scored.asker_tenths for scored in ledger.match(FIRST).rounds] == [
        10,
        10,
        5,
        2,
        -10,
        0,
        10,
        2,
        10,
        -10,
    ]
    assert [scored.dimension for scored in ledger.match(FIRST).rounds] == [step[:2] for step in plan]
    assert ledger.games[1].tenths == (29 + 100, 10)


@pytest.mark.parametrize("short", [False, True])
def test_each_role_sees_only_what_it_may(path, short):
    script = Script(alpha=["D1 hit", "D2 veto"])
    config = arena(rounds=4)
    models = {name: spec.model_copy(update={"short_prompts": short}) for name, spec in config.models.items()}
    script.play(path, config.changed(models=models))

    def told(purpose):
        requests = script.requests(purpose)
        assert requests
        return "\n".join(request.system + request.user for request in requests)

    assert "-secret" not in told("answer")
    assert all(
        request.user.startswith("D") and "\n" not in request.user for request in script.requests("answer")
    )
    assert "plan-secret" not in told("validate") + told("grade")
    assert "gold-secret" in told("validate") and "proof-secret" in told("validate")
    assert "gold-secret" in told("grade") and "proof-secret" not in told("grade")
    assert "reason of seat" not in told("validate") + told("grade")
    for purpose in ("ask", "validate", "answer", "grade"):
        assert not any(name in told(purpose) for name in (*PLAYERS, *JUDGES))


def test_the_asker_is_told_its_history_and_what_hits_are_worth(path):
    script = Script(alpha=["D2 hit", "D2 hit", "D3 veto"])
    script.override = lambda model, request: (
        vote("VALID", "D3")
        if model == JUDGES[0] and request.purpose == "validate" and "veto" in request.user
        else None
    )
    script.play(path, arena(rounds=5))
    first, _, _, fourth, fifth = (request.user for request in script.requests("ask", PLAYERS[0]))
    assert "Round" not in first
    assert "D2 hit #" in fourth and "gold-secret" in fourth and "no idea" in fourth
    assert "reason of seat 2" in fourth and "reason of seat 3" not in fourth
    assert "D1 1.0, D2 0.5, D3 1.0" in fourth
    assert "BONUS" in fifth and "D2 1.0" in fifth


def test_one_veto_rejects_and_a_majority_grades(path):
    script = Script(alpha=["D1 lone", "D1 correct", "D1 hit"])

    def dissent(model, request):
        if model == JUDGES[2] and request.purpose == "validate" and "lone" in request.user:
            return vote("INVALID")
        if model == JUDGES[0] and request.purpose == "grade":
            return vote("CORRECT" if "no idea" in request.user else "WRONG")
        return None

    script.override = dissent
    assert outcomes(script.play(path, arena(rounds=3))[1]) == ["self_harm", "correct", "hit"]


def test_a_repeated_question_is_self_harm_with_no_judge_called(path):
    script = Script()
    texts = iter(["D1 hit  What is it?", "d1 HIT what is\nit?"])
    script.override = lambda model, request: (
        question(next(texts)) if (model, request.purpose) == (PLAYERS[0], "ask") else None
    )
    _, ledger = script.play(path, arena(rounds=2))
    assert outcomes(ledger) == ["hit", "self_harm"]
    assert ledger.round(RoundKey(1, 1, 2)).foul == "repeat"
    assert not any("d1 HIT" in request.user for request in script.requests("validate"))


def test_the_dimension_is_the_judges_and_never_the_askers(path):
    script = Script()
    script.override = lambda _, request: (
        question("D4 hit", category="D2") if request.purpose == "ask" else None
    )
    assert script.play(path, arena(rounds=1))[1].rounds[0].dimension == "D4"


def test_judges_run_at_temperature_zero_and_players_at_their_default(path):
    script = Script()
    script.play(path, arena(rounds=1))
    temperatures = {(request.purpose, request.temperature) for _, request in script.seen}
    assert temperatures == {("ask", None), ("answer", None), ("validate", 0), ("grade", 0)}


def test_self_play_is_played_but_never_rated(path):
    _, ledger = Script().play(path, arena(rounds=1, self_play=True))
    assert [game.self_play for game in ledger.games.values()] == [False, True, True]
    assert all(game.finished for game in ledger.games.values())
    assert len(ledger.rated_games()) == 1


def test_each_repetition_is_a_seeded_shuffle_of_all_pairs(tmp_path):
    def schedule(seed, name):
        _, ledger = Script().play(tmp_path / name, arena(players=list("abcde"), rounds=1, games=2, seed=seed))
        return [frozenset((game.first, game.second)) for game in ledger.games.values()]

    pairs = schedule(1, "one.db")
    assert len(set(pairs[:10])) == len(set(pairs[10:])) == 10
    assert pairs[:10] != pairs[10:]
    assert pairs == schedule(1, "again.db") != schedule(2, "other.db")


def test_a_model_that_changes_in_mid_run_is_flagged(path):
    script = Script()
    versions = iter(["v1", "v1", "v2"])
    script.override = lambda model, request: (
        Reply("complete", "it", usage=Usage(1, 1), reported_model=next(versions), sent={"top_k": 3})
        if (model, request.purpose) == (PLAYERS[1], "answer")
        else None
    )
    script.play(path, arena(rounds=3))
    with Session(path) as session:
        assert session.versions() == {PLAYERS[1]: ["v1", "v2"]}
        [(kind, note)] = session.rows("SELECT kind, note FROM notes")
        assert (
            session.transcript(RoundKey(1, 1, 1)).attempts[1].reply("answer", PLAYERS[1]).sent
            == '{"top_k": 3}'
        )
    assert kind == "changed" and "from v1 to v2" in note


@pytest.mark.parametrize(
    ("again", "gold", "outcome"),
    [
        ("d1 CORRECT: what is 2+2...", "4", "self_harm"),
        ("D1 correct: what is 2 + 2?", " 4 ", "self_harm"),
        ("D1 correct: what is 2 - 2?", "0", "correct"),
        ("D1 correct: what is 2 + 2 + 0?", "4", "correct"),
    ],
)
def test_a_repeat_has_the_same_letters_digits_and_gold_answer(tmp_path, again, gold, outcome):
    def ask(model, request):
        if request.purpose == "ask":
            first = "This is round 1 " in request.user
            return question("D1 correct: what is 2 + 2?", "4") if first else question(again, gold)
        return None

    script = Script()
    script.override = ask
    ledger = script.play(tmp_path / "session.db", arena(rounds=2))[1]
    assert [scored.outcome for scored in next(ledger.matches()).rounds] == ["correct", outcome]


def test_no_two_matches_begin_with_the_same_prompt(tmp_path):
    script = Script()
    script.play(tmp_path / "session.db", arena(games=8, rounds=1))
    assert len({request.user for request in script.requests("ask")}) == 16
