"""The selector dialect, EXTRACT and `scrapy select`."""

import pytest

from crawler_project.web.selectors import compile_fields, compile_selector, extract
from tests.support.server import Reply, image, page
from tests.support.system import ESCAPE_IN_A_TREE

LIST = """<ul id=menu>
<li class="a first" data-id=1><a href="/one.pdf" title="x y">one</a></li>
<li class=a lang=zh><a href="https://example.com/二.html">二</a></li>
<li aria-label="[^data-]"><b><a href="/three?q=1">three</a></b></li>
</ul></body></html><p>after</p><script>write("</body>")</script>"""


@pytest.mark.parametrize(("selector", "matches"), [
    ("a::text", ["one", "二", "three"]),
    ("b", ['<b><a href="/three?q=1">three</a></b>']),
    ("#menu::attr(id)", ["menu"]),
    (".first a::text", ["one"]),
    ("[lang] ::text", ["二"]),
    ("[data-id=1] a::text", ["one"]),
    ("a[title=x y]::text", ["one"]),
    ("li[lang!=zh] a::text", ["one", "three"]),
    ("a[href^=https://]::text", ["二"]),
    ("a[href$=.pdf]::attr(href)", ["/one.pdf"]),
    ("a[href*='q=1']::text", ["three"]),
    ("a[href*=二]::text", ["二"]),
    ("a[href$='.PDF' i]::text", ["one"]),
    ("a[href$=.PDF i]::text", ["one"]),
    ("ul#menu li.a[lang=zh] a::text, b a::text", ["二", "three"]),
    ("li > a::text", ["one", "二"]),
    ("[^data-] a::text", ["one"]),
    ("li.a[^DATA-][class] > a::text", ["one"]),
    ("li:not([^data-]) a::text", ["二", "three"]),
    ("[aria-label='[^data-]'] a::text", ["three"]),
    ("li:nth-child(2) a::text", ["二"]),
    ("//li[@lang and (1 < 2)]/a/text()", ["二"]),
    ("(//a)[last()]/@href", ["/three?q=1"]),
    ("//a[re:test(., '^(t|\\[)')]/text()", ["three"]),
    ("//li[has-class('first')]/@data-id", ["1"]),
    ("string(//b)", ["three"]),
    ("xpath:body/p/text()", ["after"]),
    ("css:p::text", ["after"]),
    ("script::text", ['write("</body>")']),
    ("table", []),
])  # fmt: skip
def test_the_dialect(selector, matches):
    assert extract(compile_fields({"field": selector}), LIST) == {"field": matches}


@pytest.mark.parametrize(
    "selector",
    ["", "a[", "a >", "p::before", "li:eq(0)", "//a[", "//a[nope()]", "//a[@b and contains(@c)]", "//a[$x]",
     "//a[re:test(., '(')]", "//svg:a", "div[@id='a']"],
)  # fmt: skip
def test_a_bad_selector_is_refused_without_a_page(selector):
    with pytest.raises(ValueError, match="is not valid"):
        compile_selector(selector)


@pytest.mark.parametrize("html", ["", "123", "\0", "<?xml version='1.0' encoding='gbk'?>", "<div>" * 200_000])
def test_any_page_can_be_searched(html):
    assert extract(compile_fields({"field": "h1"}), html) == {"field": []}


def test_a_bad_field_is_named_before_the_crawl(crawl, serve):
    site = serve({"/": "home"})
    log = crawl(site, EXTRACT={"title": "h1", "price": "span["}, status=2).log
    assert "EXTRACT: field 'price'" in log
    assert log.count("\n") == 1
    assert not site.hits
    assert not crawl.folder.exists()


def test_select_reads_the_saved_pages(any_crawl, serve):
    site = serve({
        "/": page("/新闻", "/none", extra="<h1>a\n\x1b[2J\x9b</h1><h1>b</h1><img src=i.png>"), "/i.png": image(),
        "/新闻": Reply("<h1>标题</h1>".encode("gbk"), "text/html; charset=gb2312"), "/none": "<p>",
    })  # fmt: skip
    any_crawl(site)
    site.stop()
    result = any_crawl.command("select", "h1::text", "--json")
    assert result.json_lines() == [
        {"url": site.url(), "matches": [f"a\n{ESCAPE_IN_A_TREE}[2J\x9b", "b"]},
        {"url": site.url("/%E6%96%B0%E9%97%BB"), "matches": ["标题"]},
    ]
    assert "\x9b" not in result.out
    assert any_crawl.command("select", "//h1/text()").out.splitlines() == [
        f"{site.url()}\ta \ufffd[2J\ufffd",
        f"{site.url()}\tb",
        f"{site.url('/新闻')}\t标题",
    ]


def test_select_names_what_is_wrong(crawl):
    assert "not valid CSS" in crawl.command("select", "a[", status=2).log
    assert "Unexpected argument '--jason'" in crawl.command("select", "a", "--jason", status=2).log
    assert "holds no crawl" in crawl.command("select", "a", status=1).log
    assert not crawl.folder.exists()
