"""The HTTP client that every SDK is given. It uses aiohttp, and is tied to one address and one key.

Left alone, the SDKs read keys, organisations and whole headers from the environment, and follow redirects.
With this client, one place decides what leaves the machine, and no SDK holds the real key.
"""

import asyncio
import ipaddress
from collections.abc import AsyncIterator, Callable, Mapping
from functools import cache
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2
from yarl import URL

from livingarena.engine.providers.remote.faults import Refused, Unreachable

CONNECT_SECONDS = 15
# Less than the 5 s after which uvicorn, and so vLLM, closes an idle connection that we might be reusing.
_IDLE_SECONDS = 4
_MAX_ERROR_BYTES = 64_000
_MAX_EVENT_BYTES = 32_000_000
_SDK_HEADERS = frozenset((b"accept", b"content-type", b"user-agent", b"anthropic-version"))

_tls = cache(httpx2.create_ssl_context)


class Transport(httpx2.AsyncClient):
    """An HTTP client that sends every request to one origin, with only our own headers.

    Create it off the event loop, since it loads certificates. It does not limit concurrency, as the engine
    does that.
    """

    def __init__(self, address: str, headers: dict[str, str], silence: float, query: str = "") -> None:
        """Sets up the client. `headers` and `query` go with every request, and `silence` is the read timeout.

        Of two headers with the same name, the later counts.
        """
        super().__init__(transport=httpx2.AsyncBaseTransport(), trust_env=False)
        self._origin = URL(address).origin()
        self._own_headers = {name.lower(): value for name, value in headers.items()}
        self._own_query = query
        self._limits = aiohttp.ClientTimeout(connect=CONNECT_SECONDS, sock_read=silence)
        self._tls = _tls() if self._origin.scheme == "https" else None
        self._proxy = _proxy_for(self._origin)
        self._session: aiohttp.ClientSession | None = None
        self._urls: dict[bytes, URL] = {}
        self._streams: dict[object, aiohttp.ClientResponse] = {}
        self._readers: dict[object, Callable[[bytes], None]] = {}
        self._uncached: set[object] = set()

    def build_request(self, method: str, url: httpx2.URL | str, **parts: Any) -> httpx2.Request:
        """Builds a request without merging in client defaults, which saves a tenth of a call's CPU."""
        body, params, headers = parts.get("content"), parts.get("params"), parts.get("headers")
        return httpx2.Request(method, url, content=body, params=params, headers=headers)

    async def send(
        self, request: httpx2.Request, *, stream: bool = False, uuid: str = "", **_: Any
    ) -> httpx2.Response:
        """Sends a request. Raises `Unreachable` if nothing was sent, and `Refused` unless the status is 200
        or 201.

        `uuid` replaces $uuid in the address and the headers.
        """
        path = request.url.raw_path
        if path not in self._urls:
            query = self._own_query and ("&" if b"?" in path else "?") + self._own_query
            self._urls[path] = URL(f"{self._origin}{path.decode()}{query}", encoded=True)
        headers = {
            name.decode().lower(): value.decode()
            for name, value in request.headers.raw
            if name.lower() in _SDK_HEADERS
        }
        if asyncio.current_task() in self._uncached:
            headers["cache-control"] = "no-cache"
        url, headers = self._urls[path], headers | self._own_headers
        if uuid:
            url = URL(str(url).replace("$uuid", uuid).replace("%24uuid", uuid), encoded=True)
            headers = {name: value.replace("$uuid", uuid) for name, value in headers.items()}
        try:
            response = await self._open().request(
                request.method,
                url,
                headers=headers,
                data=request.content or None,
                allow_redirects=False,
                proxy=self._proxy,
            )
        except aiohttp.ClientHttpProxyError as error:
            # The error's own text is not used, since it holds the proxy's address with any password.
            raise Unreachable(f"The proxy answered {error.status} for {self._origin}.") from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            reason = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else "it timed out"
            way = " through the proxy" if self._proxy else ""
            raise Unreachable(f"Cannot connect to {self._origin}{way}: {reason}") from error
        if response.status not in (200, 201):
            raise Refused(response.status, await _start_of(response), response.headers)
        if reader := self._readers.get(asyncio.current_task()):
            self._streams[asyncio.current_task()] = response
            async for chunk in _Body(response):
                reader(chunk)
            return httpx2.Response(200, content=b"", request=request)
        reply = httpx2.Response(200, stream=_Body(response), request=request)
        if stream:
            self._streams[asyncio.current_task()] = response
        else:
            await reply.aread()
        return reply

    def divert(self, reader: Callable[[bytes], None]) -> None:
        """Sends the body of this task's replies to `reader`, and an empty body to the SDK,
        until `hang_up`.
        """
        self._readers[asyncio.current_task()] = reader

    def bypass_caches(self) -> None:
        """Adds `Cache-Control: no-cache` to this task's requests, until `hang_up`."""
        self._uncached.add(asyncio.current_task())

    def hang_up(self) -> Mapping[str, str]:
        """Closes this task's response and returns its headers.

        An SDK may leave it open, with the model writing.
        """
        self._readers.pop(asyncio.current_task(), None)
        self._uncached.discard(asyncio.current_task())
        if response := self._streams.pop(asyncio.current_task(), None):
            response.release()
        return response.headers if response else {}

    def _open(self) -> aiohttp.ClientSession:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    limit=0, ssl=self._tls or True, keepalive_timeout=_IDLE_SECONDS
                ),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=self._limits,
            )
        return self._session

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()


class _Body(httpx2.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        try:
            while chunk := await self._response.content.readany():
                size = 0 if b"data:" in chunk else size + len(chunk)
                if size > _MAX_EVENT_BYTES:
                    raise ValueError(f"one event is over the limit of {_MAX_EVENT_BYTES:,} bytes")
                yield chunk
        finally:
            self._response.release()

    async def aclose(self) -> None:
        self._response.release()


async def _start_of(response: aiohttp.ClientResponse) -> str:
    """Reads the start of an error's body, or as much as arrived if the body breaks off."""
    try:
        body = await response.content.readexactly(_MAX_ERROR_BYTES)
    except asyncio.IncompleteReadError as short:
        body = short.partial
    except aiohttp.ClientError:
        body = b""
    finally:
        response.release()
    try:
        return body.decode(response.charset or "utf-8", errors="replace")
    except LookupError:
        return body.decode(errors="replace")


def _proxy_for(origin: URL) -> str | None:
    """Returns the environment's proxy for an origin, or None.

    It is looked up once here, since aiohttp would do so in a thread for every call, and read ~/.netrc too.
    """
    host = origin.host or ""
    try:
        loopback = ipaddress.ip_address(host).is_loopback
    except ValueError:
        loopback = host == "localhost"
    if loopback or proxy_bypass(host):
        return None
    proxies = getproxies()
    proxy = proxies.get(origin.scheme) or proxies.get("all")
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"
