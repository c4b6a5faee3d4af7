"""Undoes Content-Encoding, within a size limit, and refuses a stream that is cut short."""

import io
import struct
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPT_ENCODING = "gzip, deflate, br, zstd"
_STEP = 1 << 20  # bytes unpacked between looks at the limit
_STRAY_BYTES = 32


class TooLarge(Exception):
    """A body is over its size limit."""


class Corrupt(Exception):
    """A compressed body is damaged or incomplete."""


def _inflate(data: bytes, window: int) -> Iterator[bytes]:
    stream, size, check = zlib.decompressobj(window), 0, int(window == 15)
    while True:
        piece = stream.decompress(data, _STEP)
        yield piece
        size, check = size + len(piece), (zlib.adler32 if window == 15 else zlib.crc32)(piece, check)
        data = stream.unconsumed_tail
        if stream.eof:
            if not stream.unused_data.startswith(b"\x1f\x8b"):
                return
            data, stream, size, check = stream.unused_data, zlib.decompressobj(window), 0, 0
        elif not data and not piece:
            trailer = check.to_bytes(4) if window == 15 else struct.pack("<II", check, size & 0xFFFFFFFF)
            if window < 0 or not any(_ends_with(stream, trailer[start:]) for start in range(len(trailer))):
                raise Corrupt("the compressed body is cut short")
            return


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
    while data:
        stream = zstd.ZstdDecompressor()
        yield stream.decompress(data, _STEP)
        while not stream.eof:
            if stream.needs_input:
                raise Corrupt("the compressed body is cut short")
            yield stream.decompress(b"", _STEP)
        data = stream.unused_data if stream.unused_data.strip(b"\0\t\r\n ") else b""


_DECODERS: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd,
}  # fmt: skip


def decompress(body: bytes, content_encoding: str, limit: int) -> bytes:
    """Unknown codings, such as the `utf-8` that some servers send, are ignored as browsers do."""
    for coding in reversed(content_encoding.lower().split(",")):
        if body and (decoder := _DECODERS.get(coding.strip())):
            body = _joined(decoder(body), limit)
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
