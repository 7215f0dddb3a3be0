import pytest

from livingarena.engine.sandbox.runner import Sandbox
from tests.cli.conftest import command

__all__ = ["command"]


@pytest.fixture(autouse=True)
def built_once(home, request):
    """Makes all tests share one build of the sandbox, which pytest's cache keeps between runs."""
    home.mkdir(exist_ok=True)
    (home / "sandbox").symlink_to(request.config.cache.mkdir("sandbox"))


@pytest.fixture
async def sandbox():
    yield (sandbox := Sandbox())
    await sandbox.close()
