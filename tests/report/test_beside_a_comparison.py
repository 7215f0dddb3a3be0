"""A comparison changes nothing but its own section and the spend."""

import json
import re
import shutil
from dataclasses import replace
from typing import get_args

import pytest

from livingarena.engine.play.opening import started
from livingarena.engine.providers.sim.fields import demo_arena
from livingarena.engine.rules.facts import GamePlanned, ModelNoted, RunEnded
from livingarena.engine.sessions.exports import Format
from livingarena.engine.sessions.reader import Session
from livingarena.engine.sessions.searching import search
from livingarena.engine.sessions.writer import Writer
from livingarena.tui.insights.insight_pages import read_insights
from tests.report.sessions import command, played
from tests.report.test_report import Page, report

WITHOUT_COMPARISONS = sorted(set(get_args(Format)) - {"answers", "failures"})
GUEST = '[models.guest]\nprovider = "sim"\nmodel = "guest"\ntraits = { skill = -2 }\n'


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    """Three games, and the same with a comparison that had more questions written."""
    folder = tmp_path_factory.mktemp("beside")
    arena = demo_arena(games=1, self_play=False, rounds=3).changed(players=["owl", "fox", "goldfish"])
    before, after = folder / "before" / "s.db", folder / "after" / "s.db"
    for path in (before, after):
        path.parent.mkdir()
    shutil.copy(played(before, arena), after)
    config = folder / "guest.toml"
    config.write_text(GUEST, encoding="utf-8")
    models = ("--baseline", "owl", "--candidate", "guest", "--config", config)
    _, out, error = command("compare", after, *models, "--margin", "20", "--write-more", "--json")
    assert out, error
    with Session(after) as session:
        assert session.facts(GamePlanned, "origin = 'compare'")
        later = replace(started(session.arena), at=2e9, version="99", plays=False)
    with Writer(after) as writer:
        notes = [ModelNoted(name, "adjusted", f"{name} was adjusted.") for name in ("guest", "heron")]
        writer.write(later, *notes, RunEnded(2e9, None))
    return before, after, json.loads(out)


def outputs(path):
    def printed(name, *options):
        code, out, error = command(name, path, *options)
        assert code == 0, error
        return out

    table = json.loads(printed("standings", "--json"))
    return {
        "standings": re.sub("Spent: .*", "", printed("standings")),
        "table": {key: value for key, value in table.items() if not key.endswith("_usd")},
        "insights": (
            printed("insights"),
            printed("insights", "--json"),
            printed("insights", "--model", "owl"),
        ),
        **{format: printed("export", "--format", format) for format in WITHOUT_COMPARISONS},
    }


def test_a_comparison_does_not_change_what_commands_print(sessions):
    before, after, _ = sessions
    assert outputs(after) == outputs(before)
    queues = [
        {tuple(line.split()) for line in command("review", path)[1].splitlines()} for path in (before, after)
    ]
    assert queues[0] <= queues[1]


def test_the_report_is_the_same_outside_the_comparison_and_the_cost(sessions):
    def rest(path):
        html = report(path, ".html")
        # What comes before the findings leads with the comparison, and its links take the first numbers.
        for part in (
            r'<nav .*?(?=<section id="(findings|players)")',
            r' data-list="\d+"|<script type=.*?</script>',
            r'<form id="filters">.*?(?=<button id="more")',
            r"<h3>Cost</h3>.*?</article>",
            r"\$[\d.,]+(?= · )",
        ):
            html = re.sub(part, "", html, flags=re.DOTALL)
        return html

    before, after, result = sessions
    assert rest(after) == rest(before)
    old, new = (Page(report(path, ".html")).rounds for path in (before, after))
    assert [entry for entry in new if "comparison" not in entry] == old
    words = Page(report(after, ".html")).words
    assert "3 games" in words and result["lost"]
    assert all(loss["question"] in words for loss in result["lost"])


def test_a_comparison_does_not_change_the_apps_pages_or_its_search(sessions):
    before, after = (read_insights(path, None, None) for path in sessions[:2])
    assert (after.standings, after.insights) == (before.standings, before.insights)
    assert (len(before.comparisons), len(after.comparisons)) == (0, 1)
    with Session(sessions[0]) as old, Session(sessions[1]) as new:
        said = {
            text for (text,) in new.rows("SELECT text FROM answers WHERE answerer = 'guest' AND game <= 3")
        }
        assert said and all(search(new, text) == search(old, text) for text in said)


def test_a_question_that_was_written_for_a_comparison_can_be_read_and_struck(sessions, tmp_path):
    path = shutil.copy(sessions[1], tmp_path / "s.db")
    with Session(path) as session:
        written = next(
            scored
            for scored in session.ledger(with_comparisons=True).rounds
            if scored.key.game > 3 and scored.outcome != "self_harm"
        )
        question = session.transcript(written.key).attempts[1].question.question
    name = ".".join(map(str, written.key))
    assert question in command("review", path, name)[1]
    assert "counts as self_harm" in command("review", path, name, "strike")[1]
    assert name in command("review", path)[1]
    assert outputs(path) | {"review": ""} == outputs(sessions[0]) | {"review": ""}
