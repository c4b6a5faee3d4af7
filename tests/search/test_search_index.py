"""The index's life: built when needed, updated by the page, and made again when it is lost."""

import sqlite3
from contextlib import closing, contextmanager

import pytest

from crawler_project.api.site import Site as OpenCrawl
from crawler_project.search.index import Index
from crawler_project.search.results import search
from tests.support.crawler import Crawler, wait_until
from tests.support.documents import epub
from tests.support.server import Reply, Site, page, tree

pytestmark = pytest.mark.command

PAGES = 60


class Steps:
    """A progress bar that counts, and may be interrupted."""

    def __init__(self, stop_at=None):
        self.count, self._stop_at = 0, stop_at

    @contextmanager
    def __call__(self, total, label):
        yield self._advance

    def _advance(self):
        self.count += 1
        if self.count == self._stop_at:
            raise KeyboardInterrupt


def titles(crawler, text, steps=None):
    with crawler.catalogue() as catalogue:
        results = Index(crawler.folder).read_fresh(catalogue, lambda ranker: search(ranker, text, 1000), steps)
    return sorted(hit.title.text for hit in results.hits)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    site, crawler = Site(tree(PAGES)), Crawler(tmp_path_factory.mktemp("index"))
    crawler(site)
    site.stop()
    return crawler


@pytest.fixture
def unindexed(finished):
    (finished.folder / "search.db").unlink(missing_ok=True)
    return finished


def test_a_refresh_redoes_only_the_changed_pages(any_crawl, serve):
    words = {"/same": "apple", "/changed": "apple pear", "/gone": "apple plum", "/hidden": "apple fig"}
    site = serve({"/": page(*words, "/new")} | {path: page(title=path, extra=text) for path, text in words.items()})
    any_crawl(site)
    assert len(any_crawl.command("search", "apple", "--json").json_lines()) == 4
    site.pages |= {"/changed": page(title="/changed", extra="cherry"), "/new": page(title="/new", extra="apple")}
    site.pages["/hidden"] = Reply(site.pages["/hidden"], headers={"X-Robots-Tag": "noindex"})
    del site.pages["/gone"]
    any_crawl(site)
    steps = Steps()
    assert titles(any_crawl, "apple", steps) == ["/hidden", "/new", "/same"]
    assert titles(any_crawl, "cherry", steps) == ["/changed"]
    assert titles(any_crawl, "pear", steps) == []
    assert steps.count == 3


def emptied(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("DROP TABLE passages")


@pytest.mark.parametrize("damage", [
    lambda path: path.unlink(),
    lambda path: path.write_bytes(b""),
    lambda path: path.write_bytes(b"not a database" * 500),
    lambda path: path.write_bytes(path.read_bytes()[:20_000]),
    lambda path: path.write_bytes(path.read_bytes()[:12_288].ljust(path.stat().st_size, b"\xff")),
    emptied,
], ids=["deleted", "empty", "overwritten", "cut short", "scrambled", "a table short"])  # fmt: skip
def test_a_damaged_index_is_made_again(finished, damage):
    assert titles(finished, "17") == ["17"]
    damage(finished.folder / "search.db")
    assert titles(finished, "17") == ["17"]


def test_an_interrupted_indexing_goes_on_where_it_stopped(unindexed, monkeypatch):
    monkeypatch.setattr("crawler_project.search.update._PAGES_A_COMMIT", 20)
    with pytest.raises(KeyboardInterrupt):
        titles(unindexed, "17", Steps(stop_at=50))
    steps = Steps()
    assert len(titles(unindexed, "site:127.0.0.1", steps)) == PAGES
    assert steps.count == 20


def test_searches_that_start_together_all_get_the_whole_answer(unindexed):
    searches = [unindexed.start_command("search", "site:127.0.0.1", "--json", "--limit=99") for _ in range(2)]
    assert [len(process.finish().json_lines()) for process in searches] == [PAGES] * 2


def test_a_running_crawl_can_be_searched(crawl, serve):
    site = serve({"/": page("/slow", title="first", extra=" apple"), "/slow": Reply("apple", delay=60)})
    running = crawl.start(site)
    wait_until(lambda: site.hits_on("/slow") and crawl.saved(site))
    assert titles(crawl, "apple") == ["first"]
    assert running.poll() is None


def test_a_page_that_would_stall_the_parser_is_indexed(crawl, serve):
    # The parser compares each attribute with all before it.
    stalling = "<title>Slow</title><p " + " ".join(f"a{n}" for n in range(150_000)) + ">slow words"
    crawl(serve({"/": page("/slow", title="Quick", extra="<h1>quick words"), "/slow": stalling}))
    assert sorted(titles(crawl, "words")) == ["Quick", "Slow"]


def test_every_search_names_what_is_indexed_in_part(tmp_path):
    book = epub("kiln", "glaze")
    broken = Reply(book.replace(b"book/c 1.xhtml", b"book/c 9.xhtml"), "application/epub+zip")
    long = Reply(b"and so on " * 250_000 + b"end", "text/plain")
    site = Site({"/": page("/a.epub", "/b.txt"), "/a.epub": broken, "/b.txt": long})
    with closing(Crawler(tmp_path)) as crawler:
        crawler(site, ACCEPT_TYPE="default,documents")
        for word in ("kiln", "absent"):
            log = crawler.command("search", word).log
            assert f"Only part of 1 document is indexed, so matches may be missing: {site.url('/a.epub')}\n" in log
        site.pages["/a.epub"] = Reply(book, "application/epub+zip")
        crawler(site, ACCEPT_TYPE="default,documents")
        site.stop()
        found = crawler.command("search", "end")
        assert ("/b.txt" in found.out, found.log) == (True, "")


def test_one_index_serves_searches_and_questions_and_replaces_the_two_of_earlier_releases(unindexed):
    with closing(sqlite3.connect(unindexed.folder / "search.db")) as db:
        db.execute("PRAGMA user_version = 4")
    (unindexed.folder / "passages.db").write_bytes(b"old")
    steps = Steps()
    with OpenCrawl(unindexed.catalogue(), steps) as site:
        assert (len(site.ask("17")), steps.count) == (1, PAGES)
        assert (len(site.search("17")), steps.count) == (1, PAGES)
        assert (site.ask("17", size=60)[0].title, site.search("17")[0].title, steps.count) == ("17", "17", 2 * PAGES)
    assert [path.name for path in unindexed.folder.glob("[sp]*.db")] == ["search.db"]
