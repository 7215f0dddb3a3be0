"""An install without the extras works, and says how to add one when it is needed."""

import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from livingarena.engine import extras

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
PROBE = 'askers = ["sim:a"]\nanswerers = ["sim:b"]\njudges = ["sim:j"]\n[subject]\ndocuments = "docs"\n'
POLICY = "# Refunds\n\nA customer may return any item within thirty days of delivery, for a full refund.\n"


@pytest.fixture
def light(monkeypatch):
    for modules in extras.MODULES.values():
        for module in modules:
            monkeypatch.setitem(sys.modules, module, None)


@pytest.mark.parametrize("extra", extras.MODULES)
def test_the_modules_that_are_checked_are_those_that_the_extra_installs(extra):
    owners = packages_distributions()
    checked = {canonicalize_name(owners[module][0]) for module in extras.MODULES[extra]}
    listed = {canonicalize_name(Requirement(line).name) for line in PROJECT["optional-dependencies"][extra]}
    assert checked == listed
    assert extra in Requirement(PROJECT["optional-dependencies"]["all"][0]).extras


@pytest.mark.parametrize("name", ["terms.pdf", "terms.docx", "prices.XLSX"])
def test_a_binary_document_stops_the_run_and_is_not_skipped(command, light, name):
    Path("docs").mkdir()
    Path("docs/refunds.md").write_text(POLICY)
    Path("arena.toml").write_text(PROBE)
    assert command("passages", "docs").code == 0
    Path("docs", name).write_bytes(b"%PDF")
    result = command("run", "arena.toml", "--session", "s.db")
    assert result.code == 2 and not Path("s.db").exists()
    assert name in result.err and extras.install_command("documents") in result.err


def test_a_workbook_of_questions_names_its_extra(command, light):
    Path("gold.xlsx").write_bytes(b"PK")
    Path("arena.toml").write_text('questions = "gold.xlsx"\nanswerers = ["sim:b"]\njudges = ["sim:j"]\n')
    result = command("run", "arena.toml")
    assert result.code == 2 and extras.install_command("documents") in result.err


@pytest.mark.parametrize("name", ["run", "doctor"])
def test_a_local_model_names_its_extra_before_any_download(command, light, name):
    Path("arena.toml").write_text(command("preset", "keyless").out)
    result = command(name, "arena.toml")
    assert result.code != 0 and extras.install_command("local") in result.out + result.err


def test_the_command_names_the_running_python_as_a_shell_reads_it(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/my envs/python")
    monkeypatch.setattr(extras, "find_spec", lambda name: name == "pip")
    assert extras.install_command("local") == "'/my envs/python' -m pip install \"livingarena[local]\""
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert (
        extras.install_command("local") == "uv pip install --python '/my envs/python' \"livingarena[local]\""
    )
