"""What a dry run, the start of a run and the API's estimate say."""

import pytest

from tests.updates.lab import JUDGES, SESSION, sums, write_policy, write_rows

CHANGES = {
    "rows added": lambda lab: write_rows(sums(130)),
    "gold corrected": lambda lab: write_rows([row | {"gold": "0"} for row in sums(30)] + sums(100)[30:]),
    "a new panel": lambda lab: lab.seat(["judge-d", "judge-e", "judge-f"]),
    "a new first judge": lambda lab: lab.seat(["judge-d", *JUDGES[1:]]),
    "a new last judge": lambda lab: lab.seat([*JUDGES[:2], "judge-d"]),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_the_estimate_of_an_update_is_close_to_its_calls(lab, change):
    lab.bank(100)
    lab.run()
    change(lab)
    lab.run()
    assert len(lab.calls) <= lab.estimate.calls <= len(lab.calls) + 6


def test_the_estimate_of_new_text_is_close_to_its_calls(lab):
    write_policy("refunds.md", range(100, 130))
    lab.probe(games=4)
    lab.run()
    write_policy("billing.md", range(200, 230))
    lab.run()
    assert lab.estimate.calls == pytest.approx(len(lab.calls), rel=0.25)


def test_a_dry_run_says_what_the_run_then_says_and_changes_nothing(lab, command):
    lab.bank()
    lab.run()
    write_rows(sums(12)[1:])
    lab.settings["models"]["bot"]["version"] = "2"
    before, arguments = SESSION.read_bytes(), ("run", lab.write_arena(), "--session", SESSION)
    lab.calls.clear()
    lines = command(*arguments, "--dry-run").out.splitlines()
    assert lines[:2] == [
        "Your questions: 2 added, 1 removed or reworded.",
        "bot is a new version, since version was unset and is now 2. That puts 9 saved answers out of date.",
    ]
    assert lines[2].startswith("To do: 2 questions, about ")
    assert not lab.calls and SESSION.read_bytes() == before
    assert "\n".join(lines[:3]) in command(*arguments).err
    assert command(*arguments, "--dry-run").out == "The session is up to date, and no call is needed.\n"


def test_a_dry_run_of_a_change_that_needs_no_call_does_not_call_the_session_up_to_date(lab, command):
    lab.bank()
    lab.run()
    write_rows(sums(9))
    told = command("run", lab.write_arena(), "--session", SESSION, "--dry-run").out
    assert told == "Your questions: 1 removed or reworded.\nNo call is needed for that.\n"


def test_a_dry_run_makes_no_session(lab, command):
    lab.bank()
    assert command("run", lab.write_arena(), "--session", SESSION, "--dry-run").out.startswith("To do: 10 q")
    assert not SESSION.exists()
