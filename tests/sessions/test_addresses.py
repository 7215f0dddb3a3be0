"""A key in the path of a `base_url` reaches the server, and nothing else."""

import pytest
from aiohttp import web

import livingarena
from harness.servers import WIRES, MockVendor
from livingarena.engine.config.addresses import masked
from livingarena.engine.config.files import save_arena
from livingarena.engine.errors import ArenaError
from livingarena.engine.operations.jobs import plan_addition, plan_resume
from livingarena.engine.play.jobs.tournament import tournament
from livingarena.engine.play.run import Run
from livingarena.engine.rules.facts import CallEnded
from livingarena.engine.sessions.reader import Session
from tests.faults.table import Table

KEY, RENEWED = "sk-abc123def456ghi789", "sk-renewed987654321"


class Gateway(MockVendor):
    token = KEY

    async def _handle(self, request):
        if not request.path.startswith(f"/{self.token}/"):
            return web.Response(status=404, text=f"Cannot {request.method} {request.path}")
        rest = request.rel_url.with_path(request.path.removeprefix(f"/{self.token}"), keep_query=True)
        return await super()._handle(request.clone(rel_url=rest))

    def settings(self, provider, model="mock", **more):
        table = super().settings(provider, model, **more)
        return table | {"base_url": table["base_url"].replace(self.url, f"{self.url}/{self.token}")}


@pytest.fixture
def table(tmp_path):
    with Gateway(None) as server:
        yield Table(server, "openai-compatible", tmp_path / "s.db")


@pytest.mark.parametrize(
    "key",
    [
        "sk-abc123",
        "sk-ant-api03-Zx9_Qw-12",
        "key=gsk_4fT9aaBc01xY",
        "9f86d081884c7d659a2feaa0c55ad015",
        "123e4567-e89b-12d3-a456-426614174000",
        "q7Xw2LmZ9pRt4VbN",
        "aB3-xK9_pQ2-mN7_zR4-tY8w",
        "k3j5h2g8f9d0s1a7p4o6",
    ],
)
def test_what_looks_like_a_key_is_masked(key):
    address = masked(f"https://gateway/v1/{key}/openai")
    assert address.startswith("https://gateway/v1/[key-") and address.endswith("]/openai")
    assert masked(address) == address


@pytest.mark.parametrize(
    "path",
    [
        "/api/v1",
        "/openai/deployments/gpt-5-2026-04-23",
        "/openai/deployments/gpt4oMiniDeployment",
        "/serving-endpoints/databricks-meta-llama-3-3-70b-instruct",
        "/hf-inference/models/Qwen/Qwen3-235B-A22B-Instruct-2507/v1",
        "/v1/projects/my-project-123456/locations/us-central1/endpoints/openapi",
        "/mycompanyproduction2026/DeepSeek-R1-Distill-Qwen-32B/v1",
    ],
)
def test_an_ordinary_path_is_kept(path):
    assert masked(f"https://gateway{path}", "v1") == f"https://gateway{path}"


@pytest.mark.parametrize("provider", WIRES)
def test_the_run_works_and_saves_no_key(table, provider):
    table.provider = provider
    assert table.play() == ["correct"]
    assert KEY.encode() not in table.path.read_bytes()


def test_an_error_that_quotes_the_address_shows_no_key(table, tmp_path):
    table.play()
    grown = table.arena(games=2)
    table.server.token = RENEWED
    run = Run(table.path, tournament, grown).start()
    run.result()
    assert any("Cannot POST /[key-" in call.detail for call in table.facts(CallEnded))
    livingarena.open_session(table.path).report(tmp_path / "report.html")
    assert KEY not in run.stopped.reason + (tmp_path / "report.html").read_text("utf-8")
    assert KEY.encode() not in table.path.read_bytes()


def test_going_on_takes_the_arena_file_even_with_a_renewed_key(table, tmp_path):
    table.play()
    with pytest.raises(ArenaError, match=r"base_url of a.*Give the arena file"):
        plan_resume(table.path).run()
    table.server.token = RENEWED
    table.play(games=2)
    save_arena(table.arena(players=("a", "b", "c")), tmp_path / "arena.toml")
    plan_addition(table.path, "c", tmp_path / "arena.toml").run().start().result()
    with Session(table.path) as session:
        assert [game.finished for game in session.ledger().games.values()] == [True] * 6
    assert RENEWED.encode() not in table.path.read_bytes()


def test_another_address_is_noted_without_its_key(table):
    table.play()
    table.play(every={"base_url": f"{table.server.url}/{KEY}/other/v1"})
    saved = table.path.read_bytes()
    assert b"has a new address" in saved and KEY.encode() not in saved


def test_the_value_of_the_key_variable_is_masked_and_put_back(table, monkeypatch):
    table.server.token = "open-sesame"
    monkeypatch.setenv("GATEWAY_KEY", "open-sesame")
    table.play(every={"api_key_env": "GATEWAY_KEY"})
    with Session(table.path) as session:
        grown = session.arena.changed(games=2)
    table.run = Run(table.path, tournament, grown).start()
    table.finish()
    assert [game.finished for game in table.ledger.games.values()] == [True, True]
    assert b"sesame" not in table.path.read_bytes()
