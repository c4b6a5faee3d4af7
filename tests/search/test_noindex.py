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


def test_the_command_finds_them_and_puts_them_last_unless_it_is_told(crawled):
    crawl, site = crawled
    alone = crawl.command("search", "walrus", "--json", "--limit=20")
    assert (len(alone.json_lines()), alone.log) == (12, "")
    result = crawl.command("search", "kettle", "--json")
    first, last = result.json_lines()
    assert (first["url"], len(last["copies"])) == (site.url(), 1)
    assert first["score"] > last["score"] > 0
    assert "1 page marked noindex comes last; --noindex" in result.log
    result = crawl.command("search", "kettle", "--noindex", "--json")
    assert (result.json_lines()[1]["url"], result.log) == (site.url(), "")


def test_so_does_a_question_which_does_not_lose_them_to_worse_answers(crawled):
    crawl, site = crawled
    with open_crawl(crawl.folder) as opened:
        first, last = opened.ask("kettle")
        assert (first.url, last.url) == (site.url(), site.url("/a"))
        assert first.score > last.score
        assert [passage.url for passage in opened.ask("kettle", noindex=True)] == [site.url("/a"), site.url()]
        assert [passage.url for passage in opened.ask("walrus kettle", 1)] == [site.url("/a")]
    assert "matches best, but comes last; --noindex" in crawl.command("ask", "walrus kettle").log


def test_so_does_the_search_page(crawled):
    served = Served(crawled[0])
    assert "12 results" in served.get("/?q=walrus").text
    offer = served.get("/?q=kettle").text
    assert "1 page marked noindex comes last" in offer
    assert 'href="/?q=kettle&amp;noindex=1"' in offer
    assert 'href="/?noindex=1&amp;q=walrus&amp;page=2"' in served.get("/?q=walrus&noindex=1").text


def test_a_page_and_its_other_urls_may_name_it_as_canonical(crawled):
    with open_crawl(crawled[0].folder) as opened:
        assert opened.report(quick=True)["canonicals"] == []
