"""Real-world chat services: streams, charsets, sign-in pages, and errors under any status."""

import json
import re
from itertools import count
from uuid import UUID

import pytest
from aiohttp import web

import livingarena
from tests.probe.test_own_systems import service
from tests.providers.calls import call, opened

EVENTS, LINES, JSON, TEXT, HTML = (
    "text/event-stream",
    "application/x-ndjson",
    "application/json",
    "text/plain",
    "text/html",
)


def events(*data, end="\n"):
    return "".join(f"data: {part if isinstance(part, str) else json.dumps(part)}{end}{end}" for part in data)


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def deltas(*texts, **more):
    return [{"delta": text} | more for text in texts]


async def replies_to(*bodies, **settings):
    """Serves each body in order and returns the replies. A body is (media type, content, optional status)."""
    remaining = iter(bodies)

    def respond(_):
        media_type, body, *status = next(remaining)
        data = body.encode() if isinstance(body, str) else body
        return web.Response(body=data, headers={"Content-Type": media_type}, status=[*status, 200][0])

    async with (
        service(respond) as (url, _),
        opened({"provider": "http", "base_url": url} | settings) as model,
    ):
        return [await call(model) for _ in bodies]


PIECES = deltas("It", " is", " 4", 2)


@pytest.mark.parametrize(
    ("media_type", "body", "settings"),
    [
        (EVENTS, events(*PIECES, "[DONE]"), {"reply": "delta"}),
        (
            EVENTS,
            ": hello\r\n\r\n" + events({"id": 1}, *PIECES, {"delta": None}, end="\r\n"),
            {"reply": "delta"},
        ),
        (EVENTS, "event: ping\n\n" + events(*PIECES) + "event: end\ndata: bye\n\n", {"reply": "delta"}),
        (EVENTS, 'data: {"delta":\ndata: "It is 42"}', {"reply": "delta"}),
        (TEXT, events(*PIECES), {"reply": "delta"}),
        (EVENTS, events(*PIECES, {"delta": "It is 42", "type": "final"}), {"reply": "delta"}),
        (EVENTS, events(*deltas("It", "It is", "It is 42")), {"reply": "delta"}),
        (
            EVENTS,
            events(*deltas("Hmm", type="reasoning"), *deltas("It is", " 42", type="text")),
            {"reply": "delta", "event": "text"},
        ),
        (EVENTS, events("It", " is ", "4", "2", "[DONE]"), {}),
        (EVENTS, events('"It"', '" is 42"') + "event: done\ndata: ok\n\n", {}),
        (LINES, lines(*PIECES, {"done": True, "error": None}), {"reply": "delta"}),
        (JSON, lines(*PIECES), {"reply": "delta"}),
        (JSON, json.dumps(PIECES), {"reply": "*.delta"}),
        (JSON, '\ufeff{"a": ["It is 42"], "error": 0, "code": 200}', {"reply": "a.-1"}),
        (JSON, '"It is 42"', {}),
        (HTML, "It is 42", {}),
    ],
)
async def test_the_answer_is_taken_out_of_its_framing(media_type, body, settings):
    [reply] = await replies_to((media_type, body), **settings)
    assert (reply.ending, reply.text) == ("complete", "It is 42")


@pytest.mark.parametrize(
    "text", ["1\n2\n3", "[1, 2, 3]", "3.10", "data: plural of datum", "Use the <form> tag.", "<5", "{1, 2}"]
)
async def test_plain_text_that_resembles_framing_is_kept(text):
    assert [reply.text for reply in await replies_to((HTML, text), (TEXT, text))] == [text, text]


async def test_a_piece_may_hold_any_line_break_and_may_repeat():
    body = events(*(json.dumps(piece, ensure_ascii=False) for piece in deltas("a\u2028b\x85", "1", "1")))
    first, second = await replies_to((EVENTS, body), (EVENTS, events(*deltas("1", "0", "10"))), reply="delta")
    assert (first.text, second.text) == ("a\u2028b\x8511", "1010")


@pytest.mark.parametrize(
    ("media_type", "body", "path", "said"),
    [
        (EVENTS, events(*PIECES), None, 'set reply .* {"delta": "It"}'),
        (LINES, lines(*PIECES), None, "set reply"),
        (TEXT, lines(*PIECES), None, "set reply"),
        (EVENTS, events(*PIECES), "token", 'text at "token"'),
        (EVENTS, events(*PIECES, {"event": "error", "message": "quota"}), "delta", "quota"),
        (EVENTS, events(*PIECES) + "event: error\ndata: quota\n\n", "delta", "quota"),
        (EVENTS, events(*PIECES, "Internal error"), "delta", "Internal error"),
        (EVENTS, events("It", "[ERROR] quota"), None, "quota"),
        (EVENTS, events(*PIECES) + 'data: {"delta": " an', "delta", "cut short"),
        (EVENTS, events(*deltas("Searching", type="status"), *PIECES), "delta", "status, message. Set event"),
        (LINES, lines(*PIECES, {"error": "out of memory"}), "delta", "out of memory"),
        (TEXT, '0:"It"\n0:" is"\nd:{"finishReason":"stop"}\n', None, "neither"),
        (JSON, '{"answer": "It is', None, "cut short"),
        (JSON, '{"answer": "Sorry.", "success": false}', "answer", "reported an error"),
        (JSON, '{"code": 500, "message": "Internal"}', "message", "reported an error"),
        (TEXT, '{"detail": "Not signed in"}', None, "has the keys detail"),
        (HTML, "<!-- Vendor -->\n<!DOCTYPE html><form>Sign in</form>", None, "web page.*Sign in"),
        (HTML, "<h1>Sign in</h1>", None, "web page"),
        (TEXT, "<html>Sign in", "answer", "web page"),
        (TEXT, "café".encode("latin-1"), None, "not utf-8"),
        ("text/plain; charset=nothing", "a", None, "not nothing"),
    ],
)
async def test_what_is_no_answer_is_never_graded(media_type, body, path, said):
    [reply] = await replies_to((media_type, body), reply=path)
    assert (reply.ending, reply.text) == ("failed", "")
    assert re.search(said, reply.detail)


async def test_a_reply_that_lacks_what_earlier_ones_had_is_no_answer():
    _, page = await replies_to((TEXT, "Hello."), (HTML, "Please sign in."))
    _, cut = await replies_to((EVENTS, events(*PIECES, "[DONE]")), (EVENTS, events(*PIECES)), reply="delta")
    assert "web page" in page.detail and "cut short" in cut.detail


@pytest.mark.parametrize("charset", ["iso-8859-1", '"windows-1252"', "UTF-16", "utf-8"])
async def test_the_declared_charset_is_obeyed(charset):
    label, body = f"text/plain; charset={charset}", "Größe".encode(charset.strip('"'))
    answer, error = await replies_to((label, body), (label, body, 500))
    assert answer.text == "Größe" and "Größe" in error.detail


async def test_contexts_are_read_from_a_reply_or_a_stream():
    sources = {"sources": [{"text": "one"}, {"text": "two"}]}
    replies = await replies_to(
        (JSON, json.dumps({"delta": "a"} | sources)),
        (EVENTS, events(sources, *PIECES, sources)),
        (JSON, '{"delta": "a", "sources": []}'),
        (JSON, '{"delta": "a"}'),
        (JSON, '{"delta": "a", "sources": [{"text": {"page": 1}}]}'),
        reply="delta",
        contexts="sources.*.text",
    )
    assert [reply.contexts for reply in replies] == [("one", "two"), ("one", "two"), (), None, None]
    assert '"sources.*.text" in the reply is not text' in replies[-1].detail


async def test_each_call_has_a_new_uuid_wherever_it_is_written():
    async with service(lambda _: web.Response(text="a")) as (url, seen):
        table = {"base_url": f"{url}/chat/$uuid?id=$uuid", "headers": {"X-Chat": "$uuid"}}
        async with opened(table | {"provider": "http", "body": {"q": "$question", "id": "$uuid"}}) as model:
            await call(model)
            await call(model)
    assert len({UUID(body["id"]) for _, body in seen}) == 2
    for request, body in seen:
        assert (request.path_qs, request.headers["X-Chat"]) == (
            "/chat/{id}?id={id}".format(**body),
            body["id"],
        )


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "The request failed."),
        (400, "Invalid API key"),
        (403, "Blocked by the content filter"),
        (404, ""),
    ],
)
async def test_any_error_is_tried_again_before_it_is_a_miss(tmp_path, status, words):
    calls = count()

    def respond(_):
        return web.Response(status=status, text=words) if next(calls) in (0, 2) else web.Response(text="4")

    (tmp_path / "q.csv").write_text("question,gold\nWhat is 2 + 2?,4\n")
    async with service(respond) as (url, _):
        arena = {"questions": tmp_path / "q.csv", "answerers": ["bot"], "judges": ["sim:judge"]}
        results = await livingarena.run_async(
            arena | {"models": {"bot": {"provider": "http", "base_url": url}}}
        )
    assert [answer["response"] for answer in results.answers()] == ["4"]
