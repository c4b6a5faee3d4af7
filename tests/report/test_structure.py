"""A site's folders and languages in the report, and the folders that a crawl's scope leaves out."""

import re

import pytest

from crawler_project.report.folders import FolderTree
from tests.support.browser import chromium
from tests.support.server import Reply, page
from tests.support.system import words_of


@pytest.mark.browser
def test_the_tree_of_folders_and_the_languages(crawl, serve):
    pages = {
        "/": page("/手册/", "/blog/a?x=/y/", "/lost"), "/手册/": "<html lang=zh-CN>" + page("茶/a", "/gone"),
        "/手册/茶/a": Reply(page("/gone", "/lost2"), headers={"Content-Language": "ja"}), "/blog/a?x=/y/": "1234",
    }  # fmt: skip
    crawl(site := serve(pages))
    report = crawl.command("report", "--quick", "--json", "--html", "report.html").json()
    assert [(f["url"].removeprefix(site.url()), f["pages"], f["broken"]) for f in report["folders"]] == [
        ("", 4, 3), ("%E6%89%8B%E5%86%8C/", 2, 2), ("%E6%89%8B%E5%86%8C/%E8%8C%B6/", 1, 2), ("blog/", 1, 0),
    ]  # fmt: skip
    assert (report["folders"][0]["bytes"], report["folders"][3]["bytes"]) == (report["bytes"], 4)
    assert report["totals"]["language"] == {"unknown": 2, "zh-CN": 1, "ja": 1}
    assert {"url": site.url("/%E6%89%8B%E5%86%8C/"), "language": "zh-CN"} in report["languages"]
    with chromium() as browser:
        tab = browser.new_page()
        tab.goto((crawl.work / "report.html").as_uri())
        manual, tea = tab.locator("summary", has_text="手册/"), tab.locator("div.folder", has_text="茶/")
        assert not tea.is_visible()
        manual.press("Enter")
        tea.get_by_role("link").press("Enter")
        tab.get_by_text("Only what is linked from").wait_for()
        assert tab.locator("#rows td:first-child").all_inner_texts() == [site.url("/gone"), site.url("/lost2")]


def test_a_huge_tree_is_drawn_in_part_and_still_adds_up():
    files = [(f"http://a.test/{n // 150}/{n}/", True, 1) for n in range(15_000)]
    tree = FolderTree([*files, ("http://a.test/" + "x/" * 5000, True, 1)], [{"referrers": [files[149][0]]}])
    drawn = [tree.drawn()]
    for branch in drawn:
        drawn += branch.branches
    assert len(drawn) < 4000
    assert files[149][0] in [branch.folder.url for branch in drawn]
    assert (
        sum(f.pages for b in drawn for f in b.rest) + sum(b.folder.pages for b in drawn if not b.folder.children)
        == 15_001
    )


def test_the_summary_names_the_folders_outside_the_scope_and_its_setting_admits_them(crawl, serve):
    outside = [f"/docs/v1/part{n}/a" for n in range(4)] + ["/博客/1", "/博客/2"]
    site = serve({"/docs/v2/": page(*outside, *(f"http://other.test/{n}" for n in range(9))), "*": "page"})
    log, host = crawl(site.url("/docs/v2/"), SITEMAPS=False).log, f"{site.host}:{site.port}"
    assert f"Most often outside the scope: {host}/docs/v1/ (4), {host}/博客/ (2)\n" in log
    assert "Most often" not in crawl(None, *words_of(re.search("add: (.*)", log)[1])).log
    assert crawl.saved(site) == {"/docs/v2/", *outside}
