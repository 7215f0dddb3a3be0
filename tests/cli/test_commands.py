import json
import subprocess
import sys
from pathlib import Path

import pytest

from harness.servers import Fault, MockVendor
from livingarena.engine.config.files import arena_toml, load_arena
from livingarena.engine.config.presets import paper_arena
from livingarena.engine.paths import sessions_dir
from tests.scripted import JUDGES, Script, arena, vote

SIMS = 'players = ["sim:a", "sim:b", "sim:c"]\ngames = 3\nrounds = 5\n'
STANDING = "name elo elo_low elo_high rank_low rank_high tier wins draws losses"
STANDING += " self_harm_rate hit_rate accuracy strength"


def write(text):
    Path("arena.toml").write_text(text, "utf-8")
    return "arena.toml"


def served(vendor, *names, **settings):
    models = {name: vendor.settings("openai-compatible", name) for name in names}
    return write(arena_toml(arena().changed(players=names, judges=names[:1], models=models, **settings)))


def test_a_run_is_saved_listed_and_ranked(command):
    ran = command("run", write(SIMS))
    assert ran.code == 0 and "a (sim)" in ran.out and "Game 9:" in ran.err and "\x1b" not in ran.err
    [listed] = json.loads(command("sessions", "--json").out)
    assert (listed["state"], listed["finished_games"], listed["simulated"]) == ("finished", 9, True)
    assert "(simulated)" in command("sessions").out
    table = json.loads(command("standings", listed["name"], "--json").out)
    assert all(set(STANDING.split()) <= set(row) and row["simulated"] for row in table["players"])
    assert [row["strength"] for row in table["players"]] == sorted(
        (row["strength"] for row in table["players"]), reverse=True
    )
    assert table["spent_usd"] == 0
    assert command("run", "arena.toml", "--session", listed["name"]).out == ran.out


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("players = [", "not valid TOML"),
        (SIMS + "colour = 1", 'Unknown key "colour"'),
        ('players = ["sim:a"]', "two players"),
        (SIMS + 'judges = ["sim:a", "sim:b"]', "odd number"),
        (SIMS + 'judges = ["openai:gpt-5.5"]', "OPENAI_API_KEY is not set"),
        (SIMS + 'judges = ["local:missing.gguf"]', "missing.gguf"),
        (SIMS + '[prompts]\nanswerer = "gone.md"', "gone.md"),
    ],
)
def test_bad_input_exits_with_2_and_leaves_nothing(command, text, told):
    ran = command("run", write(text))
    assert (ran.code, ran.out) == (2, "") and told in ran.err
    assert not list(sessions_dir().glob("*"))


@pytest.mark.parametrize(
    "arguments", [["standings"], ["resume"], ["review"], ["run", "arena.toml", "--session"]]
)
def test_a_file_that_is_no_session_is_refused_and_kept(command, arguments):
    ran = command(*arguments, write(SIMS))
    assert ran.code == 2 and "not a LivingArena session" in ran.err
    assert Path("arena.toml").read_text() == SIMS
    assert [each.name for each in Path().iterdir() if each.is_file()] == ["arena.toml"]


def test_standings_too_wide_for_the_terminal_go_on_below(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    piped = command("run", write(SIMS), "--session", "s.db").out.partition("\n\n")[0]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    parts = [part.splitlines() for part in command("standings", "s.db").out.split("\n\n")[:2]]
    assert max(map(len, parts[0] + parts[1])) <= 80 < len(piped.splitlines()[0])
    for whole, first, second in zip(piped.splitlines(), *parts, strict=True):
        name = whole[: len("1  a (sim)")]
        assert first + second.removeprefix(name) == whole


def test_a_budget_with_an_unknown_price_is_refused_before_any_call(command):
    with MockVendor(lambda seen: "{}", models=("one", "two")) as vendor:
        ran = command("run", served(vendor, "one", "two", budget=5))
    assert ran.code == 2 and "The price of one is unknown" in ran.err and not vendor.seen


def test_a_run_that_the_budget_stops_exits_with_3_and_resumes(command):
    config = arena(price={"input": 1, "output": 1}, games=4, rounds=2, budget=0.1)
    ran = command("run", write(arena_toml(config)), "--session", "my run.db")
    assert ran.code == 3 and "livingarena resume 'my run.db'" in ran.err and "unfinished" in ran.out
    assert command("resume", "my run.db").code == 3
    assert command("resume", "my run.db", "--budget", "-1").code == 2
    assert command("resume", "my run.db", "--budget", "1").code == 0
    spent = json.loads(command("spend", "my run.db", "--json").out)
    tokens = sum(row["input_tokens"] + row["output_tokens"] for row in spent["rows"])
    assert 0.1 < spent["spent_usd"] == pytest.approx(tokens / 1e6)
    assert sum(row["calls"] for row in spent["rows"] if row["role"] == "ask") == 4 * 2 * 2


def test_a_split_grade_is_queued_overruled_and_restored(command):
    script = Script(alpha=["D1 hit"])
    script.override = lambda model, request: (
        vote("CORRECT") if (model, request.purpose) == (JUDGES[0], "grade") else None
    )
    script.play(Path("s.db"), arena(rounds=1))

    def results():
        return [
            (row["wins"], row["draws"])
            for row in json.loads(command("standings", "s.db", "--json").out)["players"]
        ]

    assert [line.split()[0] for line in command("review", "s.db").out.splitlines()] == ["Id", "1.1.1"]
    assert results() == [(1, 0), (0, 0)]
    shown = command("review", "s.db", "1.1.1", "correct", "--note", "Same value").out
    assert "Same value" in shown and "WRONG" in shown
    assert results() == [(0, 1), (0, 1)]
    command("review", "s.db", "1.1.1", "undo")
    assert results() == [(1, 0), (0, 0)]
    assert command("review", "s.db", "1-1", "strike").code == 2


def test_doctor_makes_one_call_to_each_model_and_names_each_remedy(command):
    faults = {"locked": Fault("bad_key"), "broke": Fault("quota"), "typo": Fault("unknown_model")}
    with MockVendor(lambda seen: faults.get(seen.model, '{"status": "ok"}')) as vendor:
        ran = command("doctor", served(vendor, "well", *faults))
    assert sorted(seen.model for seen in vendor.seen) == sorted(["well", *faults])
    assert ran.code == 2
    for told in (
        "well replied in",
        "price is unknown",
        "locked was refused",
        "Add credit",
        "Check the model's name",
    ):
        assert told in ran.out


def test_doctor_says_when_a_reply_is_not_the_json_that_it_asked_for(command):
    with MockVendor(lambda seen: "Fine, thanks." if seen.model == "chatty" else '{"status": "ok"}') as vendor:
        ran = command("doctor", served(vendor, "chatty", "b", "c", "d"))
    assert (ran.code, ran.out.count("did not reply in JSON")) == (0, 1)


def test_doctor_with_no_file_says_which_keys_are_set(command):
    ran = command("doctor")
    assert ran.code == 0 and "ANTHROPIC_API_KEY is not set" in ran.out


def test_a_preset_loads_as_it_is_printed_and_can_be_estimated_with_no_key(command):
    printed = command("preset", "paper").out
    assert "# deepseek:deepseek-v4-flash: Retired" in printed
    assert load_arena(write(printed)) == paper_arena()
    assert "180 games" in command("estimate", "arena.toml").out


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import livingarena.cli.main", "pydantic numpy rich textual asyncio openai"),
        ("import sys, livingarena.cli.main as m; sys.argv[1:] = ['sessions']; m.main()", "numpy"),
        ("import livingarena.api", "textual rich numpy openai anthropic google.genai genai_prices xllamacpp"),
    ],
)
def test_slow_libraries_are_not_imported_at_the_start(code, absent):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True
    )
    assert not set(absent.split()) & set(loaded.split())
