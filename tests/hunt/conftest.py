import json
import random
from textwrap import dedent

import pytest

from harness.documents import paragraph, write
from tests.cli.conftest import command

__all__ = ["command"]

FILES = [
    f"{folder}/{folder}-{n}{ending}"
    for folder in ("hr", "it", "law")
    for n, ending in enumerate((".md", ".html"))
]
FILES += ["hr/hr-2.md", "it/it-2.html"]
BOT = r"""
import json, pathlib, re

PAGES = json.loads((pathlib.Path(__file__).parent / "pages.json").read_text())


def search(question, is_indexed):
    before, _, after = question.partition("“")[2].partition("”")[0].partition("____")
    for path, pages in PAGES.items():
        for number, page in enumerate(pages):
            found = re.search(re.escape(before) + r"(\w+)" + re.escape(after), page)
            if found and is_indexed(path, number):
                return {"answer": found[1], "contexts": [page]}
    return {"answer": "Something else.", "contexts": ["Nothing of use."]}


def sound(question):
    return search(question, lambda path, page: True)


def no_html(question):
    return search(question, lambda path, page: not path.endswith(".html"))


def no_html_either(question):
    return no_html(question)


def one_file(question):
    return search(question, lambda path, page: path != "it/it-0.md")


def first_pages(question):
    return search(question, lambda path, page: page == 0)


def needs_exact_words(question):
    return "I don't know." if "which year" in question else sound(question)
"""
BOTS = ("sound", "no_html", "no_html_either", "one_file", "first_pages", "needs_exact_words")


@pytest.fixture
def probe(tmp_path, command):
    """Probes one of the bots with simulated askers, into s.db. Its arena file is arena.toml."""
    pages = {name: [paragraph(random.Random(f"{name} {n}"), 4) for n in range(5)] for name in FILES}
    for name, texts in pages.items():
        (tmp_path / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        write(tmp_path / "docs" / name, [[text] for text in texts])
    (tmp_path / "pages.json").write_text(json.dumps(pages))
    (tmp_path / "bot.py").write_text(BOT)

    def run(bot, games=4, kinds=("direct",), price=""):
        settings = f"""
            askers = ["asker"]
            judges = ["sim:judge-1"]
            answerers = ["{bot}"]
            games = {games}
            subject = {{ documents = "docs", kinds = {json.dumps(kinds)} }}
            models.asker = {{ provider = "sim", model = "asker-1"{price} }}
        """
        tables = (f'models.{name} = {{ provider = "python", model = "bot.py:{name}" }}\n' for name in BOTS)
        (tmp_path / "arena.toml").write_text(dedent(settings) + "".join(tables))
        ran = command("run", "arena.toml", "--session", "s.db")
        assert ran.code == 0, ran.err
        return tmp_path / "s.db"

    return run


@pytest.fixture
def hunt(command):
    def run(bot, *more, session="s.db", code=0):
        limit = () if "--questions" in more else ("--questions", 60)
        ran = command("hunt", session, "--model", bot, "--config", "arena.toml", "--json", *limit, *more)
        assert ran.code == code, ran.err
        return json.loads(ran.out)

    return run
