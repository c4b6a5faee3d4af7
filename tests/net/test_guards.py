"""Safe by default, and bounded whatever a server sends."""

import contextlib
import gzip
import os
import socket
import ssl
import sys
import time
import zlib
from pathlib import Path

import brotli
import pytest
import trustme

from crawler_project.net.addresses import is_private
from tests.support.crawler import wait_until
from tests.support.server import Reply, image, page, redirect, text
from tests.support.system import not_on_windows


@pytest.fixture
def authority():
    return trustme.CA()


@pytest.fixture
def secure_site(serve, authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return serve({"/": "home"}, tls=context)


def test_certificates_are_verified_unless_that_is_turned_off(crawl, secure_site):
    assert "DOWNLOAD_VERIFY_CERTIFICATES=False" in crawl(secure_site, popen={"fork": False}, status=1).log
    assert not secure_site.hits
    crawl(secure_site, DOWNLOAD_VERIFY_CERTIFICATES=False)
    assert crawl.saved(secure_site) == {"/"}


def test_a_trusted_certificate_passes(crawl, secure_site, authority):
    authority.cert_pem.write_to_path(crawl.work / "ca.pem")
    crawl.environment["SSL_CERT_FILE"] = str(crawl.work / "ca.pem")
    crawl(secure_site)
    assert list(crawl.files()) == [f"files/127.0.0.1@{secure_site.port}/index.html"]


def test_only_http_is_fetched(crawl, serve):
    (crawl.work / "local.png").write_bytes(image().data)
    local = (crawl.work / "local.png").as_uri()
    site = serve({"/": page(local, "ftp://127.0.0.2/x", extra=f"<img src={local}><img src='data:image/png,x'>")})
    crawl(site)
    assert crawl.reasons() == {local: "scheme", "ftp://127.0.0.2/x": "scheme"}
    assert len(crawl.files()) == 1


def test_ipv6_works(crawl, serve):
    try:
        site = serve({"/": page("/a"), "/a": "a"}, "::1")
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    crawl(site)
    assert crawl.saved(site) == {"/", "/a"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /proc")
def test_the_crawl_opens_no_listener(crawl, serve):
    site = serve({"/": Reply("home", delay=1)})
    process = crawl.start(site)
    wait_until(site.asked)
    files = {os.readlink(entry) for entry in Path(f"/proc/{process.pid}/fd").iterdir()}
    sockets = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()[1:]]
    assert {fields[3] for fields in sockets if f"socket:[{fields[9]}]" in files} == {"01"}  # established
    process.finish()


def test_private_addresses_are_judged_when_resolved_and_at_every_hop(crawl, serve):
    second, by_name = serve({"*": image()}, "127.0.0.2"), serve({"*": image()})
    number = int.from_bytes(socket.inet_aton("127.0.0.2"))
    sources = [second.url("/a"), f"http://{number}:{second.port}/b", f"http://localhost:{by_name.port}/c", "/r"]
    site = serve({
        "/": "".join(f"<img src={source}>" for source in sources), "/r": redirect(second.url("/d")),
        "/robots.txt": redirect(second.url("/robots.txt")),
    })  # fmt: skip
    crawl(site, ALLOW_PRIVATE_ADDRESSES=False)
    assert list(crawl.reasons().values()) == ["private-address"] * 4
    assert not second.hits
    assert not by_name.hits


@pytest.mark.parametrize("address", ["10.1.2.3", "192.168.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1",
                                     "::1", "::", "fd00::1", "fe80::1%lo",
                                     "::ffff:10.0.0.1", "64:ff9b::a00:1"])  # fmt: skip
def test_what_counts_as_private(address):
    assert is_private(address)
    assert not is_private("93.184.216.34")
    assert not is_private("2606:2800:220:1::1")


def test_each_limit_refuses_one_url_and_the_crawl_goes_on(crawl, serve):
    def endless(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")
        with contextlib.suppress(OSError):
            for _ in range(100):
                handler.wfile.write(bytes(100_000) if handler.path == "/endless" else b" ")
                time.sleep(0.05 * (handler.path == "/drip"))

    site = serve({
        "/": page("/big", "/endless", "/drip", "/many", "/" + "x" * 300), "/big": "x" * 200_000,
        "/endless": Reply(send=endless), "/drip": Reply(send=endless), "/many": page(*(f"/?{n}" for n in range(11))),
        "/robots.txt": text("User-agent: *\nDisallow: /?\n" + "#" * 5_000_000), "/sitemap.xml": text(" " * 2000),
    })  # fmt: skip
    limits = {"DOWNLOAD_MAXSIZE": 100_000, "URLLENGTH_LIMIT": 200, "MAX_LINKS_PER_PAGE": 10, "MAX_SITEMAP_SIZE": 1000}
    crawl(site, DOWNLOAD_TIMEOUT=1, RETRY_TIMES=0, status=3, **limits)
    assert sorted(crawl.reasons(site).values()) == sorted(
        ["size", "size", "timeout", "link-count", "url-length", "sitemap-size", *["robots"] * 10]
    )
    assert crawl.saved(site) == {"/", "/many"}


@not_on_windows("os.wait4, which measures the memory, is missing")
def test_a_gigabyte_of_gzipped_spaces_is_refused_in_little_memory(crawl, serve):
    packer = zlib.compressobj(9, wbits=31)
    block = packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH)
    bomb = block + block[10:] * 1023
    site = serve({"/": page(*"abcd"), "/sitemap.xml": text(bomb, "application/gzip")})
    site.pages |= {f"/{name}": Reply(bomb, headers={"Content-Encoding": "gzip"}) for name in "abcd"}
    process = crawl.start(site)
    usage = os.wait4(process.pid, 0)[2]
    assert sorted(crawl.reasons(site).values()) == ["sitemap-size", *["size"] * 4]
    assert usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) < 500_000_000


def test_deep_nesting_hides_no_link(crawl, serve):
    css = "a{" * 50_000 + "background:url(i.png)"
    site = serve({"/": "<div>" * 200_000 + page("/a") + f"</html><style>{css}</style>", "/a": "a", "/i.png": image()})
    crawl(site, EXTRACT={"links": "a::attr(href)"})
    assert crawl.saved(site) == {"/", "/a", "/i.png"}


def test_bodies_are_saved_unpacked_and_only_when_whole(crawl, serve):
    body = b"<p>" + os.urandom(500).hex().encode()
    packed = {"gzip": gzip.compress(body), "deflate": zlib.compress(body), "br": brotli.compress(body), "utf-8": body}
    site = serve({f"/{coding}": Reply(data, headers={"Content-Encoding": coding}) for coding, data in packed.items()})
    site.pages["/cut"] = Reply(packed["gzip"][:-20], headers={"Content-Encoding": "gzip"})
    site.pages["/"] = page(*site.pages)
    crawl(site, RETRY_TIMES=0, status=3)
    assert all(crawl.body(site, f"/{coding}") == body for coding in packed)
    assert crawl.reasons(site) == {"/cut": "network"}
