"""Credentials reach the hosts that they are for, and nothing else."""

from base64 import b64encode

import pytest

from tests.support.server import Reply, image, page, redirect

SECRET = "hunter2-xyz"
BASIC = b64encode(f"ann:{SECRET}".encode()).decode()


@pytest.mark.parametrize("way", ["seed", "settings", "header", "cookie header", "cookies.txt"])
def test_credentials_go_only_to_their_host_and_are_never_written(crawl, serve, way):
    def signed_in(reply):
        return lambda hit: reply if BASIC in str(hit.headers) or SECRET in str(hit.headers) else Reply(status=401)

    other = serve({"*": image()}, "127.0.0.2")
    home = Reply(
        page("/a", extra=f"<img src={other.url('/1')}><img src=/r>"), headers={"Set-Cookie": f"s={SECRET[::-1]}"}
    )
    site = serve({"/": signed_in(home), "/a": signed_in("a"), "/r": redirect(other.url("/2"))})
    (crawl.work / "cookies.txt").write_text(f"#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tid\t{SECRET}\n")
    settings = {
        "settings": {"HTTPAUTH_USER": "ann", "HTTPAUTH_PASS": SECRET},
        "header": {"DEFAULT_REQUEST_HEADERS": {"X-Token": SECRET}},
        "cookie header": {"DEFAULT_REQUEST_HEADERS": {"Cookie": f"id={SECRET}"}},
        "cookies.txt": {"COOKIES_FILE": "cookies.txt"},
    }.get(way, {})
    seed = site.url().replace("//", f"//ann:{SECRET}@" if way == "seed" else "//")
    log = crawl(seed, "-O", "items.jsonl", LOG_LEVEL="DEBUG", **settings).log
    assert crawl.saved(site) == {"/", "/a"}
    assert sorted(other.asked()) == ["/1", "/2"]
    written = b"".join(path.read_bytes() for path in [crawl.work / "items.jsonl", *crawl.folder.glob("crawl.*")])
    leaked = log + written.decode("latin-1") + "".join(str(hit.headers) for hit in other.hits)
    assert not any(secret in leaked for secret in (SECRET, SECRET[::-1], BASIC))


def test_a_seeds_redirect_does_not_take_the_password_along(crawl, serve):
    other = serve({"/": "moved"}, "127.0.0.2")
    site = serve({"/": redirect(other.url())})
    crawl(site, HTTPAUTH_USER="ann", HTTPAUTH_PASS=SECRET)
    assert BASIC in site.hits_on("/")[0].headers["Authorization"]
    assert crawl.saved(other) == {"/"}
    assert not any(hit.headers["Authorization"] for hit in other.hits)


@pytest.mark.parametrize("variable", ["http_proxy", "ALL_PROXY"])
def test_the_proxy_variables_work(crawl, serve, variable):
    direct, site = serve({"*": image()}, "127.0.0.3"), serve({}, "127.0.0.2")
    proxy = serve({site.url(): f"<img src={direct.url('/i.png')}>"})
    crawl.environment |= {variable: proxy.url().replace("//", f"//ann:{SECRET}@"), "no_proxy": "127.0.0.3"}
    assert SECRET not in crawl(site, LOG_LEVEL="DEBUG").log
    assert crawl.saved() == {site.url(), direct.url("/i.png")}
    assert not site.hits
    assert all(BASIC in hit.headers["Proxy-Authorization"] for hit in proxy.hits)
    assert not any(hit.headers["Proxy-Authorization"] for hit in direct.hits)
