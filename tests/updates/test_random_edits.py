"""After any edits, runs and kills, a bank shows what a fresh session on the final files shows."""

import json
import re
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

import livingarena
from livingarena.engine.rules.facts import AnswerGiven, AnswerGraded, CallEnded, RunStarted, VoteCast
from tests.tui.conftest import screen_text, until
from tests.tui.watching import watching
from tests.updates.lab import JUDGES, SESSION, nth, sums, write_rows

FRESH = Path("fresh.db")
TOPICS = ("Small", "Large", "Odd")


class Editor:
    """Makes random edits to a bank's rows, answerers and panel. Small ranges bring old states back."""

    def __init__(self, lab, seed):
        self.lab, self.rng = lab, Random(seed)
        self.rows = [row | {"topic": TOPICS[n % 3]} for n, row in enumerate(sums(16))]
        self.removed = [self.rows.pop() for _ in range(4)]
        lab.bank(ant=lab.table("skill-6"), bee=lab.table("skill-11"))
        write_rows(self.rows)

    def edit(self):
        edits = [getattr(self, name) for name in dir(self) if name.startswith("edit_")]
        self.rng.choice(edits)(self.rng.choice(self.rows))
        write_rows(self.rows)

    def edit_gold(self, row):
        row["gold"] = str(int(row["id"][1:]) + 1) if row["gold"] == "unknown" else "unknown"

    def edit_wording(self, row):
        row["question"] = f"What is {row['id'][1:]} {self.rng.choice(['and', 'plus'])} one?"

    def edit_topic(self, row):
        row["topic"] = self.rng.choice(TOPICS)

    def edit_by_deleting(self, row):
        self.rows.remove(row)
        self.removed.append(row)

    def edit_by_adding(self, row):
        self.rows += [self.removed.pop()] if self.removed else []

    def edit_order(self, row):
        self.rng.shuffle(self.rows)

    def edit_answerer(self, row):
        name = self.rng.choice(["ant", "bee"])
        self.lab.settings["models"][name] = self.lab.table(f"skill-{self.rng.choice([3, 6, 11])}")

    def edit_panel(self, row):
        self.lab.seat(self.rng.choice([JUDGES, ["judge-d"], ["strict", *JUDGES[1:]], ["strict"]]))


def edit_run_and_kill(lab, seed):
    editor = Editor(lab, seed)
    for _ in range(5):
        kind = editor.rng.choice([None, None, RunStarted, CallEnded, AnswerGiven, VoteCast, AnswerGraded])
        lab.kill(nth(kind, editor.rng.randint(1, 12))) if kind else lab.run()
        for _ in range(3):
            editor.edit()
    lab.run()
    assert not lab.run()
    lab.run(FRESH)


# Two sessions never take the same time over an answer, so times are left out of what is compared.
NO_TIMES = {"seconds_p50": None, "seconds_p95": None}


def without_times(text):
    return re.sub(r" *\\?<?[\d.]+ s\b *", " ", text)


def from_the_api(path):
    results = livingarena.open_session(path)
    kept = ("id", "answerer", "question", "gold", "dimension", "source", "response", "correct")
    answers = sorted([row[name] for name in kept] for row in results.answers())
    dimensions = {name: player.dimensions for name, player in results.insights().players.items()}
    table = results.standings()
    players = tuple(replace(row, **NO_TIMES) for row in table.players)
    return replace(table, players=players), answers, dimensions


def from_the_report(path):
    """The report's first table, which is the standings."""
    livingarena.open_session(path).report("report.md")
    return without_times(re.search(r"(^\|.*\n)+", Path("report.md").read_text(), re.MULTILINE)[0])


async def from_the_app(path):
    async with watching(path) as (pilot, _):
        await pilot.press("$")
        row = re.compile(r"(?:ant|bee) +\d+(?:\.\d)?%.*")
        await until(pilot, lambda: len(row.findall(screen_text(pilot.app))) >= 2)
        await until(pilot, lambda: "…" not in "".join(row.findall(screen_text(pilot.app))))
        return [without_times(line).split() for line in row.findall(screen_text(pilot.app))]


@pytest.mark.parametrize("seed", range(6))
def test_the_api_the_commands_and_the_report_agree_with_a_fresh_session(lab, command, seed):
    edit_run_and_kill(lab, seed)
    assert from_the_api(SESSION) == from_the_api(FRESH)
    updated, fresh = (json.loads(command("standings", path, "--json").out) for path in (SESSION, FRESH))
    assert [row | NO_TIMES for row in updated["players"]] == [row | NO_TIMES for row in fresh["players"]]
    assert all(row["faced"] for row in fresh["players"])
    assert from_the_report(SESSION) == from_the_report(FRESH) and "bee" in from_the_report(FRESH)


@pytest.mark.parametrize("seed", [6, 7])
async def test_the_app_agrees_with_a_fresh_session(lab, seed):
    edit_run_and_kill(lab, seed)
    assert await from_the_app(SESSION) == await from_the_app(FRESH)
