"""The one way in which a page becomes a tree."""

import json

import pytest

from crawler_project import open_crawl
from crawler_project.web._html import MAX_ATTRIBUTES, TOO_DEEP, parse
from crawler_project.web.selectors import parse_page, parse_tree
from tests.support.server import page
from tests.support.system import KILLED_STATUS


def crowd(form="a{}=1 "):
    return "".join(map(form.format, range(20_000)))


@pytest.mark.parametrize("form", ["a{} ", "a{}='<'", 'a{}=">"', "<a{} ", "/a{}", "a{}\n=\n1\n"])
@pytest.mark.parametrize("before", ["", "<!-- <a b=' -->", "<script>'<a b=\"'</script>", "<title/>", "</body>"])
def test_a_crowded_tag_is_cut_however_it_is_written(before, form):
    root, problem = parse(f"{before}<p {crowd(form)}>in</p><i>after</i>")
    assert problem == "too many attributes" and len(root.find(".//p").attrib) <= MAX_ATTRIBUTES
    assert root.findtext(".//p") == "in" and root.findtext(".//i") == "after"


def test_what_is_no_tag_is_left_alone():
    text = f"<p {crowd()}></body>"
    root, problem = parse(f"<script>{text}</script><textarea>{text}</textarea><!--{text}--><b title='{text}'>")
    assert not problem and root.xpath("//script/text() | //textarea/text() | //@title") == [text] * 3


def test_an_early_end_loses_nothing_and_makes_no_tag():
    assert parse_page("<p>a <</BODY></html>b>c").css("p").xpath("string()").get() == "a <b>c"


@pytest.mark.parametrize("html", ["", " ", "\0", "<!-- -->", "\ud800", "<?xml version='1.0' encoding='gbk'?>"])
def test_any_text_gives_a_tree(html):
    assert parse_tree(html).tag == parse_page(html).root.tag == "html"


def test_a_tree_that_is_cut_short_says_so():
    assert parse("<div>" * 5000).problem == TOO_DEEP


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
