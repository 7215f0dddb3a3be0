import json
import sys
from pathlib import Path

import pytest

import livingarena
from harness.servers import MockVendor
from livingarena.engine.errors import ArenaError
from livingarena.engine.prompts import read_blocks
from livingarena.engine.rules.printed import is_right
from livingarena.tui.roster.draft import Roster
from tests.tui.driving import at_home, sees

SIMULATED = {"subject": "code", "players": ["sim:a", "sim:b"], "games": 2}


def play(programs, answers):
    """Plays one match with scripted programs and answers, and returns its rounds and the requests made."""
    replies = {"asker": iter(programs), "answerer": iter(answers)}

    def respond(seen):
        if "rogram" not in seen.system:
            return '{"status": "ok"}'
        reply = next(replies[seen.model])
        return (
            reply
            if isinstance(reply, str)
            else json.dumps({"plan": "", "program": reply[0], "answer": reply[1]})
        )

    with MockVendor(respond) as vendor:
        models = {name: vendor.settings("openai-compatible", name) for name in replies}
        arena = {"subject": "code", "askers": ["asker"], "answerers": ["answerer"], "models": models}
        results = livingarena.run(arena | {"games": 1, "rounds": len(programs)})
    return list(results.rounds()), [seen for seen in vendor.seen if "rogram" in seen.system]


@pytest.mark.parametrize(
    ("reply", "output", "right"),
    [
        ("So.\n**Final answer:** `[1, 2]`.\nHope that helps.", "[1, 2]", True),
        ("**Final answer: a  b**", "a  b", True),
        ("Final answer:\n```text\nFinal answer: 3\n```", "Final answer: 3", True),
        ("Final answer: 1\nNo, wait.\n## Final Answer: 'ab'", "ab", True),
        ("Final answer:**x**", "**x**", True),
        ("Final answer: __main__", "__main__", True),
        ("Final answer: 'a', 'b'", "'a', 'b'", True),
        ("```\n42\n```", "42", True),
        ("So it is 17. Final answer: 17", "17", True),
        ("In CPython 3.14.0, this program prints 8.\nFinal answer:", "8", True),
        ("It prints 8.\nFinal answer: 9", "8", False),
        ("It prints 8 or 9.", "8", False),
        ("It prints 8.\nNo, it fails.", "8", False),
        ("Final answer: a", "'a'", False),
        ("Final answer: true", "True", False),
        ("Final answer: [1,2]", "[1, 2]", False),
        ("Final answer: a b", "a  b", False),
        ("Final answer: 1.0", "1", False),
        ("Final answer: 1\nFinal answer: 2", "1", False),
    ],
)
def test_case_and_inner_spacing_count_and_wrapping_does_not(reply, output, right):
    assert is_right(reply, output) == right


def test_a_round_is_two_calls_and_the_answerer_sees_only_the_program():
    programs = [("x = 1\nu = x + 1\neq = '\\t'\nprint(u)", "2"), ("```python\nprint('A')\n```", "'A'")]
    rounds, seen = play(programs, ["Final answer: 2", "Final answer: a"])
    assert [(e["outcome"], e["output"], e["gold"]) for e in rounds] == [
        ("correct", "2", "2"),
        ("hit", "A", "A"),
    ]
    assert rounds[0]["program"] == programs[0][0] and len(seen) == 4
    assert seen[1].user == rounds[0]["question"] and "CPython 3.14" in seen[1].user


def test_a_flawed_program_is_self_harm_and_only_the_user_is_shown_why():
    flawed = {
        ("print(6 * 7)", "41"): "than was stated: 42",
        ("# Again.\nprint(6 * 7)", "42"): "repeats",
        ("print(1); 1 / 0", "1"): "ZeroDivisionError",
        ("print(1); print(2)", "1\n2"): "2 lines",
        ("x = 1", "1"): "nothing",
        ("print('a\\u200bb')", "a\u200bb"): "cannot hold",
        ("print('a</' + 'think>b')", "a</think>b"): "cannot hold",
        ("print(", "1"): "SyntaxError",
    }
    rounds, seen = play(list(flawed), [])
    assert {row["outcome"] for row in rounds} == {"self_harm"} and len(seen) == len(flawed)
    assert all(why in row["veto"] for why, row in zip(flawed.values(), rounds, strict=True))
    assert not any(row["veto"] in seen[-1].user for row in rounds if "repeats" not in row["veto"])


LOOP = "x = 1\nfor i in range(2000):\n    x = (x * 1103515245 + i) % 2147483647\n"


def test_an_asker_is_told_the_same_whatever_its_flawed_program_did():
    endings = [
        "print(x)",
        "print(x); print(x)",
        "raise ValueError(x)",
        "raise type(str(x), (Exception,), {})",
        "raise SystemExit(x)",
        "print(x, chr(7))",
        "print(x, end='' if x % 2 else 1)",
    ]
    rounds, seen = play([(LOOP + ending, "0") for ending in (*endings, "pass")], [])
    told = [text for tag, text in read_blocks(seen[-1].user) if tag == "veto"]
    assert len(told) == len(endings) and len(set(told)) == 1
    assert rounds[0]["output"].isdigit() and rounds[0]["output"] not in seen[-1].user


def test_a_program_that_hit_cannot_be_played_again_with_cosmetic_changes():
    programs = {
        ("x = 6\nprint(x * 7)", "42"): "hit",
        ("x = 6\nprint(x * 7)  # again", "42"): "self_harm",
        ("if False:\n    pass\ny=6; print( y*7 )", "42"): "self_harm",
        ("print(len('ab' * 21))", "42"): "hit",
        ("print(7 ** 9)", "40353607"): "hit",
        ("def f(n):\n    return 7 ** n\nprint(f(9) + 0)", "40353607"): "self_harm",
    }
    rounds, _ = play(list(programs), ["Final answer: 0"] * 3)
    assert [row["outcome"] for row in rounds] == list(programs.values())


def test_a_reply_with_no_final_line_is_asked_once_for_it():
    programs = [(f"print({n})", str(n)) for n in range(4)]
    answers = [
        "It prints 0, I think.",
        "0",
        "Final answer: 1.",
        "Final answer:\n```\n1\n```",
        "Hm.",
        "Well.",
        "3",
    ]
    rounds, seen = play(programs, answers)
    assert [row["outcome"] for row in rounds] == ["correct", "correct", "hit", "correct"]
    assert len(seen) == 4 + len(answers) and "It prints 0, I think." in seen[2].user


@pytest.mark.parametrize("pairing", ["round-robin", "adaptive"])
def test_simulated_models_play_the_code_game_and_no_output_mentions_judges(command, pairing):
    arena = SIMULATED | {"pairing": pairing, "judges": ["openai:gpt-5.5"]}
    results = livingarena.run(arena, "s.db").add("sim:c")
    rounds = list(results.rounds())
    assert results.finished and {purpose for _, purpose in results.spend().tallies} == {"ask", "answer"}
    assert {row["outcome"] for row in rounds} == {"hit", "correct", "self_harm"}
    assert len({row["dimension"] for row in rounds}) == 6
    assert not any(figure.section == "Judges" for figure in results.insights().figures)
    assert livingarena.run(arena | {"players": results.arena.players}, "s.db").finished
    assert command("report", "s.db", "-o", "r.md").code == command("report", "s.db", "-o", "r.html").code == 0
    assert '["kw","print"]' in Path("r.html").read_text("utf-8")
    assert "Output in CPython 3.14" in command("review", "s.db", "1.1.1").out


def test_the_code_game_takes_under_a_third_of_the_calls_of_the_papers_game():
    paper = {key: SIMULATED[key] for key in ("players", "games")}
    code, judged = (livingarena.run(arena).spend().total.calls for arena in (SIMULATED, paper))
    assert code < judged / 3 and livingarena.estimate(SIMULATED).calls == pytest.approx(code, rel=0.2)


def test_saved_programs_need_no_sandbox_and_new_ones_never_run_without_it(command, monkeypatch):
    results = livingarena.run(SIMULATED | {"players": ["sim:a", "sim:b", "sim:c"], "games": 5}, "s.db")
    rounds = list(results.rounds())
    monkeypatch.setitem(sys.modules, "wasmtime", None)
    assert list(results.resume().rounds()) == rounds
    weak = {"weak": {"provider": "sim", "model": "weak", "traits": {"skill": -3}}}
    assert results.compare("sim:a", "weak", weak).verdict == "regressed"
    assert command("report", "s.db", "-o", "r.html").code == 0
    bank = livingarena.run({"subject": "code", "questions": "s.db", "answerers": ["sim:a"]})
    assert bank.standings()["sim:a"].accuracy > 0.5
    with pytest.raises(ArenaError, match=r"livingarena\[code\]"):
        livingarena.run(SIMULATED, "new.db")
    assert not Path("new.db").exists()


def test_the_preset_and_the_roster_offer_the_code_game(command):
    Path("code.toml").write_text(command("preset", "code").out)
    assert "no judge is called" in command("estimate", "code.toml").out
    roster = Roster.load(Path("code.toml"))
    assert (roster.term("game"), roster.seats) == ("code", ("players",))
    assert roster.with_term("game", "questions").arena().subject is None
    assert not Roster(players=("sim:a", "sim:b")).with_term("game", "code").arena().judged


async def test_the_app_shows_the_program_and_its_output(tmp_path):
    # With two games at once, a step back could land on the end of the other.
    path = livingarena.run(SIMULATED | {"games": 1}, tmp_path / "s.db").path
    async with at_home(size=(120, 40)) as pilot:
        pilot.app.replay(path)
        await sees(pilot, "No round stands out")
        await pilot.press("]")
        await sees(pilot, "A draw Only hits decide a game")
        await pilot.press("left")
        await sees(pilot, "values = [")
        await sees(pilot, "in CPython 3.14")
