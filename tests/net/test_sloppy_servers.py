"""What a browser shows, the crawl saves."""

import gzip
import time
import zlib

import brotli
import pytest

from crawler_project.web.compression import Corrupt, decompress, zstd
from tests.support.server import Reply, page, redirect

BODY = b"<p>hi"
PACKED = gzip.compress(BODY)
CHUNKS = b"5 \r\n<p>hi\r\n0\r\n\r\n"
ODD_LINES = [
    b"X: a\0b", b"X: \x01\x7f\xff", b"X-\xd6\xd0: a", b"X Y: a", b"X : a", b"no colon", b": no name", b"X: a\r\n b",
    b"X: " + b"a" * 100_000, b'ETag: "\xd6\xd0"\r\nLast-Modified: \xff',
    b"Set-Cookie: a=\x01\xff\r\nSet-Cookie: =;domain=\xff",
    b"Content-Type: text/html; charset=\xd6\xd0", b"Content-Length: 5\r\nContent-Length: 5", b"Content-Length: 5, 5",
    b"Content-Length: five", b"Transfer-Encoding: identity",
]  # fmt: skip


def response(line, body=BODY, status=b"HTTP/1.1 200 OK"):
    return b"%b\r\n%b\r\nContent-Type: text/html\r\nConnection: close\r\n\r\n%b" % (status, line, body)


def raw(data, step=1_000_000):
    def send(handler):
        for start in range(0, len(data), step):
            handler.wfile.write(data[start : start + step])
            time.sleep(0.001)

    return Reply(send=send)


def test_odd_responses_are_saved_and_refreshed(crawl, serve):
    hints = response(b"X Y: a", status=b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 200 OK")
    odd = [
        *map(response, ODD_LINES), hints,
        response(b"Content-Length: 5", BODY + b"\r\nand more"),
        response(b"Content-Length: 2\r\nTransfer-Encoding: chunked", CHUNKS),
        response(b"X: a", status=b"\r\nHTTP/1.1 200"), response(b"X: a", status=b"HTTP/1.0 200 \xb3\xc9\xb9\xa6"),
        response(b"Transfer-Encoding: gzip, chunked", b"%x\r\n%b\r\n0\r\n\r\n" % (len(PACKED), PACKED)),
        response(b"Transfer-Encoding: gzip", PACKED),
        b"HTTP/1.0 200 OK\nContent-Type: text/html\n\n" + BODY,
    ]  # fmt: skip
    pages = {f"/{n}": raw(data) for n, data in enumerate(odd)} | {"/dripped": raw(hints, step=1)}
    site = serve(pages | {"/": page(*pages)})
    for _ in range(2):
        crawl(site, RETRY_TIMES=0)
    assert all(crawl.body(site, path) == BODY for path in pages)
    assert len(site.asked()) == 2 * len(site.pages)


def test_a_body_that_may_be_incomplete_is_not_saved(crawl, serve):
    doubtful = {
        "/chunks": response(b"Transfer-Encoding: chunked", CHUNKS[:-5]),
        "/short": response(b"Content-Length: 6\r\nContent-Length: 6"),
        "/two-lengths": response(b"Content-Length: 2\r\nContent-Length: 5"),
        "/half-a-head": b"HTTP/1.1 200 OK\r\nContent-Ty",
    }
    site = serve({path: raw(data) for path, data in doubtful.items()} | {"/": page(*doubtful)})
    crawl(site, RETRY_TIMES=0, status=3)
    assert crawl.reasons(site) == dict.fromkeys(doubtful, "network")


@pytest.mark.parametrize("text", [BODY, bytes(range(256)) * 20_000], ids=["small", "large"])
def test_a_packed_body_needs_its_content_but_not_a_tidy_end(text):
    packed = {
        "gzip": gzip.compress(text),
        "deflate": zlib.compress(text),
        "br": brotli.compress(text, quality=1),
        "zstd": zstd.compress(text),
    }
    for coding, data in packed.items():
        trailer = {"gzip": 8, "deflate": 4}.get(coding, 0)
        for whole in (data + b"\r\n", *(data[: len(data) - cut] for cut in range(trailer + 1))):
            assert decompress(whole, coding, 0) == text
        with pytest.raises(Corrupt):
            decompress(data[: -trailer - 3], coding, 0)


def test_an_empty_query_is_sent_and_a_403_that_says_when_is_retried(crawl, serve):
    limited = Reply(status=403, headers={"Retry-After": "1"})
    site = serve(
        {
            "/": page("/q", "/busy"),
            "/q": redirect("/q?"),
            "/q?": "asked",
            "/busy": lambda hit: "in" if hit.number > 1 else limited,
        }
    )
    crawl(site)
    first, second = site.hits_on("/busy")
    assert crawl.saved(site) == {"/", "/q?", "/busy"}
    assert second.time - first.time >= 1
