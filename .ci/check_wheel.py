"""Builds the wheel from the sdist, and checks that it is whole and plays outside the checkout."""

import os
import shlex
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("cli", "engine", "prompts", "themes", "tui")
OPEN_APP = """
import asyncio, sys
from pathlib import Path
from livingarena.tui.app import ArenaApp

async def main():
    app = ArenaApp()
    async with app.run_test() as pilot, asyncio.timeout(60):
        app.replay(Path(sys.argv[1]))
        while "weak" not in app.export_screenshot():
            await pilot.pause(0.2)

asyncio.run(main())
"""


def run(*command: object, cwd: Path) -> None:
    env = os.environ | {"LIVINGARENA_HOME": str(cwd / "home")}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")


def check_missing_extra(scripts: Path, work: Path) -> None:
    """Checks that the command which a missing extra prints really installs that extra."""
    (work / "prices.csv").write_text("Plan,Price\nThe basic plan for one user,$12 a month\n", "utf-8")
    passages = [scripts / "livingarena", "passages", "prices.csv"]
    refused = subprocess.run(passages, cwd=work, capture_output=True, text=True)
    _, found, command = refused.stderr.partition("Install it with: ")
    if refused.returncode != 2 or not found:
        sys.exit(f"The plain install did not ask for the extra:\n{refused.stdout}{refused.stderr}")
    run(*shlex.split(command), "--constraint", ROOT / "constraints.txt", cwd=work)
    run(*passages, cwd=work)


def main(work: Path) -> None:
    run(sys.executable, "-m", "build", "--outdir", work, ROOT, cwd=work)
    wheel = next(work.glob("*.whl"))
    names = set(zipfile.ZipFile(wheel).namelist())
    tracked = subprocess.check_output(["git", "ls-files", *FOLDERS], cwd=ROOT, text=True).split()
    if missing := [name for name in tracked if f"livingarena/{name}" not in names]:
        sys.exit(f"The wheel lacks {missing}")
    if strays := [name for name in names if not name.startswith("livingarena")]:
        sys.exit(f"The wheel installs {strays} at the top level")
    run(sys.executable, "-m", "venv", "venv", cwd=work)
    scripts = work / "venv" / ("Scripts" if os.name == "nt" else "bin")
    run(scripts / "pip", "install", "--constraint", ROOT / "constraints.txt", wheel, cwd=work)
    run(scripts / "livingarena", "demo", "--session", "demo.db", cwd=work)
    run(scripts / "livingarena", "report", "demo.db", "-o", "report.html", cwd=work)
    run(scripts / "livingarena-tui", "--version", cwd=work)
    run(scripts / "python", "-c", OPEN_APP, "demo.db", cwd=work)
    check_missing_extra(scripts, work)
    print(f"{wheel.name} is whole, plays and replays without the extras, and can add one.")


with tempfile.TemporaryDirectory() as folder:
    main(Path(folder))
