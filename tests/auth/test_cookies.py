"""Cookies, by RFC 6265."""

import pytest

from crawler_project.web.cookies import Jar, parse_cookie
from tests.support.server import Reply, page

TOWN = "北京".encode("gbk").decode("latin-1")


def sent(jar, url):
    return [cookie[:2] for cookie in jar.cookies_for(url)]


@pytest.mark.parametrize(("setter", "header", "sent_to", "kept_from"), [
    ("http://a.com/", "k=1", "http://a.com:81/x", "http://sub.a.com/"),
    ("http://www.a.com/", "k=1; Domain=.A.com", "http://sub.a.com/", "http://nota.com/"),
    ("http://localhost/", "k=1; Domain=localhost", "http://localhost/", "http://a.localhost/"),
    ("http://[::1]:8/", "k=1", "http://[::1]:9/", "http://[::2]/"),
    ("http://10.0.0.1/", "k=1; Domain=10.0.0.1", "http://10.0.0.1/", "http://11.0.0.1/"),
    ("http://a.com/d/page?x=/y/z", "k=1", "http://a.com/d", "http://a.com/dd"),
    ("http://a.com/d/page", "k=1; Path=/e/", "http://a.com/e/f", "http://a.com/e"),
    ("https://a.com/", "k=1; Secure", "https://a.com/", "http://a.com/"),
    ("http://a.com/", "k=1; Max-Age=soon; Expires=never; Domain=; Path=x; Version=z", "http://a.com/", "http://b.com/"),
    ("http://a.com/", "k=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT", "http://a.com/", "http://b.com/"),
])  # fmt: skip
def test_where_a_cookie_goes(setter, header, sent_to, kept_from):
    jar = Jar()
    jar.add(parse_cookie(header.encode(), setter))
    assert (sent(jar, sent_to), sent(jar, kept_from)) == ([(b"k", b"1")], [])


@pytest.mark.parametrize("domain", ["com.cn", "cn", "b.com.cn", "sub.a.com.cn"])
def test_a_host_sets_no_cookie_for_others(domain):
    assert parse_cookie(f"k=1; Domain={domain}".encode(), "http://a.com.cn/") is None


@pytest.mark.parametrize(
    "end", ["Max-Age=0", "Max-Age=-1", "expires=Thu, 01-Jan-1970 00:00:01 GMT", "Expires=Mon, 01 Jan 1900 00:00:00 GMT"]
)
def test_a_cookie_is_removed(end):
    jar = Jar()
    for header in ("k=1", "other=2", f"k=; {end}"):
        jar.add(parse_cookie(header.encode(), "http://a.com/"))
    assert sent(jar, "http://a.com/") == [(b"other", b"2")]


def test_the_bytes_that_came_go_back(crawl, serve):
    site = serve({"/": Reply(page("/a"), headers={"Set-Cookie": f"town={TOWN}"}), "/a": "a"})
    (crawl.work / "cookies.txt").write_bytes(f"127.0.0.1\tFALSE\t/\tFALSE\t0\thome\t{TOWN}\n".encode("latin-1"))
    crawl(site, COOKIES_FILE="cookies.txt")
    assert site.hits_on("/a")[0].headers["Cookie"] == f"home={TOWN}; town={TOWN}"


def test_a_files_cookies_keep_to_their_hosts_in_the_crawl_and_the_shell(crawl, serve):
    site = serve({"*": "page"})
    lines = [
        "a.localhost\tFALSE\t/\tFALSE\t0\town\t1",
        ".a.localhost\tTRUE\t/\tFALSE\t0\twide\t2",
        "::1\tFALSE\t/\tFALSE\t0\tsix\t3",
    ]
    (crawl.work / "cookies.txt").write_text("\n".join([*lines, "127.0.0.1\tFALSE\t/\tFALSE\t0\tfour\t4"]))
    six = serve({"/": "page"}, "::1")
    crawl(
        [f"http://a.localhost:{site.port}/own", f"http://b.a.localhost:{site.port}/sub", six.url()],
        COOKIES_FILE="cookies.txt",
    )
    crawl.command("shell", site.url("/shell"), "-c", "1", COOKIES_FILE="cookies.txt")
    sent = [hits[0].headers["Cookie"] for hits in (*map(site.hits_on, ("/own", "/sub", "/shell")), six.hits_on("/"))]
    assert sent == ["own=1; wide=2", "wide=2", "four=4", "six=3"]
