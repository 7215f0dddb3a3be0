"""The headers, queries and body fields that a user adds to requests, and the recipes in the docs."""

import tomllib
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import livingarena
from harness.servers import WIRES, Fault, MockVendor
from harness.simulated import purpose_of, reply_text
from livingarena.engine.calls.doctor import examine
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from tests.providers.calls import GRADING, KEY, call, opened, served

RECIPES = tomllib.loads((Path(__file__).parents[2] / "examples/recipes.toml").read_text("utf-8"))["models"]
BEARER = {"authorization": f"Bearer {KEY}"}
# The path, some headers and some of the body that each service takes.
EXPECTED = {
    "litellm": ("/v1/chat/completions", BEARER | {"x-litellm-tags": "evals"}, {"model": "support-large"}),
    "azure": ("/openai/v1/responses", BEARER, {"model": "my-deployment"}),
    "azure-dated": (
        "/openai/deployments/my-deployment/chat/completions?api-version=2024-10-21",
        {"api-key": KEY, "authorization": None},
        {},
    ),
    "bedrock-claude": ("/anthropic/v1/messages", BEARER, {"model": "anthropic.claude-sonnet-5-5"}),
    "bedrock-gpt": ("/openai/v1/responses", BEARER, {"model": "openai.gpt-5.5"}),
    "pinned": (
        "/api/v1/chat/completions",
        BEARER,
        {"provider": {"order": ["deepinfra"], "allow_fallbacks": False}},
    ),
    "vllm": ("/v1/chat/completions", {}, {"top_p": 0.9, "chat_template_kwargs": {"enable_thinking": False}}),
    "claude": ("/v1/messages", BEARER | {"anthropic-workspace-id": "wrkspc_your_workspace"}, {}),
}


@pytest.mark.parametrize("name", RECIPES)
async def test_a_recipe_sends_what_its_service_takes(name, monkeypatch):
    spec, (path, headers, body) = ModelSpec.model_validate(RECIPES[name]), EXPECTED[name]
    for variable in (*spec.key_envs, *spec.variables):
        monkeypatch.setenv(variable, KEY)
    address = urlsplit(spec.base_url or spec.url)
    async with MockVendor(lambda _: "91", any_prefix=True) as vendor:
        here = vendor.url + address._replace(scheme="", netloc="").geturl()
        table = RECIPES[name] | {"base_url": here, "api_key_env": next(iter(spec.key_envs), None)}
        async with opened(table) as model:
            assert (await call(model, GRADING)).text == "91"
    [seen] = vendor.seen
    assert seen.path == path
    assert {key: seen.headers.get(key) for key in headers} == headers
    assert {key: seen.body[key] for key in body} == body


async def test_a_key_with_no_workspace_gets_the_recipe_as_its_remedy():
    said = "anthropic-workspace-id is required when authenticating with an identity-linked API key"
    async with MockVendor(lambda _: Fault(400, said)) as vendor:
        found = await examine("claude", ModelSpec.model_validate(vendor.settings("anthropic")))
    assert "headers = { anthropic-workspace-id" in found.problem.remedy


@pytest.mark.parametrize("provider", WIRES)
async def test_headers_a_query_and_extra_fields_go_out_on_every_wire(provider, monkeypatch):
    monkeypatch.setenv("TOKEN", KEY)
    async with served(provider, "91") as (_, vendor):
        table = vendor.settings(
            provider, headers={"X-Token": "${TOKEN}"}, extra_body={"labels": {"team": "evals"}}
        )
        async with opened(table | {"base_url": table["base_url"] + "?tenant=a%20b&key=${TOKEN}"}) as model:
            reply = await call(model, GRADING)
    [seen] = vendor.seen
    assert (reply.text, seen.headers["x-token"], seen.body["labels"]) == ("91", KEY, {"team": "evals"})
    assert f"tenant=a+b&key={KEY}" in seen.path and seen.schema and KEY not in str(reply)


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"extra_body": {"max_completion_tokens": 99999}}, "defeat the budget"),
        ({"extra_body": {"generationConfig": {"maxOutputTokens": 99999}}}, "defeat the budget"),
        ({"extra_body": {"n": 4}}, "cost more"),
        ({"extra_body": {"stream": False}}, "arena sets it"),
        ({"extra_body": {"stop": ["}"]}}, "could not be read"),
        ({"extra_body": {"service_tier": "priority"}}, "needs a price"),
        ({"headers": {"api-key": "literal-secret"}}, "looks like a key"),
        ({"headers": {"X-A": "b\r\nX-C: d"}}, "one line"),
        ({"base_url": "http://127.0.0.1:9/v1?key=literal-secret"}, "looks like a key"),
        ({"system_prompt": "a", "system_prompt_file": "b"}, "not both"),
    ],
)
def test_what_would_defeat_the_budget_the_parser_or_a_secret_is_refused(more, said):
    table = {"provider": "openai-compatible", "model": "m", "base_url": "http://127.0.0.1:9/v1"} | more
    with pytest.raises(ArenaError, match=said) as raised:
        livingarena.load_arena({"players": ["m", "sim:b"], "models": {"m": table}})
    assert "literal-secret" not in str(raised.value)


def test_one_model_under_two_system_prompts_is_two_contestants(tmp_path, monkeypatch):
    def respond(seen):
        if purpose_of(seen.system, seen.user) == "check":
            return '{"status": "ok"}'
        return "No." if seen.system.startswith("Be terse.") else reply_text("m", None, "answer", seen.user)

    monkeypatch.chdir(tmp_path)
    Path("kind.txt").write_bytes(b"\xef\xbb\xbfBe kind.\r\n")
    with MockVendor(respond) as vendor:
        models = {
            "terse": vendor.settings("openai-compatible", system_prompt="Be terse."),
            "kind": vendor.settings("openai-compatible", system_prompt_file="kind.txt"),
        }
        arena = {
            "askers": ["sim:a"],
            "answerers": list(models),
            "judges": ["sim:j"],
            "models": models,
            "games": 2,
        }
        table = livingarena.run(arena, "s.db").standings()
        assert [(row.name, row.rank_high) for row in table.players] == [("kind", 1), ("terse", 2)]
        assert any(seen.system == "Be kind." for seen in vendor.seen)
        Path("kind.txt").write_text("Be cruel.")
        [change] = livingarena.estimate(arena, "s.db").changes
        assert 'kind is a new version, since system_prompt was "Be kind." and is now "Be cruel."' in change
        before = len(vendor.seen)
        livingarena.run(arena, "s.db")
        prompts = {seen.system for seen in vendor.seen[before:]}
        assert "Be cruel." in prompts and prompts.isdisjoint({"Be kind.", "Be terse."})
