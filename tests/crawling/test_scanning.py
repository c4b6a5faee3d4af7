"""Bodies that are read in other processes, and those that need not be read again."""

import json

import psutil

from tests.support.crawler import wait_until
from tests.support.server import Reply, page
from tests.support.system import KILLED_STATUS

FILLER = "<p>" + "words " * 20_000


def links_of(crawl):
    with crawl.catalogue() as catalogue:
        return set(catalogue.db.query("SELECT source, target, kind, text, fragments FROM links"))


def scanners(process):
    return [child for child in psutil.Process(process.pid).children() if "_worker" in "".join(child.cmdline())]


def test_stray_end_tags_cost_no_link(crawl, serve):
    stray = page("/before", extra="<b>" * 200_000 + "</i>" * 400_000 + '<a href="/after">after</a>')
    site = serve({"/": stray, "/before": "b", "/after": "a"})
    crawl(site)
    assert crawl.saved(site) == {"/", "/before", "/after"}


def test_a_killed_scanner_is_replaced_and_none_outlives_the_crawl(crawl, serve):
    def kill_the_scanner(hit):
        for scanner in wait_until(lambda: scanners(process)):
            scanner.kill()
        return page("/last", extra=FILLER)

    def kill_the_crawl(hit):
        left.extend(wait_until(lambda: scanners(process)))
        process.kill()
        return ""

    left, site = [], serve({"/": page("/next", extra=FILLER), "/next": kill_the_scanner, "/last": kill_the_crawl})
    process = crawl.start(site)
    process.finish(KILLED_STATUS)

    def is_gone(scanner):
        try:
            return scanner.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert left
    assert wait_until(lambda: all(map(is_gone, left)))


def test_an_unchanged_page_keeps_its_links_and_facts_until_the_settings_change(any_crawl, serve):
    inner = '<html lang="zh"><title>标题</title><h1 id="top">x</h1><a href="/b#part">乙</a><a href="/c?ref=1">c</a>'
    site = serve({"/": page("/a"), "/a": Reply(inner, headers={"ETag": '"1"'}), "/b": "b", "*": "c"})
    any_crawl(site, SITEMAPS=False)
    before = links_of(any_crawl)
    site.forget()
    any_crawl(site, "-O", "items.jsonl", SITEMAPS=False)
    assert sorted(site.asked()) == ["/", "/a", "/b", "/c?ref=1"]
    assert links_of(any_crawl) == before
    assert "标题" in [json.loads(line)["title"] for line in (any_crawl.work / "items.jsonl").read_text().splitlines()]
    with any_crawl.catalogue() as catalogue:
        assert catalogue.db.query("SELECT anchors FROM captures WHERE language = 'zh'") == [("top",)]
    site.forget()
    any_crawl(site, SITEMAPS=False, TRACKING_PARAMETERS="ref")
    assert "/c" in site.asked()
