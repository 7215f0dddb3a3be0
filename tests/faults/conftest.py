import pytest

from harness.servers import WIRES, MockVendor
from livingarena.engine.calls import call as calls
from livingarena.engine.calls import journal
from livingarena.engine.play import readiness
from tests.faults.table import Table


@pytest.fixture(scope="module")
def server():
    with MockVendor(None) as vendor:
        yield vendor


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(calls, "FIRST_BACKOFF", 0.002)
    monkeypatch.setattr(readiness, "UNREACHABLE_AFTER", 0.1)
    monkeypatch.setattr(journal, "PATIENCE", 0.2)


@pytest.fixture
def table(server, tmp_path, impatient):
    return Table(server, "openai-compatible", tmp_path / "session.db")


@pytest.fixture(params=WIRES)
def wired(request, server, tmp_path, impatient):
    """A `Table` for each of the four API formats."""
    return Table(server, request.param, tmp_path / "session.db")
