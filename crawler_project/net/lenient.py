"""Lets through the sloppy responses that browsers show and aiohttp's parser refuses.

Header lines that are not headers are dropped, and so are bytes past the declared length. The
parsing stays aiohttp's. It also lets a request's head hold what aiohttp cannot say: bytes that are
not UTF-8, and an empty query. This leans on its private `_factory` and `_serialize_headers`;
tests/net/test_sloppy_servers.py covers both.
"""

import asyncio
import re
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any

import aiohttp
from aiohttp import http_writer
from aiohttp.client_proto import ResponseHandler
from yarl import URL

from crawler_project.store.body import Body

_HEAD_END = re.compile(rb"\n\r?\n")
_TIDY_HEAD = re.compile(rb"[^\n]*\n(?:[\w-]++:[^\0\r\n]*+\r\n)*+\r\n")
_HEADER = re.compile(rb"([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)", re.S)
_FRAMING = re.compile(rb"\n(content-length|transfer-encoding):[ \t]*([^\r\n]*)", re.I)
_LONGEST_HEAD = 1 << 20
_CONTROLS = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")

# Until the head is written, private-use characters stand for the bytes above 127, and _NOTHING for an empty query.
_NOTHING = "\U0010ff00"
_STAND_INS = {byte: ord(_NOTHING) + byte for byte in range(0x80, 0x100)}
_BYTES = {ord(_NOTHING): None} | {stand_in: 0xDC00 + byte for byte, stand_in in _STAND_INS.items()}
_serialize = http_writer._serialize_headers


def header_value(value: bytes) -> str:
    """The text that aiohttp is to be given in order to send these bytes."""
    if value.isascii() and (text := value.decode()).isprintable():
        return text
    return _CONTROLS.sub(b"", value).decode("latin-1").translate(_STAND_INS)


def request_url(url: str) -> URL:
    return URL(url + _NOTHING if url.endswith("?") else url, encoded=True)


class Tap:
    """The raw bytes of one request and its response, for the WARC files. aiohttp gives only their parsed form."""

    def __init__(self, draft: Callable[[], str] | None) -> None:
        self.sent = self.head = b""
        self.chunks: Body | None = None  # the body with its framing, if it is chunked
        self.fault: OSError | None = None
        self._draft = draft

    def note_head(self, head: bytes, tidied: bytes) -> None:
        self.head, self.chunks = head, Body(self._draft) if b"\nTransfer-Encoding: chunked" in tidied else None

    def note_body(self, data: bytes) -> None:
        try:
            if self.chunks:
                self.chunks.write(data)
        except OSError as error:
            self.fault = error

    def close(self) -> None:
        if self.chunks:
            self.chunks.discard()
        self.chunks = None


_tap: ContextVar[Tap | None] = ContextVar("tap", default=None)


def start_tap(draft: Callable[[], str] | None) -> Tap:
    """For the next request that this task makes."""
    _tap.set(tap := Tap(draft))
    return tap


def _serialize_as_given(line: str, headers: Any) -> bytes:
    head = _serialize(line, headers)
    if not head.isascii():
        head = head.decode().translate(_BYTES).encode(errors="surrogateescape")
    if tap := _tap.get():
        tap.sent = head
    return head


http_writer._serialize_headers = _serialize_as_given  # type: ignore[assignment]


def _tidy(head: bytes) -> tuple[bytes, int | None]:
    """The head without what the parser would refuse, and the length that it declares."""
    if not _TIDY_HEAD.fullmatch(head):
        status, *lines = re.sub(rb"\r?\n[ \t]+|\0", b" ", head.strip()).splitlines()
        headers = [b"%b:%b" % match.groups() for line in lines if (match := _HEADER.match(line))]
        head = b"\r\n".join([status, *headers, b"", b""])
    framing = _FRAMING.findall(head)
    if len(framing) == 1 and framing[0][1].isdigit() and len(framing[0][1]) < 19:
        return head, int(framing[0][1])
    declared = [value for name, value in framing if name.lower() == b"content-length"]
    lengths = {part.strip() for value in declared for part in value.split(b",")}
    chunked = any(b"chunked" in value.lower() for _, value in framing)
    if len(lengths) > 1 and not chunked:
        return head, None  # nobody can tell which is right, so it stays an error
    head = re.sub(rb"(?i)(?<=\n)(?:content-length|transfer-encoding):.*\n", b"", head)[:-2]
    codings = b",".join(value for name, value in framing if name.lower() == b"transfer-encoding").lower().split(b",")
    if packing := [coding for coding in map(bytes.strip, codings) if coding not in (b"", b"chunked", b"identity")]:
        head += b"Content-Encoding: %b\r\n" % b", ".join(packing)  # decoded like a content coding, and first
    if chunked:
        return head + b"Transfer-Encoding: chunked\r\n\r\n", None
    if lengths and re.fullmatch(rb"\d{1,18}", length := lengths.pop()):
        return head + b"Content-Length: %b\r\n\r\n" % length, int(length)
    return head + b"\r\n", None


class _Protocol(ResponseHandler):
    _head: bytes | None = None  # what has come of a head that is not yet whole
    _body_left: int | None = None
    _tap: Tap | None = None

    def set_response_params(self, **parameters: Any) -> None:
        self._head, self._body_left, self._tap = b"", None, _tap.get()
        super().set_response_params(**parameters)

    def data_received(self, data: bytes) -> None:
        heads = b""
        while self._head is not None:
            data, self._head = (self._head + data).lstrip(b"\r\n"), None
            if end := _HEAD_END.search(data):
                head, self._body_left = _tidy(data[: end.end()])
                if self._tap:
                    self._tap.note_head(data[: end.end()], head)
                heads, data = heads + head, data[end.end() :]
                if head[9:10] == b"1":  # an interim response; the real one follows
                    self._head, self._body_left = b"", None
            elif len(data) < _LONGEST_HEAD and data.startswith(b"HTTP/"[: len(data)]):
                self._head, data = data, b""
                break
        if self._body_left is not None:
            if len(data) > self._body_left:
                data = data[: self._body_left]
                self.force_close()
            self._body_left -= len(data)
        if self._tap:
            self._tap.note_body(data)
        super().data_received(heads + data)


class Connector(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._factory: Any = partial(_Protocol, loop=asyncio.get_running_loop())
