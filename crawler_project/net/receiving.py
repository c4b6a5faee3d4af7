"""From an answer's headers to its whole body: within limits of size and time, and unpacked."""

import asyncio
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import aiohttp
from scrapy import Request, exceptions, signals
from scrapy.crawler import Crawler
from scrapy.http import Headers
from twisted.python.failure import Failure

from crawler_project.config.options import Options
from crawler_project.errors import cannot_write
from crawler_project.net.context import Reply, RequestContext
from crawler_project.net.messages import declared_length, has_header, header_text
from crawler_project.store.body import Body, off_reactor
from crawler_project.web import media
from crawler_project.web.compression import Corrupt, TooLarge, decompress
from crawler_project.web.headers import given_name

_LARGEST = 8 << 30  # bytes; the limit for a body that is neither parsed nor unpacked, unless DOWNLOAD_MAXSIZE is set
_LEAST_RATE, _HIGHEST_DEMAND = 500, 1_000_000  # bytes a second
_STEEPER = 8  # for a body of unknown length, the required rate grows by this factor with each window


def is_packed(url: str, reply_headers: Headers) -> bool:
    """Whether the body must be unpacked, as far as its headers tell."""
    if not has_header(reply_headers, b"Content-Encoding"):
        return False
    name = given_name(header_text(reply_headers, "Content-Disposition")) or url.partition("?")[0]
    declared = media.declared_type(header_text(reply_headers, "Content-Type"))
    coding = b",".join(reply_headers.getlist(b"Content-Encoding")).lower()
    return coding != b"identity" and not (coding in (b"gzip", b"x-gzip") and media.is_published_gzip(declared, name))


class Patience:
    """How long a download may take when DOWNLOAD_TIMEOUT is not set: for as long as it makes real progress.

    Each `window` must bring enough bytes. A body of unknown length may never end, so it must bring ever more.
    """

    def __init__(self, deadline: asyncio.Timeout, window: float, size: int, *, has_length: bool) -> None:
        self._deadline, self._window, self._has_length = deadline, window, has_length
        self._started, self._counted = asyncio.get_running_loop().time(), size

    def received(self, size: int) -> None:
        if size - self._counted < _LEAST_RATE * self._window:
            return
        now = asyncio.get_running_loop().time()
        windows = 0 if self._has_length else min(int((now - self._started) / self._window), 10)
        if size - self._counted >= min(_LEAST_RATE * _STEEPER**windows, _HIGHEST_DEMAND) * self._window:
            self._counted = size
            self._deadline.reschedule(now + self._window)


class Receiver:
    """Reads DOWNLOAD_MAXSIZE."""

    def __init__(self, crawler: Crawler, options: Options) -> None:
        self._crawler, self._options = crawler, options
        self._reactor = threading.current_thread()
        self._unpacking = threading.Lock()  # each body may take the whole limit before it is refused

    def _limit(self, context: RequestContext, *, whole: bool) -> int:
        """The size limit in bytes, or 0 for none. `whole` means that the body will be loaded into memory."""
        if "download_maxsize" in context.request.meta:
            return int(context.request.meta["download_maxsize"])
        return self._options.download_maxsize if whole or self._options.is_set("DOWNLOAD_MAXSIZE") else _LARGEST

    async def fill(
        self, context: RequestContext, reply: Reply, stream: aiohttp.StreamReader, patience: Patience | None
    ) -> bool:
        """Reads `stream` into the reply's body. Returns whether the body is complete."""
        request, body, length = context.request, reply.body, declared_length(reply.headers)
        if self._is_stopped(signals.headers_received, request, headers=reply.headers, body_length=length):
            return False
        packed = is_packed(request.url, reply.headers)
        has_no_body = request.method == "HEAD" or reply.status == 304
        expected = 0 if has_no_body else length
        self._check(context, expected, packed)
        while data := await stream.readany():
            with self.writing():
                await asyncio.to_thread(body.write, data) if body.file else body.write(data)
            if self._is_stopped(signals.bytes_received, request, data=data) or 0 < context.read_at_most < body.size:
                return False
            self._check(context, max(expected, body.size), packed)
            if patience:
                patience.received(body.size)
        with self.writing():
            body.close()
        return True

    def _check(self, context: RequestContext, size: int, packed: bool) -> None:
        if 0 < (limit := self._limit(context, whole=packed or context.is_parsed)) < size and not context.read_at_most:
            raise TooLarge(f"{size:,} bytes, over the limit of {limit:,}")

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Reports an OSError, such as a full disk, as a write error, so that it is not taken for a network fault."""
        try:
            yield
        except OSError as error:
            raise cannot_write(self._options.output_dir, error) from None

    async def unpacked(self, context: RequestContext, reply: Reply) -> Reply:
        headers, body = reply.headers, reply.body
        if not has_header(headers, b"Content-Encoding"):
            return reply
        packed = is_packed(context.request.url, headers) or _is_gzip_twice(body.head)
        coding = b",".join(headers.getlist(b"Content-Encoding")).decode("latin-1")
        del headers[b"Content-Encoding"]
        if not packed:
            return reply
        self._check(context, body.size, True)
        limit = self._limit(context, whole=True) and max(self._limit(context, whole=True), context.read_at_most)
        try:
            plain = await off_reactor(body.size * 4, self._unpack, body, coding, limit)
        except (Corrupt, TooLarge):
            if reply.status < 300:
                raise
            plain = Body()  # a redirect or an error status is valid even if its body is not
        body.discard()
        return reply._replace(body=plain)

    def _unpack(self, body: Body, coding: str, limit: int) -> Body:
        # On the reactor's own thread, there is only one at a time anyway.
        with nullcontext() if threading.current_thread() is self._reactor else self._unpacking:
            return Body.of(decompress(body.read(), coding, limit))

    def _is_stopped(self, signal: object, request: Request, **arguments: Any) -> bool:
        crawler = self._crawler
        for _, result in crawler.signals.send_catch_log(signal, request=request, spider=crawler.spider, **arguments):
            if isinstance(result, Failure) and isinstance(result.value, exceptions.StopDownload):
                if result.value.fail:
                    raise result.value
                return True
        return False


def _is_gzip_twice(head: bytes) -> bool:
    """A server may also pack a .gz file for the transfer."""
    with suppress(zlib.error):
        return zlib.decompressobj(31).decompress(head, 3) == b"\x1f\x8b\x08"
    return False
