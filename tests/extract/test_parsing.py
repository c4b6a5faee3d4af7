"""The one way in which a page becomes a tree."""

import json

import pytest
from lxml import etree

from crawler_project import open_crawl
from crawler_project.web.markup import MAX_ATTRIBUTES, TOO_DEEP, parse
from crawler_project.web.selectors import parse_page, parse_tree
from tests.support.server import page
from tests.support.system import KILLED_STATUS


def crowd(form="a{}=1 "):
    return "".join(map(form.format, range(20_000)))


@pytest.mark.parametrize("form", ["a{} ", "a{}='<'", 'a{}=">"', "<a{} ", "/a{}", "a{}\n=\n1\n"])
@pytest.mark.parametrize("before", ["", "<!-- <a b=' -->", "<script>'<a b=\"'</script>", "<title/>", "</body>"])
def test_a_crowded_tag_is_cut_however_it_is_written(before, form):
    root, problem = parse(f"{before}<p {crowd(form)}>in</p><i>after</i>")
    assert problem == "too many attributes"
    assert len(root.find(".//p").attrib) <= MAX_ATTRIBUTES
    assert root.findtext(".//p") == "in"
    assert root.findtext(".//i") == "after"


def test_what_is_no_tag_is_left_alone():
    text = f"<p {crowd()}></body>"
    root, problem = parse(f"<script>{text}</script><textarea>{text}</textarea><!--{text}--><b title='{text}'>")
    assert not problem
    assert root.xpath("//script/text() | //textarea/text() | //@title") == [text] * 3
    assert parse("<xmp><b>&amp;</xmp>").root.findtext(".//xmp") == "<b>&amp;"


def test_an_early_end_loses_nothing_and_makes_no_tag():
    assert parse_page("<p>a <</BODY></html>b>c").css("p").xpath("string()").get() == "a <b>c"


@pytest.mark.parametrize("html", ["", " ", "\0", "<!-- -->", "\ud800", "<?xml version='1.0' encoding='gbk'?>"])
def test_any_text_gives_a_tree(html):
    assert parse_tree(html).tag == parse_page(html).root.tag == "html"


def test_a_tree_that_is_cut_short_says_so():
    root, problem = parse("<div>" * 5000 + "end")
    assert problem == (None if root.xpath("string()") == "end" else TOO_DEEP)


@pytest.mark.parametrize("libxml2", [etree.LIBXML_VERSION, (2, 11, 9)], ids=["installed", "windows"])
def test_entities_and_raw_text_are_those_of_html5(libxml2, monkeypatch):
    monkeypatch.setattr(etree, "LIBXML_VERSION", libxml2)
    inner = "<b>&check;&amp;</b>"
    names = "title", "textarea", "script", "p"
    root = parse_tree("<!--<xmp>-->" + "".join(f"<{name} id='<xmp>'>{inner}</{name.upper()}>" for name in names))
    assert [root.xpath(f"string(//{name})") for name in names] == ["<b>✓&</b>", "<b>✓&</b>", inner, "✓&"]
    assert parse_tree("<a href='?a&lpar;&nothing;'>").xpath("//@href") == ["?a(&nothing;"]


def test_extract_and_a_saved_page_get_no_crowded_tag(crawl, serve):
    site = serve({"/": f"<p {crowd()}>in</p><h1>标题</h1>"})
    crawl(site, "-O", "items.jsonl", EXTRACT={"h": "h1::text", "n": "count(//p/@*)"})
    fields = json.loads((crawl.work / "items.jsonl").read_text())["fields"]
    assert fields == {"h": ["标题"], "n": [f"{MAX_ATTRIBUTES}.0"]}
    with open_crawl(crawl.folder) as opened:
        assert len(opened.get(site.url()).css("p").attrib) == MAX_ATTRIBUTES


def test_the_crawl_goes_on_while_a_selector_runs_wild(crawl, serve):
    def stop(hit):
        process.kill()
        return ""

    site = serve({"/": page("/next", extra=f"<b>{'a' * 100}</b>"), "/next": page("/last"), "/last": stop})
    process = crawl.start(site, EXTRACT={"never": "//b[re:test(., '(a*)*b')]"})
    process.finish(KILLED_STATUS)
    assert "/last" in site.asked()
