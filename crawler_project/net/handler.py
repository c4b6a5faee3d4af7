"""HTTP and HTTPS over aiohttp, within limits of size and time, to addresses that the guard has judged."""

import asyncio
import os
import socket
import ssl
import time
from functools import lru_cache
from typing import Any, Self

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from scrapy import Request, exceptions, signals
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from twisted.python.failure import Failure
from yarl import URL

from crawler_project.errors import cannot_write
from crawler_project.net.addresses import AddressGuard
from crawler_project.net.downloader import door_of
from crawler_project.net.errors import CertificateError, Refused
from crawler_project.net.lenient import Connector, header_value, request_url
from crawler_project.net.responses import as_response, plug_ins_see_responses
from crawler_project.net.ticket import Purpose, Reply, Ticket, ticket_of
from crawler_project.store.body import Body
from crawler_project.web.compression import Corrupt, TooLarge, decompress
from crawler_project.web.reasons import Reason, Refusal

_CONNECT_TIMEOUT = 10.0
_MAX_HEADER = 256 * 1024  # bytes in one header, as in Chromium


class _Resolver(AbstractResolver):
    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        addresses = await self._guard.addresses(host)
        if not addresses:
            raise exceptions.CannotResolveHostError(host)
        if host not in self._guard.trusted_names:
            await self._guard.check(addresses)
        return [
            ResolveResult(
                hostname=host, host=address, port=port, family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0, flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
            for address in addresses
        ]  # fmt: skip

    async def close(self) -> None:
        pass


class HttpHandler:
    """Reads DOWNLOAD_TIMEOUT, DOWNLOAD_MAXSIZE and DOWNLOAD_VERIFY_CERTIFICATES.

    Bodies come unpacked, in the ticket's reply. One that went to disk is also in the response only
    if a plug-in may want it there.
    """

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        door = door_of(crawler)
        self._crawler, self._options, self._guard = crawler, door.options, door.addresses
        self._has_plug_ins = plug_ins_see_responses(crawler.settings)
        connector = Connector(
            limit=0, resolver=_Resolver(self._guard), use_dns_cache=False, keepalive_timeout=10,
            ssl=self._options.download_verify_certificates,
        )  # fmt: skip
        self._session = aiohttp.ClientSession(
            connector=connector, cookie_jar=aiohttp.DummyCookieJar(), auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "User-Agent"), read_bufsize=1 << 18,
            max_line_size=_MAX_HEADER, max_field_size=_MAX_HEADER, max_headers=1000,
        )  # fmt: skip

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def close(self) -> None:
        await self._session.close()

    async def download_request(self, request: Request) -> Response:
        ticket = ticket_of(request) or Ticket(Purpose.PLUGIN, request)
        timeout = request.meta.get("download_timeout", self._options.download_timeout)
        try:
            return await self._download(ticket, timeout)
        except BaseException as error:
            ticket.forget_reply()
            if isinstance(error, aiohttp.InvalidURL):
                raise Refused(Refusal(Reason.INVALID)) from None
            if isinstance(error, aiohttp.ClientError | OSError):
                raise _in_scrapys_terms(error, timeout) from None
            raise

    async def _download(self, ticket: Ticket, timeout: float) -> Response:
        request, started = ticket.request, time.monotonic()
        async with self._session.request(
            request.method, request_url(request.url), data=request.body or None, allow_redirects=False,
            timeout=_timeouts(timeout, ticket.silence), **self._headers_and_proxy(request),
        ) as answer:  # fmt: skip
            request.meta["download_latency"] = time.monotonic() - started
            headers = _response_headers(answer.raw_headers)
            packed = b"Content-Encoding" in headers
            reply = ticket.reply = Reply(answer.status, headers, Body(None if packed else ticket.draft))
            whole = await self._receive(ticket, reply, answer.content)
        if whole and packed:
            limit = self._limit(request) and max(self._limit(request), ticket.read_at_most)
            reply = ticket.reply = reply._replace(
                body=Body.of(_unpacked(reply.body.read(), headers, limit, reply.status))
            )
        return as_response(request.url, reply, self._has_plug_ins, None if whole else ["download_stopped"])

    def _limit(self, request: Request) -> int:
        return int(request.meta.get("download_maxsize", self._options.download_maxsize))

    def _headers_and_proxy(self, request: Request) -> dict[str, Any]:
        headers = [(name.decode(), header_value(value)) for name, values in request.headers.items() for value in values]
        proxy = request.meta.get("proxy")
        if not proxy:
            return {"headers": headers}
        self._guard.trusted_names.add(URL(proxy).raw_host or "")
        if request.url.startswith("http:"):
            return {"headers": headers, "proxy": proxy}
        # Inside a tunnel, the site would see the proxy's password.
        for_proxy = [pair for pair in headers if pair[0] == "Proxy-Authorization"]
        return {"headers": [p for p in headers if p not in for_proxy], "proxy": proxy, "proxy_headers": for_proxy}

    async def _receive(self, ticket: Ticket, reply: Reply, stream: aiohttp.StreamReader) -> bool:
        """Fills the reply's body; gives whether it is whole."""
        request, body = ticket.request, reply.body
        declared = reply.headers.get(b"Content-Length") or b""
        length = int(declared) if declared.isdigit() and len(declared) < 19 else -1
        if self._is_stopped(signals.headers_received, request, headers=reply.headers, body_length=length):
            return False
        limit, enough = self._limit(request), ticket.read_at_most
        if 0 < limit < length and not enough and request.method != "HEAD" and reply.status != 304:
            raise TooLarge(f"{length:,} bytes, over the limit of {limit:,}")
        while data := await stream.readany():
            try:
                await asyncio.to_thread(body.write, data) if body.file else body.write(data)
            except OSError as error:
                raise cannot_write(self._options.output_dir, error) from None
            if self._is_stopped(signals.bytes_received, request, data=data) or 0 < enough < body.size:
                return False
            if 0 < limit < body.size and not enough:
                raise TooLarge(f"more than {limit:,} bytes")
        return True

    def _is_stopped(self, signal: object, request: Request, **arguments: Any) -> bool:
        crawler = self._crawler
        for _, result in crawler.signals.send_catch_log(signal, request=request, spider=crawler.spider, **arguments):
            if isinstance(result, Failure) and isinstance(result.value, exceptions.StopDownload):
                if result.value.fail:
                    raise result.value
                return True
        return False


def _unpacked(body: bytes, headers: Headers, limit: int, status: int) -> bytes:
    if b"Content-Encoding" not in headers:
        return body
    coding = b",".join(headers.getlist(b"Content-Encoding")).decode("latin-1")
    del headers[b"Content-Encoding"]
    try:
        return decompress(body, coding, limit)
    except (Corrupt, TooLarge):
        if status < 300:
            raise
        return b""  # a redirect or an error holds whatever its body does


def _response_headers(pairs: tuple[tuple[bytes, bytes], ...]) -> Headers:
    # Already in the form that Headers keeps, which it would work out again for each value.
    headers = Headers()
    for name, value in pairs:
        dict.setdefault(headers, name.title(), []).append(value)
    return headers


@lru_cache(maxsize=16)
def _timeouts(total: float, silence: float | None) -> aiohttp.ClientTimeout:
    return aiohttp.ClientTimeout(
        total=total or None, sock_connect=_CONNECT_TIMEOUT, sock_read=silence, ceil_threshold=float("inf")
    )


def _in_scrapys_terms(error: Exception, timeout: float) -> Exception:
    """aiohttp's own messages may hold a proxy's URL with its password, so they are not passed on whole."""
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        cause = error.certificate_error
        return CertificateError(cause.verify_message if isinstance(cause, ssl.SSLCertVerificationError) else "")
    if isinstance(error, aiohttp.ConnectionTimeoutError):
        return exceptions.DownloadTimeoutError(f"no connection in {_CONNECT_TIMEOUT:g} s")
    if isinstance(error, aiohttp.SocketTimeoutError):
        return exceptions.DownloadTimeoutError("the host keeps silent; set DOWNLOAD_TIMEOUT to wait longer")
    if isinstance(error, TimeoutError):
        return exceptions.DownloadTimeoutError(f"no whole answer in {timeout:.3g} s")
    if isinstance(error, aiohttp.ClientPayloadError):
        return exceptions.ResponseDataLossError("the body was cut short")
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return exceptions.DownloadFailedError(f"the proxy answered {error.status}")
    if isinstance(error, aiohttp.ClientResponseError):
        return exceptions.DownloadFailedError("the answer is not valid HTTP")
    if isinstance(error, aiohttp.ClientSSLError):
        return exceptions.DownloadFailedError("the TLS handshake failed; does the site use plain http?")
    number = getattr(error, "errno", None)
    cause_text = os.strerror(number).lower() if number and number > 0 else "the server closed the connection"
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return exceptions.DownloadConnectionRefusedError(f"proxy: {cause_text}")
    if isinstance(error, aiohttp.ClientConnectorError):
        return exceptions.DownloadConnectionRefusedError(cause_text if number else "no address answered")
    return exceptions.DownloadFailedError(cause_text)
