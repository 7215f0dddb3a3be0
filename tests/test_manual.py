"""The guides' commands work as they are printed, and the manual's links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.tui.test_command import posix, terminal, wait_for

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]
OUTPUT = {
    "watch-a-match": "",
    "play-a-model": "",
    "stump-your-bot": "Regressed",
    "rank-models": "fly (sim)",
    "test-on-documents": "warranty.md",
    "use-your-questions": "15/15",
    "gate-a-checkpoint": "1 held, 1 regressed",
    "find-a-weakness": "Fixed: questions on text after a file's opening passage.",
}


def in_app(arguments):
    """Waits for the screen that a guide describes, and leaves the app."""
    # A game that a person leaves has stopped early, which is exit code 3.
    steps, code = [(rb" wins | A draw |finished|Watch all", b"q")], 0
    if "you" in arguments:
        steps, code = [(rb"Your program", b"\x11"), (rb"Stop and quit", b"\r")], 3
    elif "stump" in arguments:
        steps = [(rb"Your name", b"Dana\r"), (rb"Your question", b"\x11"), (rb"Stop and quit", b"\r")]
    with terminal(*arguments) as (process, written, press):

        def shows(text):
            # A watched game takes minutes to show unless it is caught up, as its guide says.
            if arguments[:2] == ["match", "sim:ada"] and b" to show" in written:
                press(b"w")
            return re.search(text, written) or process.poll() is not None

        for shown, keys in steps:
            wait_for(partial(shows, shown))
            press(keys)
        assert process.wait(60) == code


@posix
@pytest.mark.parametrize("guide", sorted((ROOT / "docs/guides").glob("*.md")), ids=lambda path: path.stem)
def test_a_guide_runs_with_no_key(guide, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    printed = ""
    for line in "".join(re.findall(r"```sh\n(.*?)```", guide.read_text("utf-8"), re.DOTALL)).splitlines():
        if line.startswith("livingarena-tui"):
            in_app(shlex.split(line)[1:])
            continue
        done = subprocess.run(line, shell=True, capture_output=True, text=True)
        expected = re.search(r"exits with (\d)", line)
        assert done.returncode == (int(expected[1]) if expected else 0), done.stderr
        printed += done.stdout
    assert OUTPUT[guide.stem] in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
