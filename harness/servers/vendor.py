"""`MockVendor`, a loopback HTTP server that imitates the vendors' APIs."""

import asyncio
import inspect
import re
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from aiohttp import web

from harness.servers.errors import error_of
from harness.servers.script import Fault, Raw, Say
from harness.servers.wires import events_of, read_request, whole_chat

WIRES = {"openai": "responses", "anthropic": "messages", "google": "gemini", "openai-compatible": "chat"}
"""One provider for each API format, mapped to the format's name."""
_PATHS = {"/responses": "responses", "/chat/completions": "chat", "/messages": "messages"}


class Address:
    url: str

    def settings(self, provider, model="mock", **more):
        """Returns a [models.NAME] table that points at this server.

        It needs no key, and has no price by default.
        """
        path = "" if provider in ("anthropic", "google") else "/v1"
        return {"provider": provider, "model": model, "base_url": self.url + path} | more


class MockVendor(Address):
    """A mock server that speaks all four API formats on one loopback port.

    `respond` takes a `Seen` and returns a `Say`, a `Fault`, a `Raw` or plain text, and may be async. Use
    `async with` to serve on the running loop, or `with` to serve on a thread of its own. An exception in
    `respond` is raised again when the block ends.
    """

    def __init__(
        self, respond, *, models=("mock",), key=None, port=0, record=True, elsewhere=None, any_prefix=False
    ):
        self.respond = respond
        self.models = models
        """The names that the models endpoints list, or a `Fault` or `Raw` to return there.

        Calls may use others.
        """
        self.key = key
        """The API key that the server requires, or None to accept any."""
        self.elsewhere = elsewhere or Raw("404 page not found", 404)
        """The response to a POST at a path that is no API's."""
        self.any_prefix = any_prefix
        """Whether a call's path may begin with anything in place of /v1, as at a gateway."""
        self.seen = []
        """Every call that the server received, unless `record` is false."""
        self.lookups = []
        self.calls = self.in_flight = self.most_in_flight = 0
        self._port, self._record, self._errors = port, record, []

    async def __aenter__(self):
        server = web.Server(self._handle, handler_cancellation=True, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=4096).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()
        if self._errors:
            raise self._errors[0]

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return asyncio.run_coroutine_threadsafe(self.__aenter__(), self._loop).result()

    def __exit__(self, *_):
        try:
            asyncio.run_coroutine_threadsafe(self.__aexit__(), self._loop).result()
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _handle(self, request):
        path = request.path
        headers = {name.lower(): value for name, value in request.headers.items()}
        if request.method == "GET":
            return self._look_up(path, headers)
        prefix = ".*" if self.any_prefix else "/v1"
        wire = next((wire for end, wire in _PATHS.items() if re.fullmatch(prefix + end, path)), None)
        model = None
        if path.startswith("/v1beta/models/") and path.endswith(":streamGenerateContent"):
            wire, model = "gemini", path.removeprefix("/v1beta/models/").rpartition(":")[0]
        if wire is None:
            return _plain(self.elsewhere, None)
        seen = read_request(wire, await request.clone(client_max_size=0).json(), headers, model)
        seen = replace(seen, path=request.raw_path)
        self.calls += 1
        if self._record:
            self.seen.append(seen)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            answer = Fault("bad_key") if self.key and seen.key != self.key else self.respond(seen)
            answer = await answer if inspect.isawaitable(answer) else answer
            answer = Say(answer) if isinstance(answer, str) else answer
            return await _stream(request, answer, seen) if isinstance(answer, Say) else _plain(answer, seen)
        except Exception as error:
            self._errors.append(error)
            return _plain(Fault(400, f"The mock broke: {error!r}"), seen)
        finally:
            self.in_flight -= 1

    def _look_up(self, path, headers):
        wire = "gemini" if "v1beta" in path else "messages" if "anthropic-version" in headers else "chat"
        name = path.partition("/models/")[2]
        seen = replace(read_request(wire, {"model": name}, headers), body={"path": path})
        self.lookups.append(seen)
        if self.key and seen.key != self.key:
            return _plain(Fault("bad_key"), seen)
        if isinstance(self.models, Fault | Raw):
            return _plain(self.models, seen)
        if name and name not in self.models:
            return _plain(Fault("unknown_model"), seen)
        if wire == "gemini":
            entries = [{"name": f"models/{model}"} for model in ([name] if name else self.models)]
            return web.json_response(entries[0] if name else {"models": entries})
        return web.json_response({"id": name} if name else {"data": [{"id": model} for model in self.models]})


def _plain(answer, seen):
    if isinstance(answer, Raw):
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        return web.Response(status=answer.status, body=body, headers=answer.headers)
    status, body, headers = error_of(answer, seen)
    return web.json_response(body, status=status, headers=headers)


async def _stream(request, say, seen):
    if seen.wire == "chat" and not seen.body.get("stream"):
        return web.json_response(whole_chat(say, seen), headers=say.headers)
    events = events_of(say, seen)
    if not say.pause and say.end not in ("cut", "stall", "pings"):
        return web.Response(body=b"".join(events), content_type="text/event-stream", headers=say.headers)
    response = web.StreamResponse(headers={"content-type": "text/event-stream"} | (say.headers or {}))
    with suppress(ConnectionError):
        await response.prepare(request)
        for event in events:
            await response.write(event)
            await asyncio.sleep(say.pause)
        if say.end == "cut":
            request.transport.close()
        elif say.end == "stall":
            await asyncio.Event().wait()
        while say.end == "pings":
            await response.write(b": ping\n\n")
            await asyncio.sleep(0.02)
    return response


@contextmanager
def in_subprocess(respond):
    """Runs a mock server in another process, so that its CPU time is not counted, and yields its `Address`.

    `respond` is "package.module:function". The server ends when this process does.
    """
    command = [sys.executable, "-m", "harness.servers", respond]
    root = Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        address = Address()
        address.url = process.stdout.readline().decode().strip()
        if not address.url:
            raise RuntimeError(f"The server for {respond} did not start.")
        yield address
