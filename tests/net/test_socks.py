"""Crawls through a real SOCKS server."""

import gzip
import shutil
import socket
import ssl
import subprocess

import pytest
import trustme

from tests.support.crawler import wait_until
from tests.support.needs import need
from tests.support.server import Reply, page


@pytest.fixture
def socks(tmp_path):
    """Its address, and a function that gives its log."""
    program, log = need(shutil.which("microsocks"), "microsocks"), tmp_path / "socks.log"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def is_up():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    line = [program, "-i", "127.0.0.1", "-p", str(port), "-u", "ann", "-P", "p@ss:word"]
    with log.open("w") as file, subprocess.Popen(line, stderr=file) as server:
        wait_until(is_up)
        yield f"ann:p%40ss%3Aword@127.0.0.1:{port}", log.read_text
        server.kill()


@pytest.mark.parametrize(("scheme", "target"), [("socks5", "127.0.0.1"), ("socks5h", "localhost")])
def test_it_crawls_through_the_proxy_and_keeps_its_password_from_the_site(crawl, serve, socks, scheme, target):
    sloppy = Reply(send=lambda handler: handler.wfile.write(b"HTTP/1.1 200 OK\r\nno header\r\n\r\n<p>sloppy"))
    site = serve({"/": page("/a", "/b"), "/a": "text", "/b": sloppy})
    crawl.environment |= {"all_proxy": f"{scheme}://{socks[0]}"}
    crawl(f"http://localhost:{site.port}/", WARC=True)
    assert len(crawl.saved()) == 3
    assert f"connected to {target}:{site.port}" in socks[1]()
    assert not any(hit.headers["Proxy-Authorization"] for hit in site.hits)
    assert any(b"<p>sloppy" in gzip.decompress(path.read_bytes()) for path in crawl.folder.rglob("*.warc.gz"))


def test_certificates_are_verified_through_it(crawl, serve, socks):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(context)
    authority.cert_pem.write_to_path(crawl.work / "ca.pem")
    seed = f"https://localhost:{serve({'/': 'home'}, tls=context).port}/"
    crawl.environment |= {"all_proxy": f"socks5://{socks[0]}"}
    assert "DOWNLOAD_VERIFY_CERTIFICATES=False" in crawl(seed, popen={"fork": False}, status=1).log
    crawl.environment |= {"SSL_CERT_FILE": str(crawl.work / "ca.pem")}
    crawl(seed, popen={"fork": False})
    assert crawl.saved() == {seed}
    assert "connected to" in socks[1]()


@pytest.mark.parametrize("scheme", ["socks5", "socks5h"])
def test_private_addresses_are_still_refused(crawl, serve, socks, scheme):
    other = serve({"*": "private"})
    site = serve({"/": f"<img src={other.url('/a.png')}><img src=http://localhost:{other.port}/b.png>"}, "127.0.0.2")
    crawl.environment |= {"all_proxy": f"{scheme}://{socks[0]}"}
    crawl(site, ALLOW_PRIVATE_ADDRESSES=False)
    assert crawl.saved() == {site.url()}
    assert not other.hits


@pytest.mark.parametrize(("password", "cause"), [("wrong", "authentication failure"), ("密码", "must be ASCII")])
def test_a_refused_password_is_told_and_nothing_goes_direct(crawl, serve, socks, password, cause):
    site = serve({"/": "home"})
    crawl.environment |= {"all_proxy": f"socks5://ann:{password}@{socks[0].partition('@')[2]}"}
    log = crawl(site, status=1, RETRY_TIMES=0).log
    assert cause in log
    assert password not in log
    assert not site.hits
