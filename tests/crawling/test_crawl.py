"""The main job: a site goes to disk, each URL once, with a reason for all that is left out."""

import hashlib
import json
import subprocess
import sys

import pytest

from tests.support.server import PNG, Reply, image, page, redirect, text, tree

pytestmark = pytest.mark.smoke


def test_a_site_is_saved_byte_for_byte_under_plain_names(any_crawl, serve):
    home = page("docs/", "新闻.html", extra='<link rel=stylesheet href=s.css><img src="/img/logo.png">')
    site = serve({
        "/": home, "/docs/": "docs", "/新闻.html": Reply("新闻".encode("gbk"), "text/html"),
        "/s.css": text("p {}", "text/css"), "/img/logo.png": image(),
    })  # fmt: skip
    log = any_crawl(site).log
    host = f"files/127.0.0.1@http-{site.port}"
    assert any_crawl.files() == {
        f"{host}/index.html": home.encode(),
        f"{host}/docs/index.html": b"docs",
        f"{host}/新闻.html": "新闻".encode("gbk"),
        f"{host}/s.css": b"p {}",
        f"{host}/img/logo.png": PNG,
    }
    assert f"Scope: 127.0.0.1:{site.port}/" in log
    assert "3 pages, 1 image, 1 other file" in log
    assert "WARNING" not in log
    assert "Dumping Scrapy stats" not in log
    assert "Enabled" not in log


def test_every_url_left_out_has_a_reason(any_crawl, serve):
    links = ["/out", "no/a", "x.zip", "missing", "secret", "mailto:a@b.test", "http://[bad", "empty", "a?sort=1"]
    site = serve({
        "/d/": page(*links, extra="<img src=/error-page>"), "/d/x.zip": text("PK", "application/zip"),
        "/robots.txt": text("User-agent: *\nDisallow: /d/secret"), "/d/empty": Reply(status=204), "/error-page": "oops",
    })  # fmt: skip
    any_crawl(site.url("/d/"), EXCLUDE_PREFIXES=site.url("/d/no/"), EXCLUDE_PATTERNS="sort=")
    assert any_crawl.reasons(site) == {
        "/out": "scope", "/d/no/a": "excluded-prefix", "/d/x.zip": "type", "/d/missing": "http-error",
        "/d/secret": "robots", "/d/empty": "no-content", "/d/a?sort=1": "excluded-pattern", "/error-page": "not-asset",
    }  # fmt: skip
    assert {"scheme", "invalid"} < set(any_crawl.reasons().values())
    assert all(row.path or row.reason for row in any_crawl.rows().values())


def test_a_tiny_bloom_filter_loses_no_page(crawl, serve):
    site = serve(tree(2000))
    crawl(site, BLOOM_CAPACITY=100, BLOOM_ERROR_RATE=0.3)
    assert sorted(site.asked()) == sorted(site.pages)
    assert crawl.saved(site) == set(site.pages)


def test_the_order_is_breadth_first(crawl, serve):
    site = serve(tree(40, fan=3))
    crawl(site, CONCURRENT_REQUESTS=1)
    depths = [crawl.rows(site)[path].depth for path in site.asked()]
    assert depths == sorted(depths)
    assert depths[-1] == 3


def test_feeds_get_an_item_for_each_saved_file(crawl, serve):
    home = page("/moved", "/missing", title="=首页", extra="<h1>标题</h1><img src=a.png>")
    site = serve({"/": home, "/moved": redirect("/b"), "/b": "b", "/a.png": image()})
    crawl(site, "-O", "items.jsonl", "-O", "items.csv", EXTRACT={"heading": "h1::text"})
    items = {item["url"]: item for item in map(json.loads, (crawl.work / "items.jsonl").read_text().splitlines())}
    assert set(items) == crawl.saved()
    assert items[site.url()].pop("fetched_at").endswith("+00:00")
    assert items[site.url()] == {
        "url": site.url(), "status": 200, "content_type": "text/html", "depth": 0, "title": "=首页",
        "path": crawl.rows(site)["/"].path, "size": len(home.encode()), "fields": {"heading": ["标题"]},
        "sha256": hashlib.sha256(home.encode()).hexdigest(),
    }  # fmt: skip
    sheet = (crawl.work / "items.csv").read_text()
    assert sheet.startswith("\ufeffurl,")
    assert ",'=首页," in sheet


def test_a_seed_needs_no_scheme_and_may_be_a_spider_argument(crawl, serve):
    site = serve({"/": page("/a"), "/a": "a"})
    crawl(None, "-a", f"seeds=127.0.0.1:{site.port}", "-a", "max_depth=0")
    assert crawl.saved(site) == {"/"}


def test_log_settings_work_as_in_scrapy(crawl, serve):
    site = serve({"/": "home"})
    assert crawl(site, LOG_LEVEL="WARNING").log == ""
    assert crawl(site, LOG_FILE="crawl.log", LOG_LEVEL="DEBUG").log == ""
    log = (crawl.work / "crawl.log").read_text()
    assert "Dumping Scrapy stats" in log
    assert f"DEBUG: saved {site.url()}" in log
    assert "Finished in" in log


def test_a_script_can_run_the_spider(crawl, serve):
    site = serve({"/": page("/a"), "/a": "a"})
    script = (
        "from scrapy.crawler import AsyncCrawlerProcess; from scrapy.utils.project import get_project_settings\n"
        "process = AsyncCrawlerProcess(get_project_settings())\n"
        f"process.crawl('site', seeds={site.url()!r}, output_dir='out'); process.start()"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=crawl.work, env=crawl.environment, capture_output=True)
    assert b"Traceback" not in done.stderr
    assert crawl.saved(site) == {"/", "/a"}
