"""A bank of sums and a folder of rules, with models on a loopback server whose every call is recorded."""

import csv
import json
import re
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import livingarena
from harness.servers import Say
from livingarena.engine.operations.jobs import plan_tournament
from livingarena.engine.prompts import read_blocks

SESSION = Path("session.db")
RULE = r"Rule (\d+) has the code (\w+)\."
JUDGES = ("judge-a", "judge-b", "judge-c")


class Call(NamedTuple):
    model: str
    role: str
    number: int | None
    """The first number in the question."""


class Lab:
    """The model "skill-N" is right on the sums below N, and on every rule. The judge "strict" rejects all."""

    def __init__(self):
        self.calls = []
        self.reported = lambda call: None
        """Gives the version that the server reports."""
        self.override = lambda call, seen: None
        self.settings = {}
        self._asked = set()

    def table(self, model, **more):
        return self.vendor.settings("openai-compatible", model, **more)

    def seat(self, judges=JUDGES, **models):
        self.settings["judges"] = list(judges)
        known = self.settings.get("models", {})
        self.settings["models"] = {name: self.table(name) for name in judges} | known | models

    def bank(self, size=10, **answerers):
        answerers = answerers or {"bot": self.table("skill-6")}
        write_rows(sums(size))
        self.settings |= {"questions": "gold.csv", "answerers": list(answerers)}
        self.seat(**answerers)

    def probe(self, **settings):
        self.settings |= {"askers": ["asker"], "answerers": ["bot"], "games": 2, "rounds": 6}
        self.settings |= {"subject": {"documents": "docs", "kinds": ["direct"]}} | settings
        self.seat(asker=self.table("asker"), bot=self.table("skill-6"))

    def run(self, session=SESSION):
        """Brings the session up to date. Gives the calls that this took, by role, without trial calls."""
        self.estimate = livingarena.estimate(self.settings, session)
        self.calls.clear()
        run = self._start(session)
        run.start().result()
        assert not run.stopped, run.stopped
        assert run.outlook in ((), self.estimate.outlook) and bool(run.outlook) == bool(self.estimate.changes)
        self.told = " ".join(self.estimate.changes)
        self.results = livingarena.open_session(session)
        return Counter(call.role for call in self.calls if call.role != "check")

    def kill(self, when):
        """Runs until `when` holds of a saved fact, and leaves the file as a kill at that moment would."""
        self.calls.clear()
        run, copy = self._start(SESSION), Path("killed.db")

        def watch(facts):
            if not copy.exists() and any(map(when, facts)):
                with closing(sqlite3.connect(SESSION)) as live, closing(sqlite3.connect(copy)) as saved:
                    live.backup(saved)
                run.abort()

        run.start(watch).result()
        if killed := copy.exists():
            for part in Path().glob(f"{SESSION}*"):
                part.unlink()
            copy.rename(SESSION)
        return killed

    def _start(self, session):
        return plan_tournament(livingarena.load_arena(self.settings), session).run()

    def score(self, name="bot"):
        row = self.results.standings()[name]
        return row.correct, row.faced

    def golds(self):
        """The gold answers of the questions that count now."""
        self.results.export("questions.jsonl", "questions")
        return {json.loads(line)["target"] for line in Path("questions.jsonl").read_text().splitlines()}

    def paid(self, role):
        return Counter(call.model for call in self.calls if call.role == role)

    def write_arena(self):
        """The settings as an arena file, for the commands."""

        def toml(value):
            if isinstance(value, dict):
                return "{" + ", ".join(f'"{key}" = {toml(inner)}' for key, inner in value.items()) + "}"
            return json.dumps(value)

        Path("arena.toml").write_text("".join(f"{key} = {toml(v)}\n" for key, v in self.settings.items()))
        return "arena.toml"

    def respond(self, seen):
        blocks = dict(read_blocks(seen.user))
        question = blocks.get("question") or seen.user.strip().rpartition("\n\n")[2]
        role = "answer" if re.search(r"What|Which", question, re.IGNORECASE) else "check"
        if "This is round" in seen.user:
            role = "ask"
        elif "gold" in blocks:
            role = "grade" if "reply" in blocks else "validate"
        number = re.search(r"\d+", question)
        self.calls.append(call := Call(seen.model, role, int(number[0]) if number else None))
        reply = self.override(call, seen) or getattr(self, f"_{role}")(call, seen, blocks)
        return Say(reply, model=self.reported(call)) if isinstance(reply, str) else reply

    def _check(self, call, seen, blocks):
        return '{"status": "ok"}'

    def _ask(self, call, seen, blocks):
        dealt = "\n".join(text for tag, text in read_blocks(seen.user) if tag == "passage")
        rules = list(re.finditer(RULE, dealt))
        rule = next((rule for rule in rules if rule[0] not in self._asked), rules[0])
        self._asked.add(rule[0])
        asked = {"quote": rule[0], "question": f"Which code has rule {rule[1]}?", "answer": rule[2]}
        return json.dumps({"plan": "Ask.", "category": "", "verification": "It says so."} | asked)

    def _validate(self, call, seen, blocks):
        verdict = "INVALID" if "repealed" in blocks["passage"] else "VALID"
        category = seen.schema["properties"].get("category", {}).get("enum", [""])[0]
        return json.dumps({"explanation": "Read.", "category": category, "verdict": verdict})

    def _answer(self, call, seen, blocks):
        if codes := dict(re.findall(RULE, seen.user)):
            return reply_with(codes[str(call.number)])
        skill = int(re.search(r"\d+", seen.model)[0])
        return reply_with(call.number + 1 if call.number < skill else "unknown")

    def _grade(self, call, seen, blocks):
        right = blocks["reply"] == reply_with(blocks["gold"]) and seen.model != "strict"
        return json.dumps({"explanation": "Compared.", "verdict": "CORRECT" if right else "WRONG"})


def reply_with(value):
    """A reply that takes judges to grade, since it has no final answer."""
    return f"Perhaps {value}, or so I think."


def sums(size):
    return [{"id": f"q{n}", "question": f"What is {n} plus one?", "gold": str(n + 1)} for n in range(size)]


def write_rows(rows, path="gold.csv"):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def write_policy(name, numbers, letter="G", remark=""):
    """A document with one passage for each rule."""
    (path := Path("docs", name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "".join(f"## Part {n}\n\nRule {n} has the code {letter}{n}. {remark}\n\n" for n in numbers)
    )


def nth(kind, count):
    """A test for `Lab.kill` that holds of the so-manieth fact of a kind."""
    seen = []

    def reached(fact):
        seen.extend([fact] if isinstance(fact, kind) else [])
        return len(seen) >= count

    return reached
