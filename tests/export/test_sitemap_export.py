"""`export sitemap`: which pages, which dates, and which files."""

import gzip
import time
from datetime import datetime
from email.utils import formatdate

import pytest
from lxml import etree

from crawler_project import open_crawl
from crawler_project.errors import BadSetting, CrawlError
from crawler_project.export import sitemap
from tests.support.server import Reply, image, page, redirect, text, tree

OLD, LATER = "Wed, 01 Jan 2020 10:00:00 GMT", "Fri, 01 Jan 2021 10:00:00 GMT"


def listed(path):
    root = etree.fromstring(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
    assert root.nsmap[None] == "http://www.sitemaps.org/schemas/sitemap/0.9"
    return {entry.findtext("{*}loc"): entry.findtext("{*}lastmod") for entry in root}


def dated(body, date):
    return Reply(body, headers={"Last-Modified": date})


def test_only_indexable_pages_are_listed_and_only_true_dates(any_crawl, serve):
    pages = {
        "/a?x=1&y=[2]": "query", "/茶": "<link rel=canonical href=/茶>", "/plain": "no date", "/edited": "first",
        "/dated": dated("dated", OLD), "/redated": dated("before", OLD), "/stale": dated("one", OLD),
        "/dynamic": lambda hit: dated("same", formatdate(usegmt=True)), "/mapped": "mapped",
        "/rebuilt": dated("<main>The text</main><footer>Monday</footer>", OLD),
    }  # fmt: skip
    unfit = {
        "/hidden": "<meta name=robots content=noindex>", "/tagged": Reply("t", headers={"X-Robots-Tag": "noindex"}),
        "/print": "<link rel=canonical href=/plain>", "/linked": Reply("l", headers={"Link": '</>; rel="canonical"'}),
        "/moved": redirect("/plain"), "/bounce": "<meta http-equiv=refresh content='0;url=/'>", "/went": "soon gone",
        "/i.png": image(), "/index.html": None,
    }  # fmt: skip
    home = page(*pages, *unfit)
    site = serve(pages | unfit | {"/": home, "/index.html": home})
    own = f"<urlset><url><loc>{site.url('/mapped')}</loc><lastmod>2019-05-05</lastmod></url></urlset>"
    site.pages["/sitemap.xml"] = text(own, "application/xml")
    any_crawl(site)
    del site.pages["/went"]
    site.pages |= {
        "/edited": "second", "/redated": dated("after", LATER), "/stale": dated("two", OLD),
        "/rebuilt": dated("<main>The text</main><footer>Tuesday</footer>", LATER),
    }  # fmt: skip
    between = int(time.time())
    any_crawl(site)
    with open_crawl(any_crawl.folder, any_crawl.database_url) as opened:
        opened.export("sitemap", any_crawl.work)
    found = {url.removeprefix(site.url("")): date for url, date in listed(any_crawl.work / "sitemap.xml").items()}
    for path in ("/edited", "/stale"):
        assert between <= datetime.fromisoformat(found.pop(path)).timestamp() <= time.time()
    assert found == dict.fromkeys(["/", "/a?x=1&y=%5B2%5D", "/%E8%8C%B6", "/plain", "/dynamic"]) | {
        "/dated": "2020-01-01T10:00:00+00:00", "/rebuilt": "2020-01-01T10:00:00+00:00",
        "/redated": "2021-01-01T10:00:00+00:00", "/mapped": "2019-05-05T00:00:00+00:00",
    }  # fmt: skip


def test_each_host_has_its_own_file_and_a_large_one_an_index(crawl, serve, monkeypatch):
    other, site = sorted((serve({}), serve({})), key=lambda each: each.url())  # the first seed is not the first by name
    site.pages.update(tree(5))
    other.pages.update({"/": page("/x"), "/x": "<meta name=robots content=noindex>"})
    crawl([site.url(), other.url()])
    place, second = crawl.work / "maps", f"map-127.0.0.1@http-{other.port}.xml"
    with open_crawl(crawl.folder) as opened:
        for limit, value, parts in [("MOST_URLS", 2, 3), ("MOST_BYTES", 60, 5)]:
            monkeypatch.setattr(sitemap, limit, value)
            assert opened.export("sitemap", place / "map.xml").number == 6
            names = [f"map-{number + 1}.xml" for number in range(parts)]
            assert list(listed(place / "map.xml")) == [site.url(f"/{name}") for name in names]
            assert sorted(url for name in names for url in listed(place / name)) == sorted(map(site.url, tree(5)))
        assert b"<sitemapindex" in (place / "map.xml").read_bytes()
        assert list(listed(place / second)) == [other.url()]
        monkeypatch.undo()
        for name in ("map-en.xml", "map.xml.gz", "map.xml"):
            opened.export("sitemap", place / name, only="/p1")
            assert list(listed(place / name)) == [site.url("/p1.html")]
        assert sorted(path.name for path in place.iterdir()) == ["map-en.xml", "map.xml", "map.xml.gz"]
        (place / "mine.xml").write_text("<urlset/>")
        for dest in (place / "mine.xml", "-"):
            with pytest.raises(BadSetting):
                opened.export("sitemap", dest)
        with pytest.raises(CrawlError, match="No saved page may be indexed"):
            opened.export("sitemap", place / "map.xml", only="/x$")
