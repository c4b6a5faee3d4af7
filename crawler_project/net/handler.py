"""HTTP and HTTPS over aiohttp, within limits of size and time, to addresses that the guard has judged."""

import io
import os
import re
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
from scrapy.responsetypes import responsetypes
from twisted.python.failure import Failure
from yarl import URL

from crawler_project.net.addresses import AddressGuard
from crawler_project.net.errors import CertificateError, Refused
from crawler_project.net.headers import header_text
from crawler_project.net.lenient import Connector
from crawler_project.run.crawl import crawl_of
from crawler_project.web import urls
from crawler_project.web.compression import Corrupt, TooLarge, decompress
from crawler_project.web.media import declared_type
from crawler_project.web.reasons import Reason, Refusal

_CONNECT_TIMEOUT = 10.0
_MAX_HEADER = 256 * 1024  # bytes in one header, as in Chromium
_CONTROLS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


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

    Bodies come unpacked. `meta["read_at_most"]` cuts one short in place of refusing it.
    """

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        crawl = crawl_of(crawler)
        self._crawler, self._options, self._guard = crawler, crawl.options, crawl.addresses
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
        host = urls.host_of(request.url).rpartition("@")[2]
        if self._guard.needs_check(host):  # also under a proxy, which looks the name up again itself
            await self._guard.check(await self._guard.addresses(urls.hostname_of(host)))
        timeout = request.meta.get("download_timeout", self._options.download_timeout)
        try:
            return await self._download(request, timeout)
        except aiohttp.InvalidURL:
            raise Refused(Refusal(Reason.INVALID)) from None
        except (aiohttp.ClientError, OSError) as error:
            raise _in_scrapys_terms(error, timeout) from None

    async def _download(self, request: Request, timeout: float) -> Response:
        started = time.monotonic()
        async with self._session.request(
            request.method, URL(request.url, encoded=True), data=request.body or None, allow_redirects=False,
            timeout=_timeouts(timeout, request.meta.get("silence_timeout")), **self._headers_and_proxy(request),
        ) as reply:  # fmt: skip
            request.meta["download_latency"] = time.monotonic() - started
            headers = _response_headers(reply.raw_headers)
            request.meta["download_status"] = reply.status
            body, whole = await self._body(request, reply, headers)
        content_type = header_text(headers, "Content-Type")
        response = _response_class(declared_type(content_type))(
            request.url, status=reply.status, body=body, flags=None if whole else ["download_stopped"]
        )
        response.headers = headers
        return response

    def _headers_and_proxy(self, request: Request) -> dict[str, Any]:
        headers = [(name.decode(), _text(value)) for name, values in request.headers.items() for value in values]
        proxy = request.meta.get("proxy")
        if not proxy:
            return {"headers": headers}
        self._guard.trusted_names.add(URL(proxy).raw_host or "")
        if request.url.startswith("http:"):
            return {"headers": headers, "proxy": proxy}
        # Inside a tunnel, the site would see the proxy's password.
        for_proxy = [pair for pair in headers if pair[0] == "Proxy-Authorization"]
        return {"headers": [p for p in headers if p not in for_proxy], "proxy": proxy, "proxy_headers": for_proxy}

    async def _body(self, request: Request, reply: aiohttp.ClientResponse, headers: Headers) -> tuple[bytes, bool]:
        """The body, and whether it is whole."""
        declared = headers.get(b"Content-Length") or b""
        length = int(declared) if declared.isdigit() and len(declared) < 19 else -1
        if self._is_stopped(signals.headers_received, request, headers=headers, body_length=length):
            return b"", False
        limit = request.meta.get("download_maxsize", self._options.download_maxsize)
        enough = request.meta.get("read_at_most", 0)
        if 0 < limit < length and not enough and request.method != "HEAD" and reply.status != 304:
            raise TooLarge(f"{length:,} bytes, over the limit of {limit:,}")
        with io.BytesIO() as received:
            while data := await reply.content.readany():
                received.write(data)
                if self._is_stopped(signals.bytes_received, request, data=data) or 0 < enough < received.tell():
                    return received.getvalue(), False
                if 0 < limit < received.tell() and not enough:
                    raise TooLarge(f"more than {limit:,} bytes")
            body = received.getvalue()
        return _unpacked(body, headers, max(limit, enough) if limit else 0, reply.status), True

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


def _text(value: bytes) -> str:
    text = value.decode(errors="ignore")
    return text if text.isprintable() else _CONTROLS.sub("", text)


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


@lru_cache(maxsize=256)
def _response_class(media: str) -> type[Response]:
    return responsetypes.from_mimetype(media) if media else Response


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
