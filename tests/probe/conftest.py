import pytest

from harness.documents import write_topics
from tests.cli.conftest import command

__all__ = ["command"]


@pytest.fixture(scope="session")
def topics(tmp_path_factory):
    return write_topics(tmp_path_factory.mktemp("topics"))
