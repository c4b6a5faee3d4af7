"""Undoes Content-Encoding, within a size limit, and refuses a stream that is cut short."""

import io
import re
import struct
import sys
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPT_ENCODING = "gzip, deflate, br, zstd"
_STEP = 1 << 20  # bytes unpacked between looks at the limit
_STRAY_BYTES = 32
# A decoder copies what it is given beyond its stream's end, which for many short streams would be quadratic.
_FEED = 1 << 14
_MOST_STREAMS, _MOST_CODINGS = 50_000, 5
_GZIP_START, _NOT_PADDING = re.compile(rb"\x1f\x8b"), re.compile(rb"[\0\t\r\n ]*+.", re.S)

_Stream = Generator[bytes, None, int]  # yields unpacked pieces, and returns the offset of the stream's end


class TooLarge(Exception):
    """A body is over its size limit."""


class Corrupt(Exception):
    """A compressed body is damaged or incomplete."""


def _streams(data: bytes, unpack: Callable[[int], _Stream], goes_on: re.Pattern[bytes]) -> Iterator[bytes]:
    position = 0
    for _ in range(_MOST_STREAMS):
        position = yield from unpack(position)
        if not goes_on.match(data, position):
            return
    raise Corrupt(f"the compressed body has more than {_MOST_STREAMS:,} parts")


def _inflate(data: bytes, window: int) -> Iterator[bytes]:
    return _streams(data, partial(_zlib_stream, data, window), _GZIP_START)


def _zlib_stream(data: bytes, window: int, position: int) -> _Stream:
    stream, size, check = zlib.decompressobj(window), 0, int(window == 15)
    while True:
        fed = data[position : position + _FEED]
        piece = stream.decompress(fed, _STEP)
        yield piece
        if stream.eof:
            return position + len(fed) - len(stream.unused_data)
        size, check = size + len(piece), (zlib.adler32 if window == 15 else zlib.crc32)(piece, check)
        position += len(fed) - len(stream.unconsumed_tail)
        if not fed and not piece:
            trailer = check.to_bytes(4) if window == 15 else struct.pack("<II", check, size & 0xFFFFFFFF)
            if window < 0 or not any(_ends_with(stream, trailer[start:]) for start in range(len(trailer))):
                raise Corrupt("the compressed body is cut short")
            return position


def _ends_with(stream: Any, rest: bytes) -> bool:
    """Whether the stream lacks only this much of its trailer. Browsers show such a body."""
    trial = stream.copy()
    with suppress(zlib.error):
        return not trial.decompress(rest) and trial.eof
    return False


def _gzip(data: bytes) -> Iterator[bytes]:
    # Some servers claim gzip for a plain body.
    return _inflate(data, 31) if b"\x1f\x8b".startswith(data[:2]) else iter([data])


def _deflate(data: bytes) -> Iterator[bytes]:
    has_header = data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
    return _inflate(data, 15 if has_header else -15)


def _brotli(data: bytes) -> Iterator[bytes]:
    stream = brotli.Decompressor()
    # The decoder refuses what follows its stream, such as a stray newline, so the last bytes go in one by one.
    last = max(len(data) - _STRAY_BYTES, 0)
    for part in (data[:last], *(data[place : place + 1] for place in range(last, len(data)))):
        yield stream.process(part, output_buffer_limit=_STEP)
        while not stream.is_finished() and (piece := stream.process(b"", output_buffer_limit=_STEP)):
            yield piece
        if stream.is_finished():
            return
    raise Corrupt("the compressed body is cut short")


def _zstd(data: bytes) -> Iterator[bytes]:
    return _streams(data, partial(_zstd_stream, data), _NOT_PADDING)


def _zstd_stream(data: bytes, position: int) -> _Stream:
    stream = zstd.ZstdDecompressor()
    while not stream.eof:
        fed = data[position : position + _FEED] if stream.needs_input else b""
        if stream.needs_input and not fed:
            raise Corrupt("the compressed body is cut short")
        position += len(fed)
        yield stream.decompress(fed, _STEP)
    return position - len(stream.unused_data)


_DECODERS: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd,
}  # fmt: skip


def decompress(body: bytes, content_encoding: str, limit: int) -> bytes:
    """Unknown codings, such as the `utf-8` that some servers send, are ignored as browsers do."""
    codings = [coding for coding in map(str.strip, content_encoding.lower().split(",")) if coding in _DECODERS]
    if body and len(codings) > _MOST_CODINGS:
        raise Corrupt(f"the body is compressed more than {_MOST_CODINGS} times")
    for coding in reversed(codings):
        body = body and _joined(_DECODERS[coding](body), limit)
    return body


def gunzip(body: bytes, limit: int) -> bytes:
    return decompress(body, "gzip", limit)


def _joined(pieces: Iterator[bytes], limit: int) -> bytes:
    # Closing the buffer frees it at once; a list would live on in the exception's traceback.
    with io.BytesIO() as whole:
        try:
            for piece in pieces:
                whole.write(piece)
                if 0 < limit < whole.tell():
                    raise TooLarge(f"unpacks to more than {limit:,} bytes")
        except (zlib.error, brotli.error, zstd.ZstdError) as error:
            raise Corrupt(f"the compressed body is damaged: {error}") from None
        return whole.getvalue()
