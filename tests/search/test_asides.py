"""What stands beside the main text is found too, after it."""

import pytest

from crawler_project import open_crawl
from crawler_project.text.page import read_page
from tests.support.finished import finished_crawl
from tests.support.server import page

PROSE = "<p>The kiln is fired slowly for a day and a night, and then it cools for just as long before we open it." * 4


def post(title, own="", comment="", side=""):
    return (
        f"<title>{title}</title><meta property=og:type content=article><nav><a href=/>Studio</a> menu</nav>"
        f"<article><h1>{title}</h1>{PROSE}<p>Batch {title * 9} is done. {own}</article><aside>{side}</aside>"
        f"<section id=comments><div class=comment><p>{comment}</div></section><footer>Call us in Stoke</footer>"
    )


POSTS = {
    "/comment": post("Feldspar", comment="Add more quartz, quartz and quartz. Then use a mortar."),
    "/text": post("Long", own=f"{PROSE * 3}<p>Some quartz helps."),
    "/caption": post("Bowl", own="<figure><img src=b alt=Celadon><figcaption>A tenmoku bowl</figcaption></figure>"),
    **{f"/{n}": post(f"Jar{n}", side="Contains lead" * (n < 6)) for n in range(12)},
}


@pytest.fixture(scope="module")
def opened(request):
    with finished_crawl(request, {"/": page(*POSTS), **POSTS}) as (crawl, _), open_crawl(crawl.folder) as site:
        yield site


def paths(found):
    return ["/" + one.url.split("/", 3)[3] for one in found]


@pytest.mark.command
def test_search_finds_it_after_the_main_text(opened):
    assert paths(opened.search("quartz")) == ["/text", "/comment"]
    assert paths(opened.search("tenmoku")) == paths(opened.search("celadon")) == ["/caption"]
    assert opened.search("feldspar mortar")[0].url.endswith("/comment")
    assert "Then use a mortar" in opened.search("mortar")[0].snippet


@pytest.mark.command
def test_what_most_pages_repeat_is_found_once_and_what_some_have_on_each(opened):
    assert (len(opened.search("stoke")), len(opened.search("lead")), opened.search("studio")) == (1, 6, [])
    assert paths(opened.search("tenmoku stoke")) == ["/caption"]
    assert len(opened.search("kiln -stoke", 99)) == len(POSTS) == len(opened.search("kiln -lead", 99)) + 6


@pytest.mark.command
def test_a_comment_can_answer_but_is_no_chunk(opened):
    assert paths(opened.ask("Do I need a mortar?")) == ["/comment"]
    assert not any("mortar" in passage.text for passage in opened.chunks())


def test_boxes_stay_apart_and_links_to_other_pages_are_left_out():
    comment = "By <a href=//ann.test rel=ugc>Ann Lee</a><p>Very <b>ni</b>ce<br>work<p>» <a href=/b>Another post</a>"
    comment += "<p>10<sup>6</sup> on the 1<sup>st</sup> <a href=/c>of May</a><pre>a = 1\nb = 2</pre>"
    html = post("Pots", comment=comment, side="<h1>Pots</h1><p ASIDE=[>Open<script>no</script><p hidden>never")
    assert sorted(read_page(html, "http://a.test/").asides) == [
        "By Ann Lee\nVery nice\nwork\n10⁶ on the 1st of May\na = 1\nb = 2",
        "Call us in Stoke",
        "Open",
    ]
