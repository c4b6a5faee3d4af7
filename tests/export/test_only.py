"""`--only`, `--exclude` and `--unique`: a part of a crawl, in `select` and every export."""

import json
import zipfile
from urllib.parse import unquote

import pytest
from warcio.archiveiterator import ArchiveIterator

from crawler_project import open_crawl
from tests.support.finished import DATABASES, finished_crawl
from tests.support.server import Reply, image, page, redirect, text

pytestmark = pytest.mark.command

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
    assert f'href="{site.url("/fr/a")}"' in copy.read_text()
    assert 'src="../real.png"' in copy.read_text()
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


def listed(opened, site, tmp_path, **part):
    opened.export("jsonl", tmp_path / "urls.jsonl", **part)
    rows = map(json.loads, (tmp_path / "urls.jsonl").read_text().splitlines())
    return {unquote(row["url"].removeprefix(site.url(""))) for row in rows}


def test_exclude_leaves_out_pages_and_the_assets_that_only_they_use(crawled, tmp_path):
    crawl, site = crawled
    with open_crawl(crawl.folder, crawl.database_url) as opened:
        assert listed(opened, site, tmp_path, exclude="/新闻/") == listed(opened, site, tmp_path) - PART
        assert listed(opened, site, tmp_path, only="/a$", exclude=["/fr/", "/de/"]) == PART
        rows = opened.records(fields={"title": "title"}, exclude="/新闻/|/$")
        assert [row["title"] for row in rows] == ["fr"]
        for pattern, message in (("(", "--exclude: .*not a regular expression"), (".", "leaves no page")):
            with pytest.raises(ValueError, match=message):
                list(opened.select("p", exclude=pattern))


def test_unique_keeps_one_page_of_each_group_and_every_page_of_a_pager(crawl, serve, tmp_path):
    def story(name, canonical="", more=""):
        words = " ".join(f"{name}{a}{b}" for a in "abcdefghij" for b in "klmnopqrst")
        return f"<link rel=canonical href='{canonical}'>" * bool(canonical) + f"<main><p>{words}</p>{more}</main>"

    copies = {
        "/a?sid=x&from=home": story("a"), "/a/framed": story("a") + "<nav>Menu</nav>", "/b": story("b", "/b/long"),
        "/c?print": story("c", "/c", "<p><a href=/c>Back to the article</a>"),
        "/c/amp": Reply(story("c", more="<p>Quick edition"), headers={"Link": "</c>; rel=canonical"}),
    }  # fmt: skip
    kept = {
        "/a": story("a"), "/b/long": story("b"), "/c": story("c"), "/d": story("d", "/c"),
        "/list": story("l", "/list", "<a href=/a>Read</a>"), "/list?p=2": story("l", "/list", "<a href=/c>More</a>"),
        "/list?p=3": story("l", "/list", "<p>Item 7"), "/one": "<img src=/1.png>", "/two": "<img src=/2.png>",
    }  # fmt: skip
    site = serve({"/": page(*copies, *kept), **copies, **kept, "*": image()})
    crawl(site, SITEMAPS=False)
    with open_crawl(crawl.folder) as opened:
        assert listed(opened, site, tmp_path, unique=True) == {"/", *kept, "/1.png", "/2.png"}
        assert listed(opened, site, tmp_path, unique=True, only="/b", exclude="long") == {"/b"}
    assert len(crawl.command("select", "main", "--unique", "--exclude", "list", "--json").json_lines()) == 4
    crawl.command("export", "mirror", "mirror", "--unique")
    (home,) = (crawl.work / "mirror").glob("*/index.html")
    assert f'href="{site.url("")}' not in home.read_text()
    assert home.read_text().count('href="b/long') == 2
