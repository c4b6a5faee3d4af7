"""A copy of a site that marks its pages `noindex`, as a fresh DokuWiki does."""

import pytest

from crawler_project import open_crawl
from tests.support.finished import finished_crawl
from tests.support.server import page
from tests.support.serving import Served

pytestmark = pytest.mark.command


def hidden(path, words):
    return f"<meta name=robots content=noindex><link rel=canonical href={path}><title>{words}</title><p>{words}"


PAGES = {
    "/": page("/a", "/a?from=home", *(f"/{n}" for n in range(11)), extra="<p>kettle"),
    "/a": hidden("/a", "walrus kettle"), "/a?from=home": hidden("/a", "walrus kettle"),
    **{f"/{n}": hidden(f"/{n}", f"walrus {n}") for n in range(11)},
}  # fmt: skip


@pytest.fixture(scope="module")
def crawled(request):
    with finished_crawl(request, PAGES) as found:
        yield found


def test_the_command_says_what_it_left_out_and_shows_it_on_request(crawled):
    crawl, _ = crawled
    for form in ([], ["--json"]):
        result = crawl.command("search", "walrus", *form)
        assert not result.out
        assert "No page matches" not in result.log
        assert "12 pages match, but are marked noindex. Add --noindex" in result.log
    assert "1 more page matches, but is marked noindex" in crawl.command("search", "kettle").log
    result = crawl.command("search", "kettle", "--noindex", "--json")
    assert sorted(len(hit["copies"]) for hit in result.json_lines()) == [0, 1]
    assert "noindex" not in result.log


def test_so_does_the_python_call(crawled, caplog):
    with open_crawl(crawled[0].folder) as opened:
        assert opened.search("walrus") == []
        assert "noindex=True" in caplog.text
        assert len(opened.search("walrus", 20, noindex=True)) == 12


def test_so_does_the_search_page(crawled):
    served = Served(crawled[0])
    offer = served.get("/?q=walrus").text
    assert "12 pages match" in offer
    assert 'href="/?q=walrus&amp;noindex=1"' in offer
    assert "No page matches" not in offer
    shown = served.get("/?q=walrus&noindex=1").text
    assert "12 results" in shown
    assert 'href="/?noindex=1&amp;q=walrus&amp;page=2"' in shown


def test_a_page_and_its_other_urls_may_name_it_as_canonical(crawled):
    with open_crawl(crawled[0].folder) as opened:
        assert opened.report(quick=True)["canonicals"] == []
