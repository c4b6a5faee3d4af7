"""Pages that a drop-down leads to, and lists whose pager only a script turns."""

import pytest

from crawler_project.extract.html_links import HtmlReader
from crawler_project.web.links import Links
from crawler_project.web.urls import Identity

CHOICES = "<select name=no><option value=''>Choose<option value=1>One<option>2 b</select>"


def read(markup, encoding="utf-8"):
    links = Links(Identity())
    facts = HtmlReader().read(markup.encode(encoding), "https://a.test/x/?q=1", f"text/html; charset={encoding}", links)
    return [url.removeprefix("https://a.test") for url in links.kinds], facts.problem


@pytest.mark.parametrize(("markup", "expected"), [
    ("<select><option value=''>Go<option value=/a>A<option value=b.html>B<option value=1/2>Half</select>",
     ["/a", "/x/b.html"]),
    (f"<form>{CHOICES}</form>", ["/x/?no=1", "/x/?no=2+b"]),
    (f"<form action=/i><input type=hidden name=k value=&>{CHOICES}<input type=submit name=go value=Go></form>",
     ["/i?k=%26&no=1&go=Go", "/i?k=%26&no=2+b&go=Go"]),
    (f"<form method=POST>{CHOICES}</form>", []),
    (f"<form><input name=q>{CHOICES}</form>", []),
    (f"<form>{CHOICES}{CHOICES}</form>", []),
    (f"<!-- <form>{CHOICES}</form> -->", []),
])  # fmt: skip
def test_where_a_drop_down_leads(markup, expected):
    assert read(markup)[0] == expected


def test_a_choice_is_sent_in_the_pages_encoding():
    assert read("<form><select name=c><option>茶</select></form>", "gbk")[0] == ["/x/?c=%B2%E8"]


@pytest.mark.parametrize(("markup", "is_pager"), [
    ("""<a href="javascript:__doPostBack('grid','Page$2')">2</a>""", True),
    ("""<a href=# onclick="go(2)">下一页</a>""", True),
    ("""<div class=pagination><a href="javascript:go(2)">Next »</a></div>""", True),
    ("""<a href="javascript:slide()">Next</a>""", False),
    ("""<a href="javascript:void(0)">下一页</a>""", False),
    ("""<a href="javascript:location.href='2.html'">Next page</a>""", False),
    ("""<a href=2.html onclick="count()">Next page</a>""", False),
])  # fmt: skip
def test_a_pager_that_names_no_url_is_noted(markup, is_pager):
    assert bool(read(markup)[1]) == is_pager


@pytest.mark.parametrize(("button", "headers", "is_sent"), [
    ("Go", {}, True), ("Add to cart", {}, False), ("Save", {}, False), ("Submit", {}, True),
    ("Set", {"X-Token": "word"}, False), ("Show", {"X-Token": "word"}, True),
])  # fmt: skip
def test_a_form_is_judged_by_its_button(crawl, serve, button, headers, is_sent):
    site = serve({"/": f"<form action=/i>{CHOICES}<button>{button}</button></form>", "*": lambda hit: hit.path})
    crawl(site, DEFAULT_REQUEST_HEADERS=headers)
    assert ("/i?no=1" in site.asked()) == is_sent
