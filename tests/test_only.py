"""`--only`: a part of a crawl, in `select` and every export."""

import json
import zipfile
from urllib.parse import unquote

import pytest
from warcio.archiveiterator import ArchiveIterator

from crawler_project import open_crawl
from tests.support.finished import DATABASES, finished_crawl
from tests.support.server import image, page, redirect, text

PAGES = {
    "/": page("/新闻/a", "/fr/a", extra="<img src=home.png>"), "/fr/a": page(title="fr", extra="<img src=/fr.png>"),
    "/新闻/a": page("/fr/a", title="news", extra="<link rel=stylesheet href=/s.css><img src=/moved.png>"),
    "/s.css": text("p { background: url(b.png) }", "text/css"), "/moved.png": redirect("/real.png"), "*": image(),
}  # fmt: skip
PART = {"/新闻/a", "/s.css", "/b.png", "/moved.png", "/real.png"}


@pytest.fixture(scope="module", params=DATABASES)
def crawled(request):
    with finished_crawl(request, PAGES, WARC=True, SITEMAPS=False) as found:
        yield found


def test_every_export_has_the_matching_pages_with_their_assets(crawled):
    crawl, site = crawled
    work = crawl.work

    def paths(urls):
        return {unquote(url.removeprefix(site.url(""))) for url in urls if url}

    with open_crawl(crawl.folder, crawl.database_url) as opened:
        numbers = [opened.export(form, work / form, only="/新闻/").number for form in ("mirror", "markdown", "sitemap")]
        for form in ("jsonl", "warc", "wacz"):
            opened.export(form, work / form, only="/新闻/")
    assert numbers == [4, 1, 1]
    (copy,) = (work / "mirror").glob("*/新闻/*")
    assert f'href="{site.url("/fr/a")}"' in copy.read_text() and 'src="../real.png"' in copy.read_text()
    assert "fr/a" not in (work / "mirror/index.html").read_text()
    assert "1 page," in (work / "mirror/index.html").read_text()
    assert paths(json.loads(line)["url"] for line in (work / "jsonl").read_text().splitlines()) == PART
    for file in (work / "warc", zipfile.Path(work / "wacz", "archive/sitecrawl.warc.gz")):
        with file.open("rb") as archive:
            assert paths(record.rec_headers["WARC-Target-URI"] for record in ArchiveIterator(archive)) == PART


@pytest.mark.parametrize("crawled", ["sqlite"], indirect=True)
def test_the_commands_take_it(crawled):
    crawl, _ = crawled
    found = crawl.command("select", "title::text", "--json", "--only", "新闻", "--only=/fr/").json_lines()
    assert [line["matches"] for line in found] == [["news"], ["fr"]]
    assert "no page's URL matches '/de/'" in crawl.command("export", "mirror", "de", "--only", "/de/", status=2).log
    with open_crawl(crawl.folder) as opened, pytest.raises(ValueError, match="not a regular expression"):
        list(opened.select("p", only="("))
