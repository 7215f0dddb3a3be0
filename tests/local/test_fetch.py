import asyncio

import pytest

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.local import hub as fetching
from livingarena.engine.providers.local.sources import SMOLLM, Repository, download_bytes
from tests.local import tiny

SMALLEST = SMOLLM[-1]
MINE = Repository("me/m-GGUF")
CONTENT = bytes(range(251)) * 800


def quiet(*_):
    pass


@pytest.fixture(autouse=True)
def mine(hub, monkeypatch):
    hub.repositories[MINE.name] = {"m-Q4_0.gguf": CONTENT, "m-F16.gguf": b"too large"}
    monkeypatch.setattr(fetching, "sleep", quiet)


def interrupt(hub):
    def stop(what, done, total):
        if done:
            raise KeyboardInterrupt

    hub.faults["m-Q4_0.gguf"] = "stall"
    with pytest.raises(KeyboardInterrupt):
        fetching.fetch(MINE, stop)
    assert MINE.cached() is None


async def test_smollm_survives_a_quit_in_mid_download_and_then_needs_no_network(hub, local, capfd):
    files = hub.repositories[SMALLEST.repository] = tiny.repository() | {"onnx/model.onnx": b"unwanted"}
    spec = ModelSpec(provider="local", model=SMALLEST.repository)
    hub.faults["model.safetensors"] = "stall"
    preparing = asyncio.create_task(local(spec.model).prepare(quiet))
    while download_bytes(spec) > SMALLEST.download_bytes - len(files["model.safetensors"]) // 3:
        assert not preparing.done()
        await asyncio.sleep(0.02)
    preparing.cancel()
    await asyncio.wait([preparing])
    assert download_bytes(spec) > 0

    hub.downloads.clear()
    steps = {}
    await local(spec.model).prepare(lambda what, done, total: steps.update({what.split()[0]: done == total}))
    [(name, start)] = hub.downloads
    assert name == "model.safetensors" and start > 0
    assert steps == {"Looking": True, "Downloading": True, "Converting": True, "Loading": True}
    assert download_bytes(spec) == 0
    assert not Repository(spec.model).partial.exists()
    assert hub.authorizations == {None}

    hub.close()
    await local(spec.model).prepare(quiet)
    assert capfd.readouterr() == ("", "")


def test_a_download_resumes_after_a_dropped_connection(hub):
    hub.faults["m-Q4_0.gguf"] = "cut"
    assert fetching.fetch(MINE, quiet).read_bytes() == CONTENT
    assert hub.downloads == [("m-Q4_0.gguf", 0), ("m-Q4_0.gguf", len(CONTENT) // 2)]
    assert hub.authorizations == {"Bearer hf_dummy"}


def test_a_server_that_ignores_the_range_gives_the_same_file(hub):
    interrupt(hub)
    hub.faults["m-Q4_0.gguf"] = "no_range"
    assert fetching.fetch(MINE, quiet).read_bytes() == CONTENT


def test_a_file_that_changed_meanwhile_is_fetched_afresh(hub):
    interrupt(hub)
    hub.repositories[MINE.name]["m-Q4_0.gguf"] = CONTENT[::-1]
    assert fetching.fetch(MINE, quiet).read_bytes() == CONTENT[::-1]


def test_a_damaged_download_is_not_kept(hub):
    hub.faults["m-Q4_0.gguf"] = "damage"
    with pytest.raises(ArenaError, match="checksum"):
        fetching.fetch(MINE, quiet)
    assert fetching.fetch(MINE, quiet).read_bytes() == CONTENT


def test_too_little_disk_space_is_reported_before_anything_is_fetched(hub):
    hub.claimed_size = 10**18
    with pytest.raises(ArenaError, match="disk space"):
        fetching.fetch(MINE, quiet)
    assert hub.downloads == []


async def test_an_unknown_repository_is_named(local):
    with pytest.raises(ArenaError, match="no repository me/misspelt"):
        await local("me/misspelt").prepare(quiet)


def test_a_missing_network_is_reported(hub):
    hub.close()
    with pytest.raises(ArenaError, match="Check the network"):
        fetching.fetch(MINE, quiet)


def test_a_cache_that_cannot_be_written_is_reported(home):
    home.write_text("a file, not a folder")
    with pytest.raises(ArenaError, match="Cannot write"):
        fetching.fetch(MINE, quiet)
