"""Pages that a drop-down leads to, and lists whose pager only a script turns."""

import pytest

from crawler_project.extract.html_links import HtmlReader
from crawler_project.policy.actions import ActionRule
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
    (f"<form>{CHOICES}<button formmethod=post>Go</button></form>", []),
    (f"<form onsubmit='return confirm()'>{CHOICES}</form>", []),
    ("<form method=post><select><option value=/run.php>Nightly</select></form>", []),
    ("<form method=post><select onchange='location=value'><option value=/a>A</select></form>", ["/a"]),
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
    ("""<a href="javascript:__doPostBack('PageContent$moveRight','')">></a>""", False),
    ("""<a href=2.html>2</a><a href=# onclick="go(2)">下一页</a>""", False),
    ("""<a href=# onclick="go(2)">下一页</a>""", True),
    ("""<div class=pagination><a href="javascript:go(2)">Next »</a></div>""", True),
    ("""<a href="javascript:slide()">Next</a>""", False),
    ("""<a href="javascript:void(0)">下一页</a>""", False),
    ("""<a href="javascript:location.href='2.html'">Next page</a>""", False),
    ("""<a href=2.html onclick="count()">Next page</a>""", False),
])  # fmt: skip
def test_a_pager_that_names_no_url_is_noted(markup, is_pager):
    assert bool(read(markup)[1]) == is_pager


OF_A_TICKET = "<input type=hidden name=id value=5>"


@pytest.mark.parametrize(("fields", "is_sent"), [
    ("", True), ("<button>Go</button>", True), ("<button>Submit</button>", True),
    (f"{OF_A_TICKET}<button>Show</button>", True),
    (OF_A_TICKET, False), (f"{OF_A_TICKET}<button>提交</button>", False), ("<button>Assign</button>", False),
    (f"{OF_A_TICKET}<button>Go</button>", False), ("<input type=hidden name=id value=A-5>", False),
    ("<button><i class=trash></i></button>", False), ("<input type=submit>", True),
    ("<input type=image alt=Vote>", False), ("<button>Go</button><input type=button value=Delete>", False),
])  # fmt: skip
def test_a_form_is_sent_only_if_it_shows_a_page(fields, is_sent):
    links = Links(Identity())
    HtmlReader().read(
        f"<form action=/i>{CHOICES}{fields}</form>".encode(), "https://a.test/", "text/html; charset=utf-8", links
    )
    refusals = {bool(ActionRule(followed=False).refuse(url, links.controls[url])) for url in links.kinds}
    assert refusals == {not is_sent}


@pytest.mark.parametrize(("button", "is_sent"), [("", False), ("<button>Show</button>", True)])
def test_with_a_session_its_button_must_say_so(crawl, serve, button, is_sent):
    site = serve({"/": f"<form action=/i>{CHOICES}{button}</form>", "*": lambda hit: hit.path})
    crawl(site, DEFAULT_REQUEST_HEADERS={"X-Token": "word"})
    assert ("/i?no=1" in site.asked()) == is_sent
