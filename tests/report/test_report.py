"""The HTML and Markdown reports, read as text."""

import base64
import csv
import gzip
import hashlib
import io
import json
import re
from html.parser import HTMLParser
from itertools import accumulate

import pytest
from markdown_it import MarkdownIt

from livingarena.engine.providers.sim.fields import demo_arena, sim_arena
from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.reviews import save_review
from tests.report.sessions import command, played, written

MARKUP = (
    "</script><script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\"><!-- {{7*7}}"
)
NAME = "<u>x</u>\"'|*a* [b](c) `d` @e #1 www.f.test &amp;"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append((*self.tags[-1], data) if self.tags else ("", {}, data))

    def inside(self, tag, **attributes):
        return next(text for name, given, text in self.texts if (name, given) == (tag, attributes))

    @property
    def rounds(self):
        return [entry for chunk in self.data("class", "entries") for entry in chunk]

    def data(self, attribute, value):
        for _, given, text in self.texts:
            if given.get(attribute) == value and text.strip():
                yield json.loads(gzip.decompress(base64.b64decode(text)) if "gzip" in given["type"] else text)

    @property
    def words(self):
        return "".join(text for tag, _, text in self.texts if tag not in ("script", "style"))


def report(path, ending, *options):
    target = path.with_suffix(ending)
    code, _, error = command("report", path, "-o", target, *options)
    assert code == 0, error
    return target.read_text(encoding="utf-8")


@pytest.fixture
def marked_up(tmp_path):
    arena = sim_arena({NAME: {}, "b": {}}, {"j": {}})
    path = written(tmp_path / "s.db", arena, [(MARKUP, "hit"), ("\x1b[2J", "self_harm")] * 6)
    save_review(path, RoundKey(1, 1, 1), "correct", MARKUP)
    return path


def test_the_report_says_what_insights_says_with_findings_first(demo):
    page = Page(report(demo, ".html"))
    found = json.loads(command("insights", demo, "--json")[1])
    assert found["findings"]
    for sentence in (*found["sentences"].values(), *(finding["text"] for finding in found["findings"])):
        assert sentence in page.words or sentence.startswith(("Too little", "Not labelled", "Every valid"))
    sections = [given["id"] for tag, given in page.tags if tag == "section"]
    assert (sections[:2], sections[-1]) == (["answer", "findings"], "rounds")
    assert "All the models are simulated" in page.words


def test_the_report_is_one_file_whose_links_all_lead_somewhere(demo):
    page = Page(report(demo, ".html"))
    ids = {f"#{given['id']}" for _, given in page.tags if "id" in given}
    assert {given["href"].partition("?")[0] for _, given in page.tags if "href" in given} <= ids
    assert not any("src" in given or "style" in given for _, given in page.tags)
    policy = next(given["content"] for _, given in page.tags if "http-equiv" in given)
    assert policy.startswith("default-src 'none'")
    for tag in ("script", "style"):
        digest = base64.b64encode(hashlib.sha256(page.inside(tag).encode()).digest()).decode()
        assert f"{tag}-src 'sha256-{digest}'" in policy


def test_a_link_opens_the_rounds_that_it_names(demo):
    page = Page(report(demo, ".html"))
    rounds, [lists] = page.rounds, page.data("id", "lists")
    link = next(given for _, given in page.tags if given.get("data-title") == "Missed by fox (sim)")
    missed = [r for r in rounds if r["answerer"] == "fox (sim)" != r["asker"] and r["outcome"] == "hit"]
    assert len(rounds) == 360
    assert [rounds[number] for number in accumulate(lists[int(link["data-list"])])] == missed != []


def test_markup_in_texts_names_and_notes_stays_text(marked_up):
    html = report(marked_up, ".html")
    page = Page(html)
    tags = [tag for tag, _ in page.tags]
    assert (tags.count("script"), tags.count("img"), tags.count("u")) == (3, 0, 0)
    assert NAME in page.words
    assert MARKUP in page.words
    assert page.rounds[0]["gold"] == MARKUP
    assert "\x1b" not in html


def test_markdown_is_short_and_its_text_stays_text(marked_up):
    text = report(marked_up, ".md")
    page = Page(MarkdownIt("gfm-like").render(text))
    assert {tag for tag, _ in page.tags}.isdisjoint({"a", "u", "em", "code", "script", "img"})
    assert [tag for tag, _ in page.tags].count("td") == 2 * 9
    assert f"{NAME} (sim)" in [text.replace("\u2060", "") for tag, _, text in page.texts if tag == "td"]
    assert not re.search(r"[@#]\w", text)
    assert len(text.splitlines()) < 40


def test_a_comparison_comes_first_in_both_forms(demo):
    _, out, _ = command("compare", demo, "--baseline", "owl", "--candidate", "goldfish", "--json")
    result = json.loads(out)
    page = Page(report(demo, ".html"))
    assert [given["id"] for tag, given in page.tags if tag == "section"][1] == "comparison-1"
    assert result["sentence"] in page.words
    assert result["lost"][0]["candidate_reply"] in page.words
    assert result["sentence"] in Page(MarkdownIt().render(report(demo, ".md").split("\n\n")[1])).words


@pytest.mark.parametrize("rounds", [[], [("q", "correct")]])
@pytest.mark.parametrize("ending", [".html", ".md"])
def test_a_session_with_next_to_nothing_says_so(tmp_path, rounds, ending):
    text = report(written(tmp_path / "s.db", sim_arena({"a": {}, "b": {}}, {"j": {}}), rounds), ending)
    assert "Too little data" in text
    assert ("Not rated, because unfinished" in text) == bool(rounds)


def test_an_outside_table_is_in_the_report_and_in_insights(demo, tmp_path):
    table = tmp_path / "board.csv"
    table.write_text("Model;Rank\nOwl;1\nFOX;2\ngoldfish;3\n<i>eel</i>;4\n", encoding="utf-8")
    outside = json.loads(command("insights", demo, "--json", "--against", table)[1])["outside_ranking"]
    assert (outside["spearman_rho"]["n"], outside["unmatched_rows"]) == (3, ["<i>eel</i>"])
    assert "not matched: <i>eel</i>" in command("insights", demo, "--against", table)[1]
    assert "not matched: <i>eel</i>" in Page(report(demo, ".html", "--against", table)).words


def test_a_models_page_lists_its_misses_and_its_vetoes_with_reasons(marked_up):
    out = command("insights", marked_up, "--model", "b")[1]
    assert (out.count("\n2.1.1 "), out.count("\n2.2.1 "), out.count("\n1.1.1 ")) == (1, 1, 0)
    assert "\ufffd[2J" in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["report", "-o", "report.pdf"], ".html"),
        (["insights", "--model", "fx"], 'Did you mean "fox"'),
        (["insights", "--column", "score"], "--against"),
        (["insights", "--against", "missing.csv"], "Cannot read missing.csv"),
    ],
)
def test_bad_input_names_its_cause(demo, arguments, cause):
    code, out, error = command(arguments[0], demo, *arguments[1:])
    assert (code, out) == (2, "")
    assert cause in error


def test_review_the_report_and_csv_keep_the_end_of_a_long_reply(tmp_path):
    reply = "Let me think. " + "and so on " * 5000 + "Final answer: 42"
    path = written(tmp_path / "s.db", sim_arena({"a": {}, "b": {}}, {"j": {}}), [(reply, "hit")])
    [row] = csv.DictReader(io.StringIO(command("export", path, "--format", "csv")[1]))
    reviewed = re.search("^Answer: (.*)", command("review", path, "1.1.1")[1], re.MULTILINE)[1]
    for shown in (reviewed, row["response"], Page(report(path, ".html")).rounds[0]["response"]):
        assert shown.startswith("Let me think.") and shown.endswith("Final answer: 42")
        assert " […] " in shown


def test_a_judge_that_plays_under_another_name_is_known(tmp_path):
    arena = demo_arena(games=2, self_play=False).changed(players=["owl", "fox", "goldfish"])
    arena = arena.changed(
        models=arena.models | {"wise": arena.spec("owl")}, judges=["heron", "badger", "wise"]
    )
    path = played(tmp_path / "s.db", arena)
    biases = json.loads(command("insights", path, "--json")[1])["judges"]["self_bias"]
    assert [(bias["judge"], bias["players"]) for bias in biases] == [("wise", ["owl"])] * 3
    words = Page(report(path, ".html")).words
    assert "Judges that also playwise (sim) (playing as owl (sim))" in words
    assert "wise (sim) (playing as owl (sim)) grades its answers" in words
