"""Makes `format-2.tar.xz`: a session of each kind, its files, and what its own release showed of it.

Run it as a script with the release at commit 3f001dc installed. All models are simulated, or Python bots.
"""

import json
import os
import shutil
import sqlite3
import tarfile
import tempfile
import warnings
from contextlib import closing
from pathlib import Path

from shown import shown

import livingarena
from livingarena.engine.operations.jobs import plan_comparison, plan_tournament
from livingarena.engine.rules.facts import VoteCast

HERE = Path(__file__).resolve().parent
BOT = """import re


def answer(question):
    number = int((re.findall(r"\\d+", question) or [0])[0])
    return f"I make it {number + (2 if number % 4 == 0 else 1)}, or so."
"""


def simulated(*names):
    return [f"sim:{name}" for name in names]


def slow(name):
    return {"provider": "sim", "model": name, "concurrency": 1, "traits": {"verbatim": 0, "latency": 0.05}}


def stop_after(plan, votes):
    run, seen = plan.run(), []

    def count(facts):
        seen.extend(fact for fact in facts if isinstance(fact, VoteCast))
        if len(seen) >= votes:
            run.stop()

    run.start(count).result()
    assert run.stopped


def saved(name, arena):
    Path(f"{name}.arena.json").write_text(json.dumps(arena))
    return livingarena.load_arena(arena)


def adaptive():
    settings = {"pairing": "adaptive", "rounds": 3, "max_games": 13, "tolerance": 0}
    arena = saved("adaptive", {"players": simulated("ant", "bee", "cat", "dog")} | settings)
    results = livingarena.run(arena, "adaptive.db")
    valid = [row for row in results.rounds() if row["outcome"] != "self_harm"]
    first, second = ((row["game"], row["match"], row["round"]) for row in (valid[0], valid[3]))
    results.review(first, "strike", "Unfair.")
    results.review(second, "wrong" if valid[3]["outcome"] == "correct" else "correct")
    results.compare("sim:ant", "sim:eel", margin=20)
    results.retire("sim:judge-2", "sim:judge-9")
    results.compare("sim:ant", "sim:fox", margin=20)


def bank(arena):
    results = livingarena.run(saved("bank", arena), "bank.db")
    results.review("0.1.2", "strike")
    missed = next(row for row in results.answers() if not row["correct"] and row["id"].startswith("0."))
    results.review(missed["id"], "correct", "Fine.", missed["answerer"])
    results.compare("sim:ant", "sim:cat", margin=20)
    right = next(row for row in results.answers() if row["answerer"] == "sim:cat" and row["correct"])
    results.review(right["id"], "wrong", "", "sim:cat")
    stop_after(plan_comparison(Path("bank.db"), "sim:ant", "eel", {"eel": slow("eel")}, margin=0.2), 4)


def rejudged():
    """The bank after a judge was replaced, which had its later comparisons grade saved replies again."""
    shutil.copy("bank.db", "rejudged.db")
    shutil.copy("bank.arena.json", "rejudged.arena.json")
    results = livingarena.open_session("rejudged.db").retire("sim:judge-1", "sim:judge-8")
    results.compare("sim:ant", "sim:dog", margin=20)
    results.compare("sim:cat", "sim:bee", margin=20)


def stopped(arena):
    models = {name: slow(name) for name in ("ant", "bee")}
    arena = saved("stopped", arena | {"answerers": list(models), "models": models})
    stop_after(plan_tournament(arena, "stopped.db"), 45)


def bot():
    Path("bot.py").write_text(BOT)
    Path("sums.csv").write_text("question,gold\n" + "".join(f"What is {n} + 1?,{n + 1}\n" for n in range(12)))
    models = {"bot": {"provider": "python", "model": "bot.py:answer"}}
    arena = {"questions": "sums.csv", "answerers": ["bot"], "judges": ["sim:judge-1"], "models": models}
    livingarena.run(saved("bot", arena), "bot.db")
    # The session names the bot by its absolute path, which would be that of a temporary folder.
    with closing(sqlite3.connect("bot.db", isolation_level=None)) as db:
        db.execute("UPDATE runs_started SET arena = replace(arena, ?, '')", [f"{Path.cwd()}/"])
        db.execute("VACUUM")


def write_questions():
    source = livingarena.run({"players": simulated("x", "y"), "games": 1}, "source.db")
    rows = [row for row in source.rounds() if row["outcome"] != "self_harm"]
    lines = (
        json.dumps({"question": r["question"], "gold": r["gold"], "topic": r["dimension"]}) for r in rows
    )
    Path("gold.jsonl").write_text("\n".join(lines))
    Path("source.db").unlink()


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def main():
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
        os.chdir(folder)
        os.environ["LIVINGARENA_HOME"] = home
        shutil.copytree(HERE.parents[2] / "examples/support/policies", "policies")
        write_questions()
        probe = {"askers": simulated("owl"), "answerers": simulated("ant", "bee"), "games": 1, "rounds": 4}
        probe |= {"questions": "gold.jsonl", "subject": {"documents": "policies"}}
        adaptive()
        bank(probe)
        rejudged()
        stopped(probe)
        bot()
        for path in Path().glob("*.db"):
            path.with_suffix(".shown.json").write_text(json.dumps(shown(path)))
        with tarfile.open(HERE / "format-2.tar.xz", "w:xz") as archive:
            for path in sorted(Path().iterdir()):
                if path.name != "__pycache__":
                    archive.add(path, filter=without_owner)


if __name__ == "__main__":
    main()
