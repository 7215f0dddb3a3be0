"""The example workflow's shell steps, run as GitHub's runner runs them, against a fake `gh`."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import pytest
import yaml

from harness.servers import MockVendor
from livingarena.engine.sessions.reader import Session

ROOT = Path(__file__).parents[1]
JOB = yaml.safe_load((ROOT / "examples/gate/nightly.yml").read_text("utf-8"))["jobs"]["gate"]
ARENA = """
questions = "questions.csv"
answerers = ["production"]
judges = ["sim:judge"]
[models.production]
provider = "openai-compatible"
model = "good"
base_url = "{}"
price = {{ input = 0, output = 0 }}
"""
pytestmark = pytest.mark.skipif(not shutil.which("jq") or os.name != "posix", reason="It needs bash and jq.")


class Night(NamedTuple):
    codes: dict[str, int]
    """The exit code of each step that ran, by the first word of its name."""
    summary: str
    folder: Path


class Repository:
    def __init__(self, folder, address):
        self.folder, self.address, self.release = folder, address, folder / "release"
        self.release.mkdir()
        gh = folder / "gh"
        gh.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{ROOT / "tests/fake_gh.py"}" "$@"\n')
        gh.chmod(0o755)
        self.step = None

    def assets(self):
        return sorted(path.name for path in self.release.glob("[!.]*"))

    def night(self, number, checkpoint, **variables):
        work = Path(tempfile.mkdtemp(dir=self.folder))
        (work / "evals").mkdir()
        (work / "evals/arena.toml").write_text(ARENA.format(self.address))
        rows = "".join(f"What follows {n}?,{n + 1}\n" for n in range(200))
        (work / "evals/questions.csv").write_text(f"question,answer\n{rows}")
        path = os.pathsep.join((str(self.folder), str(Path(sys.executable).parent), os.environ["PATH"]))
        environment = {
            **os.environ,
            "PATH": path,
            "RELEASE": str(self.release),
            "GITHUB_STEP_SUMMARY": str(work / "shown.md"),
            "BASELINE": "production",
            "CANDIDATE": f"nightly-{number}",
            "CHECKPOINT": checkpoint,
            "ENDPOINT": self.address,
            "KEEP": str(JOB["env"]["KEEP"]),
            **variables,
        }
        codes, passed = {}, set()
        for step in (step for step in JOB["steps"] if "name" in step):
            if _applies(step.get("if"), codes, passed):
                (script := work / "step.sh").write_text(step["run"])
                self.step = subprocess.Popen(["bash", "-e", script], cwd=work, env=environment)
                codes[step["name"].split()[0]] = self.step.wait(120)
                if self.step.returncode == 0:
                    passed.add(step.get("id"))
        return Night(codes, (work / "shown.md").read_text("utf-8"), work)


def _applies(condition, codes, passed):
    if condition is None:
        return not any(codes.values())
    needed = re.fullmatch(r"always\(\)(?: && steps\.(\w+)\.outcome == 'success')?", condition)[1]
    return needed is None or needed in passed


@pytest.fixture
def repository(tmp_path):
    calls, lock = [], threading.Lock()

    def respond(seen):
        if seen.model.startswith("SIG"):
            with lock:
                calls.append(seen)
                # The runner signals the step's own process, and none of its children.
                if len(calls) == 30:
                    found.step.send_signal(signal.Signals[seen.model])
        asked = re.search(r"What follows (\d+)", seen.user)
        return f"Final answer: {int(asked[1]) + 1}" if asked and seen.model != "bad" else "No idea."

    with MockVendor(respond) as vendor:
        found = Repository(tmp_path, vendor.settings("openai-compatible", "good")["base_url"])
        yield found


def test_each_night_shows_its_own_verdict_and_keeps_the_newest_whole_banks(repository):
    (repository.release / "notes.txt").touch()
    first = repository.night(1, "better")
    assert set(first.codes.values()) == {0} and "Held" in first.summary
    assert ElementTree.parse(first.folder / "junit.xml").getroot().get("failures") == "0"

    (repository.release / "bank-99990101T000000.db.starter").touch()
    refused = repository.night(2, "better", BASELINE="mistyped")
    assert (refused.codes["Fetch"], refused.codes["Compare"]) == (0, 2)
    assert "No verdict for nightly-2" in refused.summary and "held" not in refused.summary.lower()
    assert not (refused.folder / "junit.xml").exists()
    assert len(repository.assets()) == 3 and not any("starter" in name for name in repository.assets())

    third = repository.night(3, "bad", KEEP="1")
    assert third.codes["Compare"] == 4 and "Regressed" in third.summary and "nightly-1" in third.summary
    assert repository.assets() == [next(third.folder.glob("bank-*.db")).name, "notes.txt"]


@pytest.mark.parametrize(("name", "code"), [("SIGINT", 3), ("SIGKILL", -signal.SIGKILL)])
def test_a_cancel_reaches_the_comparison_and_its_answers_are_saved(repository, name, code):
    night = repository.night(1, name)
    assert (night.codes["Compare"], night.codes["Save"]) == (code, 0)
    assert "No verdict" in night.summary
    with Session(repository.release / repository.assets()[0]) as session:
        [(calls,)] = session.rows("SELECT count(*) FROM calls_started WHERE model = 'nightly-1'")
    assert 25 <= calls < 200


def test_a_job_that_is_run_again_after_a_later_night_shows_its_own_verdict(repository):
    repository.night(1, "SIGINT")
    assert repository.night(2, "bad").codes["Compare"] == 4
    again = repository.night(1, "SIGINT")
    assert again.codes["Compare"] == 0 and "Held" in again.summary and "Regressed" not in again.summary


def test_a_failed_upload_deletes_nothing(repository):
    repository.night(1, "better")
    before = repository.assets()
    (repository.release / ".down").touch()
    night = repository.night(2, "better", KEEP="1")
    assert night.codes["Save"] == 1 and "Delete" not in night.codes
    assert set(before) < set(repository.assets())


def test_an_immutable_release_is_refused_before_anything_is_paid_for(repository):
    (repository.release / ".immutable").touch()
    assert repository.night(1, "better").codes == {"Fetch": 1, "Write": 0}
