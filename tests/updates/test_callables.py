import functools
import os
import subprocess
import sys
from pathlib import Path

import pytest

from livingarena.engine.sessions.callables import callable_digests
from livingarena.engine.sessions.sources import edited_sources
from tests.updates.lab import reply_with

SETTINGS = {
    "a constant": "def bot(q): return len(q) < {}",
    "a tuple of constants": "def bot(q): return q in ('a', '{}')",
    "a set of constants": "def bot(q): return q in {{'a', '{}'}}",
    "a global": "K = {}\ndef bot(q): return K",
    "a dictionary": "CONFIG = {{'search': {{'top_k': {}}}}}\ndef bot(q): return CONFIG['search']",
    "a list": "STOP = ['a', '{}']\ndef bot(q):\n    found = []\n    found.append(q)\n    return STOP",
    "a path": "from pathlib import Path\nINDEX = Path('index-{}')\ndef bot(q): return INDEX",
    "a default": "def bot(q, k={}): return k",
    "a closure": "def make(k): return lambda q: k\nbot = make({})",
    "a partial": "import functools\ndef ask(k, q): return k\nbot = functools.partial(ask, [{}])",
    "a keyword": "import functools\ndef ask(q, o): return o\nbot = functools.partial(ask, o={{'k': {}}})",
    "a helper": "def search(q): return {}\ndef bot(q): return search(q)",
    "a helper in a table": "TOOLS = {{'a': lambda q: {}}}\ndef bot(q): return TOOLS['a'](q)",
    "a cached helper": "import functools\n@functools.cache\ndef find(q): return {}\ndef bot(q): find(q)",
    "an attribute": "class B:\n def __init__(s, k): s.k = k\n def __call__(s, q): s.k\nbot = B({})",
    "a slot": "class B:\n __slots__ = 'k',\n def ask(self, q): self.k\nb = B()\nb.k = {}\nbot = b.ask",
    "a base class": "class A:\n k = {}\nclass B(A):\n def ask(self, q): self.k\nbot = B().ask",
    "a namespace": "import argparse\nargs = argparse.Namespace(k={})\ndef bot(q): return args.k",
}
STATE = {
    "a count": "n = 0\ndef bot(q):\n    global n\n    n += 1",
    "a log": "asked = []\ndef bot(q): asked.append(q)",
    "a cache": "cache = {}\ndef bot(q): cache[q] = 1",
    "a tally": "stats = {'n': 0}\ndef bot(q): stats['n'] += 1",
    "a helper's log": "log = []\ndef note(q): log.append(q)\ndef bot(q): return len(log), note(q)",
    "a default": "def bot(q, cache={}): cache.setdefault(q, 1)",
    "a partial": "import functools\ndef ask(log, q): log.append(q)\nbot = functools.partial(ask, [])",
    "attributes": "class B:\n def __init__(self): self.n, self.seen = 0, {}\n"
    " def __call__(self, q):\n  self.n += 1\n  self.seen[q] = self.last = q\nbot = B()",
    "a cached property": "import functools\nclass B:\n @functools.cached_property\n def index(self): 1\n"
    " def ask(self, q): self.index\nbot = B().ask",
}


def defined(source):
    """The `bot` of a script or of a notebook's cell."""
    exec(source, names := {"__name__": "__main__"})
    return names["bot"]


def edits(before, after):
    return edited_sources(callable_digests(defined(before)), callable_digests(defined(after)))


@pytest.mark.parametrize("source", SETTINGS.values(), ids=SETTINGS)
def test_a_change_is_seen_in(source):
    assert edits(source.format(3), source.format(5))
    assert not edits(source.format(3), f"# A comment.\nOTHER = 1\n{source.format(3)}")


@pytest.mark.parametrize("source", STATE.values(), ids=STATE)
def test_what_a_bot_changes_as_it_answers_is_no_change_to_it(source):
    before = callable_digests(bot := defined(source))
    bot("What?")
    assert callable_digests(bot) == before


def test_a_new_key_is_no_change():
    source = "API_KEY = '{0}'\nCONFIG = {{'auth_token': '{0}'}}\ndef bot(q): return API_KEY, CONFIG"
    assert not edits(source.format("old"), source.format("new"))


def test_a_module_that_is_imported_on_first_use_counts_with_those_that_it_imports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("search").mkdir()
    Path("search/__init__.py").write_text("from . import limits")
    bot, digests = defined("def bot(q):\n    import search"), []
    for limit in (3, 5):
        Path("search/limits.py").write_text(f"K = {limit}")
        digests.append(callable_digests(bot))
    assert edited_sources(*digests) == ["<search.limits>"]


def test_the_digests_are_the_same_in_every_process():
    code = """
from livingarena.engine.sessions.callables import callable_digests
WORDS, THING = {"a", "b", "c", "d"}, object()
print(callable_digests(lambda q: (q in {"e", "f", "g"}, WORDS, THING)))
"""
    printed = {
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(printed) == 1


def adder(question, options):
    number = int("".join(filter(str.isdigit, question)) or 0)
    return reply_with(number + 1 if number < options["skill"] else "unknown")


def test_a_callable_with_another_value_is_asked_again_and_the_run_names_the_value(lab):
    for skill, paid in ((6, 10), (6, 10), (3, 20)):
        lab.bank(bot=functools.partial(adder, options={"skill": skill}))
        lab.run()
        assert (lab.score(), lab.results.spend().of("bot", "answer").calls) == ((skill, 10), paid)
    assert "since the value of options changed" in lab.told
