import pytest

from harness.servers import MockVendor
from tests.cli.conftest import command
from tests.updates.lab import Lab

__all__ = ["command"]


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lab = Lab()
    with MockVendor(lab.respond, record=False) as lab.vendor:
        yield lab
