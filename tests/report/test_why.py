"""`scrapy why`: the rule, the setting that would admit a URL, and the path from a seed."""

import pytest

from crawler_project.report.why import Why
from tests.support.finished import DATABASES, finished_crawl
from tests.support.server import Reply, page, redirect, text
from tests.support.system import words_of

pytestmark = pytest.mark.command

SETTINGS = {"MAX_DEPTH": 2, "EXCLUDE_PREFIXES": "/d/no/ /d/never/", "EXCLUDE_PATTERNS": "sort="}
PAGES = {
    "/d/": page("a", "/out/x", "no/", "a?sort=1", "x.zip", "secret", "old", "missing", "新闻", "mailto:a@b.test"),
    "/d/a": page("b"), "/d/b": page("c", "/far/y"), "/d/old": redirect("/out/moved"),
    "/d/新闻": Reply(page("s?q=中文").encode("gbk"), "text/html; charset=gbk"),
    "/d/x.zip": text("PK", "application/zip"), "/robots.txt": text("User-agent: *\nDisallow: /d/secret"),
    "/d/missing": Reply(status=404), "*": "other",
}  # fmt: skip
REFUSED = {
    "/out/x": ("scope", "INCLUDE_PREFIXES"), "/d/no/": ("excluded-prefix", "EXCLUDE_PREFIXES"),
    "/d/a?sort=1": ("excluded-pattern", "EXCLUDE_PATTERNS"), "/d/x.zip": ("type", "ACCEPT_TYPE"),
    "/d/secret": ("robots", "ROBOTSTXT_OBEY"), "/d/c": ("depth", "MAX_DEPTH"),
}  # fmt: skip


@pytest.fixture(scope="module", params=DATABASES)
def crawled(request):
    with finished_crawl(request, PAGES, "/d/", **SETTINGS) as (crawl, site), crawl.catalogue() as catalogue:
        yield crawl, site, Why(catalogue).answer


def test_each_refusal_names_its_rule_and_setting(crawled):
    _, site, why = crawled
    assert {path: (why(site.url(path))["reason"], why(site.url(path))["setting"]) for path in REFUSED} == REFUSED
    assert [rule["reason"] for rule in why("/far/y")["other_rules"]] == ["depth"]
    assert (why("/d/missing")["state"], why("/d/missing")["status"]) == ("broken", 404)
    assert why("/d/old")["destination"]["reason"] == "scope"
    assert why("mailto:a@b.test")["reason"] == "scheme"


def test_the_remedies_admit_the_urls(crawl, serve, monkeypatch):
    monkeypatch.setenv("PROMPT", "$P$G")  # on Windows, a remedy is then quoted for cmd and not for PowerShell
    site = serve(PAGES)
    crawl(site.url("/d/"), **SETTINGS)
    with crawl.catalogue() as catalogue:
        remedies = [word for path in REFUSED for word in words_of(Why(catalogue).answer(path)["remedy"])]
    crawl(site.url("/d/"), *remedies)
    assert crawl.saved(site) >= set(REFUSED)


def test_a_url_may_be_typed_in_any_way(crawled):
    _, site, why = crawled
    for typed in (site.url("/d/新闻#top"), f"127.0.0.1:{site.port}/d/%e6%96%b0%e9%97%bb?utm_source=x", "/d/s?q=中文"):
        assert why(typed)["state"] == "saved"


def test_a_url_that_was_never_met(crawled):
    _, site, why = crawled
    answer = why("/d/no/deep.html")
    assert (answer["state"], answer["reason"], answer["chain"]) == ("unknown", "excluded-prefix", [])
    assert any(f"{site.url('/d/no/')} was not read" in note for note in answer["notes"])
    assert why("/d/a/")["similar"] == [site.url("/d/a")]


def test_the_command_shows_the_path_from_a_seed(crawled):
    crawl, site, _ = crawled
    chain = [site.url(path) for path in ("/d/", "/d/a", "/d/b", "/d/c")]
    answer = crawl.command("why", chain[-1], "--json").json()
    assert (answer["chain"], answer["referrers"]) == (chain, [chain[-2]])
    out = crawl.command("why", chain[-1]).out
    assert "-s MAX_DEPTH=3" in out
    assert " -> ".join(chain) in " ".join(out.split())
    assert "is not a URL" in crawl.command("why", "http://[", status=2).log
