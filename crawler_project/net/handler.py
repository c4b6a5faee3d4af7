"""HTTP and HTTPS over aiohttp, within limits of size and time, to addresses that the guard has judged."""

import asyncio
import socket
import ssl
import time
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, Self

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from scrapy import Request, exceptions
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from yarl import URL

from crawler_project.net import authorities
from crawler_project.net.addresses import AddressGuard
from crawler_project.net.context import Purpose, Reply, RequestContext, context_of
from crawler_project.net.downloader import admission_of
from crawler_project.net.errors import CertificateError, Refused
from crawler_project.net.lenient import header_value, request_url, start_tap
from crawler_project.net.messages import as_response, declared_length, plug_ins_see_responses
from crawler_project.net.pool import Connector
from crawler_project.net.ranges import OVERLAP, Resumption
from crawler_project.net.receiving import Patience, Receiver, is_packed
from crawler_project.store.body import Body
from crawler_project.store.recent import Recent
from crawler_project.system.sockets import cause_of
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.urls import host_of, hostname_of, origin_of, plain, resolve

_CONNECT_TIMEOUT = 10.0  # seconds
# Left out of the WARC files: these requests save no file, and a login holds the password.
_UNRECORDED = (Purpose.CHECK, Purpose.LOGIN, Purpose.SESSION, Purpose.VISITOR)
_HOSTS_MENDED, _LARGEST_CERTIFICATE = 10_000, 100_000  # the latter in bytes
_MOST_REDIRECTS = 4  # on the way to a certificate
_MAX_HEADER = 256 * 1024  # bytes in one header, as in Chromium


class HttpHandler:
    """Reads DOWNLOAD_TIMEOUT, DOWNLOAD_MAXSIZE and DOWNLOAD_VERIFY_CERTIFICATES.

    The decompressed body is in the context's reply. A body that went to disk is loaded into the response only
    if a plug-in may read it there.
    """

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        admission = admission_of(crawler)
        self._options, self._guard, self._recorder = admission.options, admission.addresses, admission.recorder
        self._credentials = admission.credentials
        self._receiver = Receiver(crawler, admission.options)
        self._has_plug_ins = plug_ins_see_responses(crawler.settings)
        self._connecting: dict[str, Any] = {
            "at_once": self._options.concurrent_requests, "limit": 0, "resolver": Resolver(self._guard),
            "use_dns_cache": False, "keepalive_timeout": 10, "ssl": self._options.download_verify_certificates,
        }  # fmt: skip
        self._session = _session_over(Connector(**self._connecting))
        self._mended: Recent[asyncio.Task[ssl.SSLContext] | None] = Recent(_HOSTS_MENDED)  # by origin
        self._socks_sessions: dict[tuple[str, bytes], aiohttp.ClientSession] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def close(self) -> None:
        for session in (self._session, *self._socks_sessions.values()):
            await session.close()

    def _session_for(self, request: Request) -> aiohttp.ClientSession:
        if not _is_socks(proxy := request.meta.get("proxy") or ""):
            return self._session
        key = proxy, request.headers.get("Proxy-Authorization") or b""
        if key not in self._socks_sessions:
            from crawler_project.net.socks import SocksConnector  # few crawls need it

            self._socks_sessions[key] = _session_over(SocksConnector(*key, **self._connecting))
        return self._socks_sessions[key]

    async def download_request(self, request: Request) -> Response:
        context = context_of(request) or RequestContext(Purpose.PLUGIN, request)
        timeout = request.meta.get("download_timeout", self._options.download_timeout)
        resumption = Resumption(context.bodies, request.url) if context.bodies else None
        is_recorded = self._recorder and context.purpose not in _UNRECORDED
        tap = start_tap(context.bodies.draft if context.bodies else None) if is_recorded else None
        try:
            reply, whole = await self._download_as_a_browser(context, timeout, resumption)
            if self._recorder and tap:
                with self._receiver.writing():
                    await self._recorder.record(
                        context, tap, whole=whole, joined=bool(resumption and resumption.length > 0)
                    )
            reply = context.reply = await self._receiver.unpacked(context, reply) if whole else reply
        except BaseException as error:
            raise self._failure(error, context, timeout, resumption) from None
        finally:
            if tap:
                tap.close()
        return as_response(request.url, reply, self._has_plug_ins, None if whole else ["download_stopped"])

    def _failure(
        self, error: BaseException, context: RequestContext, timeout: float, resumption: Resumption | None
    ) -> BaseException:
        is_cut = isinstance(
            error, aiohttp.ClientError | OSError | exceptions.ResponseDataLossError | asyncio.CancelledError
        )
        if resumption and is_cut:
            with suppress(OSError):
                context.can_go_on = resumption.interrupted(context.reply.body if context.reply else None)
        elif resumption:
            with suppress(OSError):
                resumption.ended(None)
        context.forget_reply()
        if isinstance(error, aiohttp.InvalidURL):
            return Refused(Cause(Reason.INVALID))
        return _in_scrapys_terms(error, timeout) if isinstance(error, aiohttp.ClientError | OSError) else error

    async def _download_as_a_browser(
        self, context: RequestContext, timeout: float, resumption: Resumption | None
    ) -> tuple[Reply, bool]:
        """Tries once more if the TLS handshake fails, which is before anything of the request is sent."""
        url = context.request.url
        was_mended = self._mended.get(origin := origin_of(url))
        try:
            tls = await asyncio.shield(was_mended) if was_mended else None
            return await self._download(context, timeout, resumption, tls)
        except aiohttp.ClientConnectorError as error:
            is_of_tls = isinstance(error, aiohttp.ClientSSLError) or isinstance(error.os_error, ConnectionResetError)
            if was_mended or not (is_of_tls and url.startswith("https")):
                raise
            mending = self._mended.get(origin) or asyncio.create_task(self._mend(context.request, error))
        self._mended.put(origin, mending)
        try:
            return await self._download(context, timeout, resumption, await asyncio.shield(mending))
        except aiohttp.ClientConnectorError:
            self._mended.put(origin, None)  # the cause may pass, so the next request starts afresh
            raise

    async def _mend(self, request: Request, error: Exception) -> ssl.SSLContext:
        from crawler_project.net.tls import mended_context  # few crawls need it

        shake = partial(self._ask_anonymously, request, f"{origin_of(request.url)}/")
        verify = self._options.download_verify_certificates
        return await mended_context(error, shake, partial(self._fetch_certificate, request), verify=verify)

    async def _fetch_certificate(self, request: Request, url: str) -> bytes:
        """Empty if it cannot be had. The site chose the URL, so the rule on private addresses holds at each step."""
        with suppress(aiohttp.ClientError, OSError, ValueError, Refused, exceptions.CannotResolveHostError):
            for _ in range(_MOST_REDIRECTS):
                if not (host := host_of(url := plain(url))):
                    break
                if self._guard.needs_check(host):
                    await self._guard.check(await self._guard.addresses(hostname_of(host)))
                body, location = await self._ask_anonymously(request, url)
                if not location:
                    return body
                url = resolve(location, url) or ""
        return b""

    async def _ask_anonymously(
        self, request: Request, url: str, tls: ssl.SSLContext | None = None
    ) -> tuple[bytes, str | None]:
        """The body, and where a redirect leads. It takes the proxy of `request`, but none of its other headers."""
        sent = Headers({name: values for name, values in request.headers.items() if name == b"Proxy-Authorization"})
        async with asyncio.timeout(_CONNECT_TIMEOUT), self._session_for(request).get(
            request_url(url), allow_redirects=False, ssl=tls or True,
            **self._headers_and_proxy(request.replace(url=url), sent),
        ) as answer:  # fmt: skip
            try:
                return await answer.content.readexactly(_LARGEST_CERTIFICATE), None
            except asyncio.IncompleteReadError as end:
                return end.partial, answer.headers.get("Location")

    async def _download(
        self, context: RequestContext, timeout: float, resumption: Resumption | None, tls: ssl.SSLContext | None
    ) -> tuple[Reply, bool]:
        """The reply as it was sent, and whether its body is whole."""
        request = context.request
        if request.url.startswith("https") or "proxy" in request.meta:
            await authorities.until_read()
        if resumption:
            await resumption.load()
        started, sent = time.monotonic(), resumption.ask(request.headers) if resumption else request.headers
        url = self._credentials.revealed(request.url)
        async with asyncio.timeout(timeout or None) as deadline, self._session_for(request).request(
            request.method, request_url(url), data=request.body or None, allow_redirects=False,
            timeout=_timeouts(context.silence), ssl=tls or True, **self._headers_and_proxy(request, sent),
        ) as answer:  # fmt: skip
            request.meta["download_latency"] = time.monotonic() - started
            reply = context.reply = await _reply_of(request.url, answer, resumption)
            patience = None
            if "download_timeout" not in request.meta and not self._options.is_set("DOWNLOAD_TIMEOUT"):
                patience = Patience(deadline, timeout, reply.body.size, has_length=declared_length(reply.headers) >= 0)
            whole = await self._receiver.fill(context, reply, answer.content, patience)
        if resumption:
            if whole and resumption.length not in (-1, reply.body.size):
                raise exceptions.ResponseDataLossError("the body was cut short")
            with self._receiver.writing():
                resumption.ended(reply)
        return reply, whole

    def _headers_and_proxy(self, request: Request, sent: Headers) -> dict[str, Any]:
        headers = [(name.decode(), header_value(value)) for name, values in dict.items(sent) for value in values]
        proxy = request.meta.get("proxy")
        if not proxy:
            return {"headers": headers}
        if _is_socks(proxy):  # its password is in the handshake, and the site must not see it
            return {"headers": [pair for pair in headers if pair[0] != "Proxy-Authorization"]}
        self._guard.trusted_names.add(URL(proxy).raw_host or "")
        if request.url.startswith("http:"):
            return {"headers": headers, "proxy": proxy}
        # Inside a tunnel, the site would see the proxy's password.
        for_proxy = [pair for pair in headers if pair[0] == "Proxy-Authorization"]
        return {"headers": [p for p in headers if p not in for_proxy], "proxy": proxy, "proxy_headers": for_proxy}


def _session_over(connector: Connector) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=connector, cookie_jar=aiohttp.DummyCookieJar(), auto_decompress=False,
        skip_auto_headers=("Accept", "Accept-Encoding", "User-Agent"), read_bufsize=1 << 18,
        max_line_size=_MAX_HEADER, max_field_size=_MAX_HEADER, max_headers=1000,
    )  # fmt: skip


def _is_socks(proxy: str) -> bool:
    return proxy.startswith("socks")


async def _reply_of(url: str, answer: aiohttp.ClientResponse, resumption: Resumption | None) -> Reply:
    headers = _response_headers(answer.raw_headers)
    if resumption and resumption.answers_range(answer.status):
        try:
            overlap = await answer.content.readexactly(OVERLAP)
        except asyncio.IncompleteReadError:
            overlap = b""
        return resumption.go_on(headers, overlap)
    on_disk = resumption and not is_packed(url, headers)
    return Reply(
        answer.status, headers, resumption.new_body(answer.status, headers) if resumption and on_disk else Body()
    )


def _response_headers(pairs: tuple[tuple[bytes, bytes], ...]) -> Headers:
    # Already in the form that Headers keeps, which it would work out again for each value.
    headers = Headers()
    for name, value in pairs:
        dict.setdefault(headers, name.title(), []).append(value)
    return headers


@lru_cache(maxsize=16)
def _timeouts(silence: float | None) -> aiohttp.ClientTimeout:
    return aiohttp.ClientTimeout(sock_connect=_CONNECT_TIMEOUT, sock_read=silence, ceil_threshold=float("inf"))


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
        return exceptions.DownloadTimeoutError(f"no whole answer, or too little of it, in {timeout:.3g} s")
    if isinstance(error, aiohttp.ClientPayloadError):
        return exceptions.ResponseDataLossError("the body was cut short")
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return exceptions.DownloadFailedError(f"the proxy answered {error.status}")
    if isinstance(error, aiohttp.ClientResponseError):
        return exceptions.DownloadFailedError("the answer is not valid HTTP")
    if isinstance(error, aiohttp.ClientSSLError):
        return exceptions.DownloadFailedError("the TLS handshake failed; does the site use plain http?")
    number = getattr(error, "errno", None)
    cause_text = cause_of(number).lower() if number and number > 0 else "the server closed the connection"
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return exceptions.DownloadConnectionRefusedError(f"proxy: {cause_text}")
    if isinstance(error, aiohttp.ClientConnectorError):
        return exceptions.DownloadConnectionRefusedError(cause_text if number else "no address answered")
    return exceptions.DownloadFailedError(cause_text)


class Resolver(AbstractResolver):
    """Has the guard look names up, so that aiohttp connects to the very addresses that were judged."""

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
