import itertools
import shutil
from pathlib import Path

import pytest

from harness.servers import Say
from livingarena.engine.analysis.highlights import highlights
from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.facts import AnswerGiven
from livingarena.engine.sessions.reader import Session
from tests.updates.lab import SESSION, nth, sums, write_policy, write_rows

BOT = """import re
{top}

def answer(question):
    number = int((re.findall(r"\\d+", question) or [0])[0])
    {inside}
    return f"Perhaps {{number + 1 if number < {skill} else 'unknown'}}, or so I think."
"""


def write_bot(skill, top="", inside="", path="bot.py"):
    Path(path).write_text(BOT.format(skill=skill, top=top, inside=inside))


@pytest.fixture
def bot(lab, monkeypatch):
    # Python would take a file that is edited within a second, and keeps its size, for unchanged.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    lab.bank(bot={"provider": "python", "model": "bot.py:answer", "concurrency": 1})
    return lab


def answers_paid(lab):
    return lab.results.spend().of("bot", "answer").calls


def test_an_edited_bot_is_asked_again_and_undoing_the_edit_costs_nothing(bot):
    write_bot(6)
    bot.run()
    write_bot(3)
    assert bot.run() == {"grade": 6} and bot.score() == (3, 10)
    assert bot.told == "bot is a new version, since its file changed. That puts 10 saved answers out of date."
    assert len({row["version"] for row in bot.results.answers()}) == 1
    write_bot(6)
    assert not bot.run() and bot.score() == (6, 10) and answers_paid(bot) == 20


@pytest.mark.parametrize("file", [Path("bot.py"), Path("limits.py")], ids=str)
def test_undoing_an_edit_that_broke_the_bot_costs_nothing(bot, file):
    Path("limits.py").write_text("SKILL = 6")
    write_bot("limits.SKILL", "import limits")
    bot.run()
    working = file.read_text()
    file.write_text("not python")
    with pytest.raises(ArenaError, match="Cannot load"):
        bot.run()
    file.write_text(working)
    assert not bot.run() and bot.score() == (6, 10) and answers_paid(bot) == 10


@pytest.mark.parametrize("place", ["top", "inside"])
def test_an_edit_to_a_module_that_the_bot_loads_is_an_edit_to_the_bot(bot, place):
    write_bot("limits.SKILL", **{place: "import limits"})
    for skill, paid in ((6, 10), (6, 10), (3, 20), (6, 20)):
        Path("limits.py").write_text(f"SKILL = {skill}")
        Path("unrelated.py").write_text(f"# {paid}")
        bot.run()
        assert (bot.score(), answers_paid(bot)) == ((skill, 10), paid)


def test_a_module_that_the_bot_no_longer_loads_is_no_part_of_it(bot):
    Path("limits.py").write_text("SKILL = 6")
    write_bot("limits.SKILL", "import limits")
    bot.run()
    write_bot(3)
    bot.run()
    Path("limits.py").unlink()
    bot.run()
    assert not bot.told and answers_paid(bot) == 20


def test_a_moved_bot_is_the_same_bot(bot):
    Path("limits.py").write_text("SKILL = 6")
    write_bot("limits.SKILL", "import limits")
    bot.run()
    Path("moved").mkdir()
    for file in ("bot.py", "limits.py"):
        shutil.move(file, "moved")
    bot.settings["models"]["bot"]["model"] = "moved/bot.py:answer"
    bot.run()
    assert not bot.told and answers_paid(bot) == 10


def test_a_function_of_the_same_name_in_another_module_is_another_bot(bot):
    Path("bots").mkdir()
    for name, skill in (("old", 6), ("new", 3)):
        write_bot(skill, path=f"bots/{name}.py")
        bot.settings["models"]["bot"]["model"] = f"bots.{name}:answer"
        bot.run()
        assert bot.score() == (skill, 10)


def test_a_callable_in_place_of_a_file_with_other_code_is_another_bot(bot):
    def answer(question):
        return "No idea."

    write_bot(6)
    bot.run()
    bot.settings["models"]["bot"] = answer
    bot.run()
    assert bot.score() == (0, 10)


def test_answers_that_a_killed_run_left_do_not_pass_for_the_edited_bots(bot):
    write_bot(9)
    assert bot.kill(nth(AnswerGiven, 4))
    write_bot(0)
    bot.run()
    assert bot.score() == (0, 10)


@pytest.mark.parametrize(
    "change, told",
    [
        ({"version": "index-2"}, "version was unset and is now index-2"),
        ({"temperature": 0.3}, "temperature was unset and is now 0.3"),
        ({"system_prompt": "Be brief."}, 'system_prompt was unset and is now "Be brief."'),
        ({"model": "skill-7"}, "model was skill-6 and is now skill-7"),
        ({"max_tokens": 500}, "max_tokens was 1000 and is now 500"),
    ],
)
def test_a_setting_that_can_affect_replies_makes_a_new_version(lab, change, told):
    lab.bank(bot=lab.table("skill-6", max_tokens=1000), other=lab.table("skill-2"))
    lab.run()
    lab.settings["models"]["bot"] |= change
    assert lab.run()["answer"] == 10 and told in lab.told and "skill-2" not in lab.paid("answer")


@pytest.mark.parametrize(
    "change",
    [{"headers": {"X-Team": "qa"}}, {"concurrency": 2}, {"timeout": 50}, {"max_tokens": 2000}],
    ids=lambda change: next(iter(change)),
)
def test_a_setting_that_cannot_have_affected_a_reply_costs_nothing(lab, change):
    lab.bank(bot=lab.table("skill-6", max_tokens=1000))
    lab.run()
    lab.settings["models"]["bot"] |= change
    assert not lab.run() and not lab.told


@pytest.mark.parametrize("text", ["", "Perhaps"], ids=["no answer", "part of one"])
def test_a_higher_token_cap_asks_again_if_a_reply_was_cut_off(lab, text):
    def cut(call, seen):
        return (
            call.role == "answer"
            and call.number == 2
            and seen.max_tokens < 5000
            and Say(text, end="truncated")
        )

    lab.override = cut
    lab.bank(bot=lab.table("skill-6", max_tokens=1000))
    lab.run()
    assert lab.score() == (5, 10)
    lab.settings["models"]["bot"]["max_tokens"] = 5000
    lab.run()
    assert lab.score() == (6, 10)


def test_a_reply_that_is_cut_off_under_a_raised_cap_puts_nothing_out_of_date(lab):
    lab.override = lambda call, seen: call.role == "answer" and call.number == 10 and Say("", end="truncated")
    lab.bank(bot=lab.table("skill-6", max_tokens=1000))
    lab.run()
    lab.settings["models"]["bot"]["max_tokens"] = 2000
    write_rows(sums(11))
    lab.run()
    assert not lab.run()


@pytest.mark.parametrize("is_same", [True, False])
def test_a_new_address_is_checked_with_a_few_questions(lab, is_same):
    lab.vendor.any_prefix = True
    lab.bank(60, bot=lab.table("skill-60"))
    lab.run()
    lab.settings["models"]["bot"]["base_url"] = f"{lab.vendor.url}/other/v1"
    lab.override = lambda call, seen: not is_same and call.role == "answer" and "No idea."
    calls = lab.run()
    assert "bot has a new address" in lab.told
    assert (calls["answer"], lab.score()) == ((16, (60, 60)) if is_same else (60, (0, 60)))
    assert not lab.run() and not lab.told


def answer_as(lab, version_of):
    """Has the bot report a version. Version 2 knows nothing."""
    current = {}

    def reply(call, seen):
        if call.model.startswith("skill"):
            current["version"] = version_of(call)
            return call.role == "answer" and current["version"] == "v2" and "No idea."
        return None

    lab.override = reply
    lab.reported = lambda call: current["version"] if call.model.startswith("skill") else None


def test_a_version_that_the_server_reports_between_runs_replaces_every_answer(lab):
    lab.bank()
    answer_as(lab, lambda call: "v1")
    lab.run()
    answer_as(lab, lambda call: "v2")
    write_rows(sums(11))
    assert lab.run()["answer"] == 11 and lab.score() == (0, 11)


def test_after_a_change_in_mid_run_the_old_versions_queue_is_not_paid_for(lab):
    lab.bank(40, bot=lab.table("skill-40", concurrency=1))
    answer_as(lab, lambda call: "v1" if lab.paid("answer").total() <= 5 else "v2")
    assert lab.run()["answer"] == 6 + 40 and lab.score() == (0, 40)
    assert not lab.run()


def test_a_version_that_flaps_is_asked_again_only_once(lab):
    versions = itertools.cycle(["v1", "v1", "v3"])
    lab.bank(20, bot=lab.table("skill-6", concurrency=1))
    answer_as(lab, lambda call: next(versions))
    assert lab.run()["answer"] == 2 + 20 and lab.score() == (6, 20)
    write_rows(sums(26))
    assert lab.run()["answer"] == 6


def test_a_new_answerer_alone_is_asked(lab):
    lab.bank()
    lab.run()
    lab.bank(bot=lab.table("skill-6"), new=lab.table("skill-8"))
    assert lab.run() == {"answer": 10, "grade": 4} and lab.told == "new is a new answerer."


def test_a_new_version_answers_the_askers_questions_and_none_is_written(lab):
    write_policy("refunds.md", range(100, 112))
    lab.probe()
    lab.run()
    faced = lab.score()[1]
    lab.settings["models"]["bot"]["version"] = "2"
    lab.override = lambda call, seen: call.role == "answer" and "No idea."
    assert lab.run() == {"answer": faced, "grade": 2 * faced} and lab.score() == (0, faced)
    assert len(list(lab.results.failures())) == faced


def test_a_tournaments_player_may_change_its_route_and_nothing_else(lab):
    write_policy("refunds.md", range(100, 112))
    lab.settings = {"players": ["ant", "bee"], "games": 1, "rounds": 2, "subject": {"documents": "docs"}}
    lab.seat(ant=lab.table("ant"), bee=lab.table("bee"))
    lab.run()
    lab.settings["models"]["ant"]["headers"] = {"X-Team": "qa"}
    assert not lab.run()
    lab.settings["models"]["ant"]["version"] = "2"
    with pytest.raises(ArenaError, match="ant's version was unset and is now 2"):
        lab.run()


def test_review_tells_an_earlier_versions_answer_from_the_one_that_counts(lab, command):
    lab.probe()
    write_policy("rules.md", range(12))
    lab.run()
    lab.seat(bot=lab.table("skill-7"))
    lab.run()
    headings = [line for line in command("review", "session.db", "1.1.1").out.splitlines() if "──" in line]
    assert headings == ["── bot, an earlier version", "── bot"]


def test_a_replay_does_not_open_on_a_weak_spot_that_has_been_fixed(lab):
    def titles():
        with Session(SESSION) as session:
            return [highlight.title for highlight in highlights(session.ledger(), {})]

    write_policy("rules.md", range(12))
    lab.probe()
    lab.override = lambda call, seen: call.role == "answer" and "No idea."
    lab.run()
    assert titles() == ["The weak spot"]
    lab.settings["models"]["bot"]["version"] = "fixed"
    lab.override = lambda call, seen: None
    lab.run()
    assert titles() == []
