"""A bank of sums, with functions as answerers and judges that check the sum."""

import json
import re
from pathlib import Path

import pytest

from harness.servers import MockVendor
from livingarena.engine.prompts import read_blocks
from tests.cli.conftest import command

__all__ = ["command"]


def write_sums(size, path="gold.csv"):
    rows = (f"What is {n} + 1?,{n + 1},{'Even' if n % 2 else 'Odd'}\n" for n in range(size))
    Path(path).write_text("question,gold,dimension\n" + "".join(rows))


def adder(misses=lambda n: False, form="{}", asked=None):
    def answer(question):
        if not (found := re.search(r"\d+", question)):
            return "Hello."
        n = int(found[0])
        if asked is not None:
            asked.append(n)
        return form.format(n + (2 if misses(n) else 1))

    return answer


@pytest.fixture
def judges(tmp_path, monkeypatch):
    """A mock server for judges, on which "strict" fails every answer and any other model grades correctly."""
    monkeypatch.chdir(tmp_path)

    def respond(seen):
        if "reply" not in (blocks := dict(read_blocks(seen.user))):
            return '{"status": "ok"}'
        right = (
            blocks["gold"] in (blocks["reply"], *re.findall(r"\d+", blocks["reply"]))
            and seen.model != "strict"
        )
        return json.dumps({"explanation": f"Said {seen.model}.", "verdict": "CORRECT" if right else "WRONG"})

    with MockVendor(respond) as vendor:
        vendor.grades = lambda: [seen.model for seen in vendor.seen if "<reply" in seen.user]
        yield vendor


@pytest.fixture
def bank(judges):
    def settings(judge="judge", **answerers):
        models = answerers | {judge: judges.settings("openai-compatible", judge)}
        return {"questions": "gold.csv", "answerers": list(answerers), "judges": [judge], "models": models}

    return settings
