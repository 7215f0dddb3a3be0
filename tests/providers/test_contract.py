"""What every network adapter must do, through its real SDK."""

import asyncio
import errno
import json
import socket
from dataclasses import replace

import pytest

from harness.servers import WIRES, Fault, MockVendor, Raw, Say
from livingarena.engine.providers.base import UNBILLED, Usage
from livingarena.engine.providers.remote import reply_builder as draft
from tests.providers.calls import GRADING, PLAIN, SCHEMA, call, opened, reply_to, served

pytestmark = pytest.mark.parametrize("provider", WIRES)


async def test_a_reply_streams_with_its_thinking_usage_and_version(provider):
    usage = Usage(1000, 300, cached=600, cache_written=0 if provider == "google" else 100, reasoning=200)
    fragments = []
    say = Say("It is 91 ✓", "Seven tens, and 21.", usage=usage, chunks=5, pause=0.001, model="mock-2027")
    async with served(provider, say) as (model, vendor):
        reply = await model.complete(PLAIN, lambda *fragment: fragments.append(fragment))
    assert (reply.ending, reply.text, reply.thinking) == ("complete", say.text, say.thinking)
    assert (reply.usage, reply.reported_model, reply.detail) == (usage, "mock-2027", "")
    assert [thinking for _, thinking in fragments] == [True] * 2 + [False] * 5
    assert "".join(text for text, _ in fragments) == say.thinking + say.text
    (seen,) = vendor.seen
    assert (seen.wire, seen.model, seen.system, seen.user) == (
        WIRES[provider],
        "mock",
        PLAIN.system,
        PLAIN.user,
    )
    assert (seen.max_tokens, seen.schema, seen.temperature) == (8000, None, None)


async def test_the_record_holds_what_was_sent_and_no_prompt(provider):
    async with served(provider, "{}", effort="high") as (model, vendor):
        reply = await call(model, GRADING)
    (seen,) = vendor.seen
    record = json.dumps(reply.sent).lower()
    assert seen.schema == SCHEMA
    assert reply.sent.get("temperature") == seen.temperature == (None if provider == "anthropic" else 0)
    assert all(word in record for word in ("8000", '"high"', "json"))
    assert '"high"' in json.dumps(seen.body).lower()
    assert not any(text.lower() in record for text in (GRADING.system, GRADING.user, "verdict"))


@pytest.mark.parametrize("end", ["truncated", "blocked"])
@pytest.mark.parametrize("text", ["", "It is"])
async def test_a_cut_off_or_blocked_reply_is_billed_and_says_why(provider, end, text):
    reply = await reply_to(provider, Say(text, end=end, usage=Usage(10, 5)))
    assert (reply.ending, reply.text, reply.usage) == (end, text, Usage(10, 5))
    assert reply.detail


async def test_an_empty_reply_is_complete_and_billed(provider):
    reply = await reply_to(provider, Say(" \n", "Hm.", usage=Usage(10, 5)))
    assert (reply.ending, reply.usage) == ("complete", Usage(10, 5))


@pytest.mark.parametrize("end", ["unfinished", "cut", "stall", "pings", "error", "garbled"])
async def test_a_broken_stream_fails_at_an_unknown_cost(provider, end):
    timeout = 0.1 if end in ("stall", "pings") else None
    async with served(provider, Say("It is 9", end=end), timeout=timeout) as (model, vendor):
        reply = await call(model)
    assert (reply.ending, reply.usage, vendor.calls) == ("failed", None, 1)
    assert ("stalled" in reply.detail) == bool(timeout)


async def test_a_long_reply_that_keeps_coming_is_no_stall(provider, monkeypatch):
    loop = asyncio.get_running_loop()
    clock, skipped = loop.time, []
    monkeypatch.setattr(loop, "time", lambda: clock() + sum(skipped))
    async with served(provider, Say("x" * 20, chunks=20, pause=0.001), timeout=600) as (model, _):
        reply = await model.complete(PLAIN, lambda *_: skipped.append(100))
    assert (reply.ending, sum(skipped)) == ("complete", 2000)


async def test_a_server_that_never_answers_stalls(provider):
    reply = await reply_to(provider, lambda _: asyncio.Event().wait(), timeout=0.05)
    assert (reply.ending, reply.usage) == ("failed", None)


@pytest.mark.parametrize(
    "body",
    ["", "<html>Sign in</html>", "data: 7\n\n", "data: null\n\n", "{}", "[]", b"\xff\xfe\x00", "[" * 9999],
    ids=range(8),
)
async def test_a_200_that_is_no_reply_fails(provider, body):
    assert (await reply_to(provider, Raw(body))).ending == "failed"


@pytest.mark.parametrize(
    ("kind", "ending", "usage"),
    [
        ("rate_limit", "rate_limited", UNBILLED),
        ("quota", "no_credit", UNBILLED),
        (402, "no_credit", UNBILLED),
        ("bad_key", "bad_key", UNBILLED),
        (403, "rejected", UNBILLED),
        ("unknown_model", "unknown_model", UNBILLED),
        ("too_long", "rejected", UNBILLED),
        (413, "rejected", UNBILLED),
        ("overloaded", "failed", UNBILLED),
        (408, "failed", None),
        (500, "failed", None),
        (504, "failed", None),
    ],
)
async def test_an_http_error_is_one_try_with_its_ending(provider, kind, ending, usage):
    async with served(provider, Fault(kind)) as (model, vendor):
        reply = await call(model)
    assert (reply.ending, reply.usage, vendor.calls) == (ending, usage, 1)
    assert reply.detail.startswith("HTTP ")


async def test_the_wait_that_a_server_asks_for_is_passed_on(provider):
    assert (await reply_to(provider, Fault("rate_limit", retry_after=2))).retry_after == 2
    assert (await reply_to(provider, Fault("rate_limit"))).retry_after is None


async def test_a_gateways_page_is_given_as_text(provider):
    page = Raw(b"<h1>Bad \xff gateway</h1>", 502, {"content-type": "text/html"})
    reply = await reply_to(provider, page)
    assert (reply.ending, reply.detail) == ("failed", "HTTP 502: Bad \ufffd gateway")


async def test_a_closed_port_is_unreachable_and_free(provider):
    async with MockVendor(str) as vendor:
        settings = vendor.settings(provider)
    async with opened(settings) as model:
        reply, checked = await call(model), await model.preflight()
    assert (reply.ending, reply.usage, checked.ending) == ("unreachable", UNBILLED, "unreachable")
    assert vendor.url in reply.detail


async def test_running_out_of_files_is_not_the_models_fault(provider, monkeypatch):
    def no_socket(*_, **__):
        raise OSError(errno.EMFILE, "Too many open files")

    async with served(provider, "91") as (model, _):
        with monkeypatch.context() as patch:
            patch.setattr(socket.socket, "__init__", no_socket)
            reply, checked = await call(model), await model.preflight()
        assert (await call(model)).ending == "complete"
    assert (reply.ending, reply.usage, checked) == ("rate_limited", UNBILLED, None)
    assert "ulimit" in reply.detail


REFUSALS = {
    "temperature": lambda seen: seen.temperature is not None,
    "schema": lambda seen: seen.schema is not None,
    "effort": lambda seen: '"high"' in json.dumps(seen.body).lower(),
    "cap": lambda seen: seen.max_tokens > 4096,
}


@pytest.mark.parametrize("kind", REFUSALS)
async def test_a_refused_parameter_is_dropped_once_and_for_all(provider, kind):
    async def respond(seen):
        if not REFUSALS[kind](seen):
            return "{}"
        await together.wait()
        return Fault(kind)

    together = asyncio.Barrier(3)
    async with served(provider, respond, effort="high", temperature=0) as (model, vendor):
        refused = await asyncio.gather(*(call(model, GRADING) for _ in range(3)))
        later = await call(model, GRADING)
    assert {(reply.ending, reply.usage) for reply in refused} == {("adjusted", UNBILLED)}
    assert kind in refused[0].detail.partition(". HTTP")[0]
    assert later.ending == "complete"
    assert later.sent != refused[0].sent
    assert [name for name, sent in REFUSALS.items() if not sent(vendor.seen[-1])] == [kind]
    assert vendor.seen[-1].max_tokens == (4096 if kind == "cap" else 8000)


@pytest.mark.parametrize("kind", [*REFUSALS, 400])
async def test_a_server_that_refuses_whatever_is_sent_ends_in_rejected(provider, kind):
    async with served(provider, Fault(kind), effort="high", temperature=0) as (model, _):
        endings = [(await call(model, GRADING)).ending for _ in range(8)]
    assert endings[-1] == "rejected"
    assert endings == sorted(endings)


async def test_half_a_surrogate_pair_passes_both_ways(provider):
    async with served(provider, "x = \ud83d") as (model, vendor):
        reply = await call(model, replace(PLAIN, user="y = \udc00"))
    assert (reply.ending, reply.text, vendor.seen[0].user) == ("complete", "x = \ud83d", "y = \udc00")


async def test_line_separators_in_text_do_not_split_an_event(provider):
    text = "a\u2028b\x85c\r\n\r\ndata: [DONE]\n\n"
    assert (await reply_to(provider, Say(text, chunks=1))).text == text


async def until_idle(vendor):
    async with asyncio.timeout(10):
        while vendor.in_flight:
            await asyncio.sleep(0.005)


async def test_reading_stops_at_the_size_limit(provider, monkeypatch):
    monkeypatch.setattr(draft, "MAX_REPLY_CHARS", 100)
    async with served(provider, Say("x" * 300, "y" * 30, "stall", chunks=10)) as (model, vendor):
        reply = await call(model)
        await until_idle(vendor)
    assert (reply.ending, reply.text, reply.usage) == ("truncated", "x" * 70, None)


async def test_a_cancelled_call_hangs_up(provider):
    started = asyncio.Event()
    async with served(provider, Say("It is", end="stall")) as (model, vendor):
        task = asyncio.create_task(model.complete(PLAIN, lambda *_: started.set()))
        await asyncio.wait_for(started.wait(), 60)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        await until_idle(vendor)


async def test_a_bug_in_the_listener_is_not_blamed_on_the_server(provider):
    async with served(provider, "91") as (model, _):
        with pytest.raises(ZeroDivisionError):
            await model.complete(PLAIN, lambda *_: 1 / 0)


async def test_no_pool_holds_calls_back(provider):
    async def respond(_):
        await together.wait()
        return "91"

    together = asyncio.Barrier(110)
    async with served(provider, respond) as (model, _), asyncio.timeout(60):
        replies = await asyncio.gather(*(call(model) for _ in range(110)))
    assert {reply.text for reply in replies} == {"91"}
