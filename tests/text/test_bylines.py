"""The date and the author of a page: found where it states them, and never made up."""

import json

import pytest

from crawler_project.text.byline.date_forms import stated_date
from crawler_project.text.page import read_page

PROSE = "<p>" + "The kiln is fired for two days, and then it is left to cool. " * 12 + "</p>"
DAY = "2031-04-05"


def facts(html):
    page = read_page(f"<title>Firing a kiln - Pots</title>{html}", "http://pots.test/")
    return page.date, page.author


def post(byline="", after=""):
    return f"<article><h1>Firing a kiln</h1>{byline}<div>{PROSE * 3}</div>{after}</article>"


def json_ld(*things):
    return f"<script type=application/ld+json>{json.dumps({'@graph': things})}</script>"


@pytest.mark.parametrize(("written", "language", "read"), [
    *((iso, "", iso) for iso in (DAY, "2031-04", "2031-04-05T23:00:00.000-07:00", "20310405")),
    *((text, "", DAY) for text in (
        "April 5th, 2031", "Sat, 05 Apr 2031 09:00:00 GMT", "2031/4/5 9:00", "2031年04月05日09:30",
        "二〇三一年四月五日", "5. April 2031", "5 de abril de 2031", "05.04.2031", "1933146000",
        "２０３１年４月５日",
    )),
    ("04/05/2031", "en-US", DAY), ("05/04/2031", "en-GB", DAY), ("04/05/2031", "en", None),
    ("13/04/2031", "", "2031-04-13"), ("2031-02-30", "", None), ("0001-01-01T00:00:00Z", "", None),
    ("{{ date }}", "", None), ("3 days ago", "", None),
])  # fmt: skip
def test_forms_of_a_date(written, language, read):
    assert stated_date(written, language) == read


@pytest.mark.parametrize(("html", "author"), [
    (post(after=f"<footer>Published <time class=published datetime={DAY}>Today</time> By <a rel=author>mei</a>"),
     "mei"),
    (post("<p>By Ann Lee | April 5, 2031 | 5 min read</p>"), "Ann Lee"),
    (post("<div><span>Updated May 1, 2032</span><i>Published 5 April 2031</i>by <b>Ann</b></div>"), "Ann"),
    (post("<div>发布时间：2031年4月5日 09:30 来源：茶报 作者：陈明 责任编辑：王五</div>"), "陈明"),
    (post("<div><span>2031-04-05 09:30</span><span>作者：</span><a href=/c>陈明</a></div>"), "陈明"),
    (post("<div>2031-04-05 作者：佚名 来源：茶报</div>"), None),
    (json_ld({"@type": "Article", "datePublished": DAY, "author": {"@id": "a"}}, {"@id": "a", "name": "陈"}), "陈"),
    ("<meta name=author content=Pots><meta name=date content=2033-01-01>" + post("<p>April 5, 2031 by Ann</p>"), "Ann"),
    (f"<meta name=date content={DAY}>" + post("<p>May 1, 2032</p>"), None),
])  # fmt: skip
def test_what_a_page_states(html, author):
    assert facts(html) == (DAY, author)


TEASER = f"<div class=card><h2><a href=/x>Glazes for the winter</a></h2><time>{DAY}</time><i class=author>Ann</i></div>"


@pytest.mark.parametrize("html", [
    post("<p>The guild was founded on 5 April 1931.</p><p>By default, the door is shut.</p>"),
    post("<p>展览将于2031年4月5日开幕，作者们都会到场。</p>"),
    post("<p>Deadline: April 5, 2031</p><p>Reviewed by Ann Lee</p>"),
    post() + f"<ol class=comments><li><b class=author>Bob</b><time datetime={DAY}></time>Nice.</ol>",
    post() + f"<footer>© 2031 <a rel=author href=/t>Theme Maker</a> <time>{DAY}</time></footer>",
    f"<h1>News</h1>{TEASER * 3}",
    TEASER * 3,
    post("<h4>By Train</h4><p>Take the line to Stoke."),
    post("<p><b>By Night Bus</b><p>Take the 7.<p><b>By Car</b>"),
    post("<p>Sort: <a href='?order=price'>By Price</a>"),
    "<meta property=og:site_name content='Pots Ltd'><meta name=author content='Pots Ltd'><h1>Jars</h1>",
    f"<h1>Archive</h1><article><h2><a href=/x>Glazes</a></h2>{PROSE * 3}<time class=published>{DAY}</time></article>",
    json_ld({"@type": "Product", "review": {"@type": "Review", "author": "Bob", "datePublished": DAY}}) + post(),
])  # fmt: skip
def test_nothing_is_made_up(html):
    assert facts(html) == (None, None)
