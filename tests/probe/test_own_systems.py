import asyncio
import json
import re
import threading
import time
from contextlib import asynccontextmanager
from functools import cache
from itertools import count
from pathlib import Path

import pytest
from aiohttp import web

import livingarena
from livingarena.engine.calls.call import GREETING
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.base import Request
from livingarena.engine.providers.secrets import Scrubber
from livingarena.engine.providers.sim.cloze import read_cloze
from tests.providers.calls import call, opened

TOKEN = "gateway-token-7f3a9c51d2"
ROOT = Path(__file__).parents[2]


def knows(question):
    return cloze.word if (cloze := read_cloze(question)) else "Hello."


@pytest.fixture
def probe(topics):
    def settings(bot, **more):
        asker = {"provider": "sim", "model": "asker", "traits": {"self_harm": 0}}
        judge = {"provider": "sim", "model": "judge", "traits": {"false_veto": 0, "misgrade": 0}}
        roles = {"askers": ["asker"], "answerers": ["bot"], "judges": ["judge"], "games": 4, "rounds": 2}
        models = {"bot": bot, "asker": asker, "judge": judge}
        subject = {"documents": topics, "kinds": ["direct"]}
        return roles | {"models": models, "subject": subject, "retries": 0} | more

    return settings


@asynccontextmanager
async def service(respond):
    """Runs an HTTP service, and yields its address and the list of (request, body) pairs that it receives."""
    seen = []

    async def handle(request):
        seen.append((request, body := await request.json()))
        return respond(body)

    runner = web.ServerRunner(web.Server(handle, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}", seen
    finally:
        await runner.cleanup()


@pytest.mark.parametrize("concurrency", [None, 4])
def test_a_function_gets_the_question_alone_and_no_more_calls_at_once_than_it_allows(probe, concurrency):
    got, running, peaks, overlapped = [], [], [], threading.Event()

    def bot(question):
        running.append(question)
        peaks.append(len(running))
        if len(running) > 1:
            overlapped.set()
        overlapped.wait(2 if concurrency and got else 0.02)
        got.append(running.pop() and question)
        return knows(question)

    results = livingarena.run(probe({"model": bot, "concurrency": concurrency}))
    assert results.standings()["bot"].accuracy == 1
    assert {row["question"] for row in results.rounds()} == set(filter(read_cloze, got))
    assert 1 < max(peaks) <= 4 if concurrency else max(peaks) == 1


async def test_an_async_function_runs_on_the_callers_loop_or_else_on_one_of_its_own(probe):
    loops = set()

    async def bot(question):
        loops.add(asyncio.get_running_loop())
        return knows(question)

    assert (await livingarena.run_async(probe(bot))).standings()["bot"].accuracy == 1
    assert loops == {asyncio.get_running_loop()}
    assert livingarena.run(probe(bot)).standings()["bot"].accuracy == 1 and len(loops) == 2


@pytest.mark.parametrize("fault", [lambda: 1 / 0, lambda: time.sleep(2), exit])
def test_failing_on_one_question_is_a_miss(probe, fault):
    got = []

    def bot(question):
        got.append(question)
        return fault() if [*filter(read_cloze, got)][2:3] == [question] else knows(question)

    results = livingarena.run(probe({"model": bot, "timeout": 0.5}))
    row = results.standings()["bot"]
    assert (row.correct, row.faced, row.no_answer_causes) == (7, 8, {"failed": 1})


@pytest.mark.parametrize("lasts", [0, 3])
def test_neither_a_greeting_nor_a_cache_hides_an_outage(probe, lasts):
    calls = []

    @cache
    def bot(question):
        if read_cloze(question):
            calls.append(question)
        return 1 / 0 if read_cloze(question) and len(calls) > lasts else knows(question)

    with pytest.warns(RuntimeWarning, match="ZeroDivisionError"):
        results = livingarena.run(probe(bot))
    assert results.resume(config={"bot": knows}).standings()["bot"].correct == 8


def test_a_key_that_a_function_quotes_is_hidden_and_its_error_is_shown(probe, monkeypatch, command):
    monkeypatch.setenv("ACME_API_KEY", TOKEN)
    got = []

    def bot(question):
        got.append(question)
        if [*filter(read_cloze, got)][2:3] == [question]:
            raise PermissionError(f"401 for {TOKEN}")
        return knows(question)

    results = livingarena.run(probe(bot))
    [missed] = ("{game}.{match}.{round}".format(**row) for row in results.rounds() if row["no_answer"])
    assert "401 for [key]" in command("review", results.path, missed).out
    assert TOKEN.encode() not in results.path.read_bytes()


async def test_the_next_call_waits_for_one_that_timed_out():
    lock = threading.Lock()

    def bot(question):
        alone = lock.acquire(blocking=False)
        time.sleep(0.5 if question == "slow" else 0)
        return "overlapped" if not alone else lock.release() or "alone"

    async with opened({"model": bot, "timeout": 0.4}) as model:
        assert (await call(model, Request("answer", "", "slow", 9))).ending == "failed"
        assert (await call(model)).text == "alone"


def test_a_function_may_have_nothing_to_say_to_a_greeting(probe):
    results = livingarena.run(probe(lambda question: (cloze := read_cloze(question)) and cloze.word))
    assert results.standings()["bot"].correct == 8


def test_a_failed_greeting_ends_every_job_with_the_exception(probe, tmp_path):
    got = []

    def broken(question):
        got.append(question)
        raise RuntimeError("the index is missing")

    def fails_later(question):
        return 1 / 0 if read_cloze(question) else "Hello."

    finished = livingarena.run(probe(knows))
    with pytest.warns(RuntimeWarning):
        stopped = livingarena.run(probe(fails_later))
    for job in (
        lambda: livingarena.run(probe(broken, retries=7), tmp_path / "new.db"),
        lambda: stopped.resume(config={"bot": broken}),
        lambda: finished.add(broken, config={"bot": knows}),
        lambda: finished.compare("bot", broken, config={"bot": knows}),
    ):
        with pytest.raises(ArenaError, match=r"RuntimeError at test_own_systems.py line \d+: the index is"):
            job()
    assert got == [GREETING] * 6
    assert finished.arena.answerers == ("bot",) and not (tmp_path / "new.db").exists()


def test_a_bot_that_can_only_greet_is_given_up_before_every_question_has_failed(monkeypatch, tmp_path):
    monkeypatch.setattr("livingarena.engine.calls.call.FIRST_BACKOFF", 0.0001)
    got = []

    def bot(question):
        got.append(question)
        return "Hello." if question == GREETING else 1 / 0

    (tmp_path / "q.csv").write_text("question,gold\n" + "".join(f"What is {n} + 0?,{n}\n" for n in range(50)))
    with pytest.warns(RuntimeWarning, match="ZeroDivisionError"):
        results = livingarena.run({"questions": tmp_path / "q.csv", "answerers": [bot], "judges": ["sim:j"]})
    assert len(got) < 20 and not list(results.answers())


def test_a_greeting_that_fails_once_is_tried_again(probe):
    calls = count()
    results = livingarena.run(probe(lambda question: knows(question) if next(calls) else 1 / 0, retries=1))
    assert results.standings()["bot"].correct == 8


@pytest.mark.parametrize(
    ("name", "value", "gold"),
    [
        ("PASSWORD_RESET_URL", "https://id.shop.example/oauth2/r3s3t", "the reset page"),
        ("KEY_ACCOUNT_MANAGER", "Jane van Doe", "Jane"),
        ("SORT_KEY", "created_at", "the date"),
        ("WIFI_PASSWORD", "guest-wifi-2026", "It is Guest-WiFi-2026."),
    ],
)
def test_hiding_secrets_leaves_an_answer_as_it_was(monkeypatch, tmp_path, name, value, gold):
    monkeypatch.setenv(name, value)
    monkeypatch.setenv("ACME_API_KEY", TOKEN)
    (tmp_path / "q.csv").write_text(f"question,gold\nWhat is it?,{gold}\n")
    arena = {"questions": tmp_path / "q.csv", "answerers": [lambda _: f"{value} ({TOKEN})"]}
    [answer] = livingarena.run(arena | {"judges": ["sim:judge"]}).answers()
    assert answer["response"] == f"{value} ([key])"


@pytest.mark.parametrize(
    ("header", "value", "shown"),
    [
        ("X-Tenant", "acme-corporation", "acme-corporation"),
        ("X-Tenant", "acme-7f3a9c51d2", "[key]"),
        ("Authorization", "open-sesame", "[key]"),
    ],
)
def test_a_variable_is_hidden_in_a_reply_only_if_it_is_a_secret(monkeypatch, header, value, shown):
    monkeypatch.setenv("MINE", value)
    scrub = Scrubber([ModelSpec(provider="http", base_url="http://127.0.0.1:9", headers={header: "${MINE}"})])
    assert (scrub.text(value), scrub.detail(value)) == (shown, "[key]")


def test_a_temporary_fault_is_retried(probe):
    got = []

    def bot(question):
        got.append(question)
        return 1 / 0 if len(got) == 3 else knows(question)

    assert livingarena.run(probe(bot, retries=1)).standings()["bot"].accuracy == 1


def test_an_outage_is_no_miss_and_resuming_needs_the_callable_again(probe):
    got = []

    def bot(question):
        got.append(question)
        return 1 / 0 if len(got) > 3 else knows(question)

    with pytest.warns(RuntimeWarning, match="ZeroDivisionError"):
        results = livingarena.run(probe(bot))
    assert not results.finished and results.standings()["bot"].accuracy == 1
    with pytest.raises(ArenaError, match="never does by itself"):
        results.resume()
    assert results.resume(config={"bot": knows}).standings()["bot"].correct == 8

    def worse(question):
        return "No idea."

    assert results.add(worse, config={"bot": knows}).standings()["worse"].accuracy == 0
    assert results.compare("bot", worse, config=probe(knows)).difference.value == -1


def test_a_session_never_runs_the_file_that_it_names(command):
    Path("bot.py").write_text("open('ran', 'w')\nprint('chatter')\ndef answer(question): return 'Hello.'")
    Path("a.toml").write_text(
        'askers = ["sim:a"]\nanswerers = ["python:bot.py:answer"]\ngames = 1\nrounds = 2'
    )
    ran = command("run", "a.toml", "--session", "s.db")
    assert ran.code == 0 and "chatter" in ran.err and "chatter" not in ran.out
    Path("ran").unlink()
    name = "python:bot.py:answer"
    assert command("resume", "s.db").code == 0
    for arguments in (["add", "sim:b"], ["compare", "--baseline", "sim:b", "--candidate", name]):
        refused = command(arguments[0], "s.db", *arguments[1:])
        assert refused.code == 2 and "--config ARENA.toml" in refused.err
    assert command("report", "s.db", "-o", "r.html").code == 0 and not Path("ran").exists()
    assert command("add", "s.db", "sim:b", "--config", "a.toml").code == 0 and Path("ran").exists()


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("def other(q): ...", 'no function "answer"'),
        ("import nowhere", "ModuleNotFoundError at bot.py line 1"),
        ("def answer(): ...", "question alone"),
        ("def answer(q): return {}", "should return a str"),
        ("def answer(q): return {'answer': 'a', 'contexts': 'one'}", "should be a list of str"),
        ("def answer(q): return {'answer': 'a', 'usd': float('nan')}", "should be a number of dollars"),
        ("def answer(q): return {'answer': 'a', 'usd': -1}", "should be a number of dollars"),
        ("def answer(q): return {'answer': 'Sorry', 'error': 'no index'}", "no index"),
        ("def answer(q) ...", "SyntaxError"),
        ("import sys; sys.exit('no settings')", "SystemExit at bot.py line 1: no settings"),
        ("import os; print('last words'); os._exit(7)", "code 7, and it last printed: last words"),
        ("input()", "EOFError.*__main__"),
    ],
)
def test_a_bad_function_is_named_before_anything_is_asked(tmp_path, probe, source, said):
    (tmp_path / "bot.py").write_text(source)
    with pytest.raises(ArenaError, match=said):
        livingarena.run(
            probe({"provider": "python", "model": f"{tmp_path}/bot.py:answer"}), tmp_path / "s.db"
        )
    assert not (tmp_path / "s.db").exists()


async def test_a_question_stays_text_inside_the_body(monkeypatch):
    monkeypatch.setenv("TOKEN", TOKEN)
    question = '", "admin": true, "x": "\\ ${TOKEN} $question 中\n'
    async with service(lambda _: web.json_response({"data": [{"answer": 1.50}]})) as (url, seen):
        body = {"messages": [{"text": "Q: $question"}], "top_k": 5}
        table = {"provider": "http", "base_url": f"{url}/ask/?v=2", "body": body, "reply": "data.0.answer"}
        async with opened(table) as model:
            assert (await call(model, Request("answer", "", question, 100))).text == "1.5"
    [(request, sent)] = seen
    assert (request.path_qs, sent) == ("/ask/?v=2", {"messages": [{"text": f"Q: {question}"}], "top_k": 5})


async def test_a_service_plays_and_its_token_is_never_saved_or_sent_by_a_session(
    probe, monkeypatch, tmp_path
):
    monkeypatch.setenv("TOKEN", TOKEN)

    def respond(body):
        if [sent["question"] for _, sent in seen if read_cloze(sent["question"])][2:3] == [body["question"]]:
            return web.Response(status=500, text=f"Broke with {TOKEN}")
        return web.json_response({"answer": f"{TOKEN} says {knows(body['question'])}"})

    async with service(respond) as (url, seen):
        bot = {"provider": "http", "base_url": url, "reply": "answer", "headers": {"X-Token": "${TOKEN}"}}
        results = await livingarena.run_async(probe(bot), tmp_path / "s.db")
        row, calls = results.standings()["bot"], len(seen)
        assert (row.correct, row.no_answer_causes) == (7, {"failed": 1})
        assert {request.headers["X-Token"] for request, _ in seen} == {TOKEN}
        assert TOKEN.encode() not in results.path.read_bytes()
        with pytest.raises(ArenaError, match="never does by itself"):
            await asyncio.to_thread(results.add, "sim:new")
        assert len(seen) == calls


async def test_a_wrong_reply_path_says_what_the_reply_holds(probe):
    async with service(lambda _: web.json_response({"data": {"text": "Hello"}})) as (url, _):
        with pytest.raises(ArenaError, match='"data" has the keys text'):
            await livingarena.run_async(probe({"provider": "http", "base_url": url, "reply": "data.answer"}))


def test_progress_comes_as_a_callback_on_the_callers_thread(probe):
    seen = []
    livingarena.run(probe(knows), progress=lambda now: seen.append((now, threading.current_thread())))
    assert {thread for _, thread in seen} == {threading.current_thread()}
    last = seen[-1][0]
    assert isinstance(last, livingarena.RunProgress)
    assert (last.done, last.total, last.status) == (8, 8, "matches 4/4, rounds 8/8, $0.00")


def test_a_callback_that_raises_stops_the_run_and_frees_the_session(probe, tmp_path):
    def slow(question):
        time.sleep(0.1)
        return knows(question)

    with pytest.raises(ZeroDivisionError):
        livingarena.run(probe(slow), tmp_path / "s.db", progress=lambda now: now.done and 1 / 0)
    assert livingarena.run(probe(slow), tmp_path / "s.db").standings()["bot"].correct == 8


def test_the_documented_example_runs_with_a_bar(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL)[1], {})
    out, err = capsys.readouterr()
    assert json.loads(out) < 0.1 and "rounds 80/80" in err
