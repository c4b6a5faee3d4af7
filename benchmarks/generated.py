"""A generated site of any size, on every loopback address, which may take its time to answer."""

import asyncio
import random
import re
import resource
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import accumulate
from string import ascii_lowercase
from typing import cast

from benchmarks.sites import free_port, running

_VOCABULARY, _PASSAGES, _WORDS_EACH = 50_000, 50_000, 12
_PATH = re.compile(rb"GET /(?:p/(\d+)(?:\.html|/))? ")
_IMAGE = b"GET /images/"


@cache
def _passages() -> list[str]:
    """Of made-up words, as unevenly common as real ones (Zipf's law)."""
    chance = random.Random(1)
    words = ["".join(chance.choices(ascii_lowercase, k=chance.randint(3, 8))) for _ in range(_VOCABULARY)]
    weights = list(accumulate(1 / rank for rank in range(1, _VOCABULARY + 1)))
    return [" ".join(chance.choices(words, cum_weights=weights, k=_WORDS_EACH)) for _ in range(_PASSAGES)]


def page(number: int, count: int, edition: int = 0, images: int = 0) -> bytes:
    """Ten children, a menu, five links to pages far away, and 240 words."""
    text = ". ".join(random.Random(number + edition * count).choices(_passages(), k=20))
    children = range(number * 10 + 1, min(number * 10 + 11, count))
    far = [(number * 7919 + step * 104_729) % count for step in range(5)]
    links = "".join(
        f'<a href="/p/{n}.html">{n}</a>' if n else '<a href="/">home</a>' for n in [*children, *range(10), *far]
    )
    pictures = "".join(f'<img src="/images/{number}-{n}.png">' for n in range(images))
    return f"<!doctype html><title>Page {number}</title>{links}{pictures}<p>{text}".encode()


def address_of(host: int) -> str:
    return f"127.0.{host // 250}.{host % 250 + 1}"


def hanging(host: int, answers: int) -> str:
    """The address of a host that gives so many answers, and then keeps every request waiting."""
    return address_of(host).replace("127.0.", f"127.{answers + 1}.")


class _Connection(asyncio.Protocol):
    def __init__(self, page: Callable[[int], bytes], delay: float, asked: Counter[str]) -> None:
        self._page, self._delay, self._received, self._asked = page, delay, b"", asked

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._address = transport.get_extra_info("sockname")[0]
        self._hangs_at = int(self._address.split(".")[1])

    def data_received(self, data: bytes) -> None:
        self._received += data
        if self._received.endswith(b"\r\n\r\n"):
            self._asked[self._address] += 1
            if 0 < self._hangs_at <= self._asked[self._address]:
                return
            reply = b"HTTP/1.1 %b\r\nContent-Type: %b\r\nContent-Length: %d\r\n\r\n%b"
            (status, kind, body), self._received = self._answer(self._received), b""
            asyncio.get_running_loop().call_later(self._delay, self._send, reply % (status, kind, len(body), body))

    def _answer(self, request: bytes) -> tuple[bytes, bytes, bytes]:
        if request.startswith(_IMAGE):
            return b"200 OK", b"image/png", b"\x89PNG\r\n\x1a\n" + request.split()[1] * 1000
        match = _PATH.match(request)
        return (
            (b"200 OK", b"text/html", self._page(int(match[1] or 0)))
            if match
            else (b"404 Not Found", b"text/html", b"")
        )

    def _send(self, reply: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(reply)


async def _serve(port: int, page: Callable[[int], bytes], delay: float) -> None:
    loop, asked = asyncio.get_running_loop(), Counter[str]()
    _passages()  # before the first request
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    # The namespace has no address but loopback's.
    server = await loop.create_server(lambda: _Connection(page, delay, asked), "0.0.0.0", port, backlog=4096)
    await server.serve_forever()


@contextmanager
def generated(
    count: int, delay: float = 0.0, hosts: int = 1, port: int = 0, edition: int = 0, images: int = 0
) -> Iterator[list[str]]:
    """Gives a seed for each host, each with `count` pages. Call `sites.isolated` first."""
    port = port or free_port()
    with running(
        [sys.executable, "-m", "benchmarks.generated", *map(str, (port, count, edition, images, delay))], port
    ):
        yield [f"http://{address_of(host)}:{port}/" for host in range(hosts)]


if __name__ == "__main__":
    import uvloop

    port, count, edition, images = map(int, sys.argv[1:5])
    uvloop.run(_serve(port, partial(page, count=count, edition=edition, images=images), float(sys.argv[5])))
