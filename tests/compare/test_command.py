import json
from functools import partial

import pytest

from harness.servers import Fault, MockVendor
from livingarena.engine.compare.history import comparisons
from livingarena.engine.providers.base import Reply
from livingarena.engine.sessions.reader import Session
from tests.compare.arenas import PERFECT, STEADY, write_config
from tests.report import sessions


@pytest.fixture
def command(path):
    names = ("--baseline", "base", "--candidate", "new", "--config", path.with_suffix(".toml"))
    return partial(sessions.command, "compare", path, *names)


@pytest.mark.parametrize(
    ("traits", "code", "verdict"),
    [
        (PERFECT, 0, "held"),
        ({"skill": -3}, 4, "regressed"),
        ({**STEADY, "skill": 2.7, "quirks": 1}, 5, "inconclusive"),
    ],
)
def test_the_exit_code_and_the_json_give_the_verdict(path, command, traits, code, verdict):
    write_config(path, **traits)
    exited, out, err = command("--json")
    result = json.loads(out)
    assert (exited, result["verdict"], result["simulated"]) == (code, verdict, True)
    assert set(result["difference"]) == {"value", "low", "high", "n"}
    gap = result["candidate_accuracy"]["value"] - result["baseline_accuracy"]["value"]
    assert result["difference"]["low"] < result["difference"]["value"] == pytest.approx(gap)
    assert "detects a drop of" in err and "Too few questions" in err and "--write-more" in err

    again, out, _ = command()
    assert again == code and out.lower().startswith(verdict) and "new (sim)" in out


def test_a_spent_budget_exits_as_resumable(path, command):
    write_config(path, price={"input": 1, "output": 5}, skill=-3)
    code, out, err = command("--budget", "0.15", "--json")
    assert (code, json.loads(out)["finished"]) == (3, False)
    assert "budget" in err
    assert command("--budget", "5")[0] == 4


def test_a_dry_run_changes_nothing(path, command):
    write_config(path)
    before = path.read_bytes()
    code, out, _ = command("--dry-run", "--json", "--margin", "10")
    assert (code, json.loads(out)["enough_questions"], path.read_bytes()) == (0, 111, before)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--margin", "-1"), "out of range"),
        (("--margin", "nan"), "out of range"),
        (("--candidate", "base"), "both the baseline and the candidate"),
        (("--baseline", "bsae"), 'Did you mean "base"'),
        (("--candidate", "openai:gpt-5.5"), "OPENAI_API_KEY"),
        (("--config", "absent.toml"), "absent.toml"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(path, command, flags, cause):
    write_config(path)
    before = path.read_bytes()
    code, out, err = command(*flags)
    assert (code, out, path.read_bytes()) == (2, "", before)
    assert cause in err


def serve(path, vendor, model):
    table = "\n".join(
        f"{key} = {json.dumps(value)}" for key, value in vendor.settings("openai-compatible", model).items()
    )
    path.with_suffix(".toml").write_text(f"[models.new]\n{table}\n", encoding="utf-8")


def test_a_served_candidate_sees_only_the_question_and_cannot_drive_the_terminal(path, command):
    asked = []

    def respond(seen):
        asked.append(seen.user)
        return "Final answer: \x1b[2Jno idea"

    with MockVendor(respond) as vendor:
        serve(path, vendor, "mock")
        code, out, _ = command()
    assert code == 4 and "no idea" in out and "\x1b" not in out
    with Session(path) as session:
        assert len(asked) >= 50 and set(asked[1:]) <= {
            text for (text,) in session.rows("SELECT question FROM questions")
        }


@pytest.mark.parametrize("found_by_preflight", [True, False])
def test_a_mistyped_model_leaves_no_comparison_and_can_be_corrected(
    path, command, monkeypatch, found_by_preflight
):
    async def preflight(_):
        return Reply("unknown_model") if found_by_preflight else None

    with MockVendor(
        lambda seen: "Final answer: 1" if seen.model == "mock" else Fault("unknown_model")
    ) as vendor:
        serve(path, vendor, "mcok")
        with monkeypatch.context() as patch:
            patch.setattr("livingarena.engine.providers.remote.chat.ChatModel.preflight", preflight)
            assert command()[0] == 2
        with Session(path) as session:
            assert comparisons(session) == []
        serve(path, vendor, "mock")
        assert command()[0] == 4
