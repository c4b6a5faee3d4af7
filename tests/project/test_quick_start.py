"""`why`, `search` and `ask` start without Scrapy, and a crawl without the parts that it has no use for."""

import sys

import pytest

from tests.support.crawler import Process
from tests.support.server import page

SITE = {"/": page("/tea", "/deep/a", title="Home"), "/tea": page(title="Tea", extra="<p>Brew oolong for a minute.</p>")}
TELLS_IMPORTS = """
import atexit, sys
atexit.register(lambda: print("imported:", *sorted({"scrapy", "twisted", "parsel"} & sys.modules.keys())))
from crawler_project.__main__ import main
main()
"""


def sitecrawl(crawl, *arguments, status=0):
    line = [sys.executable, "-c", TELLS_IMPORTS, *arguments]
    result = Process(line, cwd=crawl.work, env=crawl.environment, fork=False).finish(status)
    said, _, imported = result.out.rpartition("imported:")
    return said, result.log, imported.split()


@pytest.mark.parametrize(("arguments", "status", "shows"), [
    (["why", "/deep/a"], 0, "EXCLUDE_PREFIXES"),
    (["search", "oolong", "-milk", "--json"], 0, "/tea"),
    (["ask", "How long do I brew oolong?", "--limit=1"], 0, "for a minute"),
    (["why", "/tea", "--wrong"], 2, "Unexpected argument"),
    (["search", "tea", "--limit", "0"], 2, "whole number"),
])  # fmt: skip
def test_a_look_up_answers_the_same_without_scrapy(crawl, serve, arguments, status, shows):
    crawl(serve(SITE), EXCLUDE_PREFIXES="/deep/")
    *through_scrapy, imported = sitecrawl(crawl, *arguments, "-s", "OUTPUT_DIR=out", status=status)
    assert "scrapy" in imported
    assert shows in "".join(through_scrapy)
    assert sitecrawl(crawl, *arguments, "--dir", "out", status=status) == (*through_scrapy, [])
    assert sitecrawl(crawl, *arguments, status=status) == (*through_scrapy, [])


def test_middlewares_that_would_be_idle_are_left_out(crawl, serve):
    site, names = serve(SITE), ("DepthMiddleware", "RevalidateMiddleware", "ProxyMiddleware")
    log = crawl(site, LOG_LEVEL="INFO").log
    assert "DomainMiddleware" in log
    assert not any(name in log for name in names)
    plug_in = {"scrapy.downloadermiddlewares.stats.DownloaderStats": 850}
    log = crawl(site, LOG_LEVEL="INFO", MAX_DEPTH=3, DOWNLOADER_MIDDLEWARES=plug_in).log
    assert all(name in log for name in names)
