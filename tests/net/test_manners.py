"""Politeness as the server sees it."""

import gzip
import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from tests.support.server import Reply, image, page, redirect, text, tree


def gaps(hits):
    return [later.time - earlier.time for earlier, later in pairwise(hits)]


def urlset(*locations):
    return text("<urlset>" + "".join(f"<url><loc>{url}</loc></url>" for url in locations) + "</urlset>", "text/xml")


def test_the_defaults_are_gentle_and_honest(crawl, serve):
    site = serve(tree(20, fan=20))
    crawl(site, DOWNLOAD_DELAY=None)
    assert site.hits[-1].time - site.hits[0].time > 0.09 * (len(site.hits) - 1)
    assert site.hits[0].path == "/robots.txt"
    assert all(hit.headers["User-Agent"].startswith("sitecrawl/") for hit in site.hits)


def gallery(count, picture=lambda hit: image(hit.path), tag='<img src="/{}.png">'):
    return {"/": page(extra="".join(map(tag.format, range(count)))), "/robots.txt": Reply(status=404), "*": picture}


def pictures_asked(site):
    return [hit for hit in site.hits if hit.path.endswith(".png")]


def test_static_files_go_between_the_pages_at_forty_a_second(crawl, serve):
    site = serve(gallery(60) | {"/": page(*(f"/p{n}" for n in range(5)), extra=gallery(60)["/"])})
    site.pages |= {f"/p{n}": page(title=n) for n in range(5)}
    crawl(site, DOWNLOAD_DELAY=None, SITEMAPS=False)
    pictures, pages = pictures_asked(site), [hit for hit in site.hits if hit.path.startswith("/p")]
    assert len(pictures) == 60
    assert sum(gaps(pictures)) > 0.022 * 59
    assert sum(gaps(pages)) > 0.08 * 4
    assert pages[0].time < pictures[-1].time


@pytest.mark.parametrize(("site_has", "settings"), [
    ({}, {"DOWNLOAD_DELAY": 0.1}),
    ({}, {"DOWNLOAD_SLOTS": {"127.0.0.1": {"delay": 0.1}}}),
    ({}, {"AUTOTHROTTLE_ENABLED": True, "AUTOTHROTTLE_START_DELAY": 0}),
    ({"/robots.txt": text("User-agent: *\nCrawl-delay: 0.1")}, {}),
    (gallery(12, tag='<a href="/File:{}.png">a picture</a>'), {}),
    ({"/0.png": lambda hit: Reply(status=429, headers={"Retry-After": 0}) if hit.number == 1 else image()}, {}),
    ({"/0.png": Reply(status=403)}, {}),
], ids=["delay", "slot", "autothrottle", "crawl-delay", "links", "429", "403"])  # fmt: skip
def test_static_files_keep_any_other_pace(crawl, serve, site_has, settings):
    site = serve(gallery(12) | site_has)
    crawl(site, SITEMAPS=False, **{"DOWNLOAD_DELAY": None} | settings)
    assert sum(gaps(pictures_asked(site)[-8:])) > 0.085 * 7


@pytest.mark.parametrize(("setting", "peak"), [({}, 4), ({"CONCURRENT_REQUESTS_PER_DOMAIN": 7}, 7),
                                               ({"DOWNLOAD_SLOTS": {"127.0.0.1": {"concurrency": 2}}}, 2)])  # fmt: skip
def test_the_per_host_limit_holds(crawl, serve, setting, peak):
    site = serve(tree(30, fan=30), delay=0.25)
    crawl(site, **setting)
    assert site.peak == peak


def test_autothrottle_follows_the_latency(crawl, serve):
    site = serve(tree(8, fan=8), delay=0.15)
    crawl(site, AUTOTHROTTLE_ENABLED=True, AUTOTHROTTLE_START_DELAY=0, SITEMAPS=False)
    assert sum(gaps(site.hits[1:])) > 0.13 * 7


def test_a_slow_host_holds_up_no_other(crawl, serve):
    quick = serve(tree(100))
    slow = serve({"/": page(*(f"/{n}" for n in range(50))), "*": "page"}, "127.0.0.2")
    slow.pages["*"] = lambda hit: Reply(delay=1 if len(quick.hits) < 100 else 0)
    crawl([slow.url(), quick.url()], CONCURRENT_REQUESTS=8, SITEMAPS=False)
    assert sum(hit.time < quick.hits[-1].time for hit in slow.hits) < 40
    assert len(crawl.saved()) == 151


def test_robots_txt_is_obeyed_through_redirects_with_its_crawl_delay(crawl, serve):
    rules = "\ufeffUser-agent: *\nDisallow: /\n\nUser-agent: SiteCrawl\nDisallow: /*.x$\nCrawl-delay: 0.3"
    site = serve({"/": page("/a", "/b", "/c.x"), "/robots.txt": redirect("/rules"), "/rules": text(rules), "*": ""})
    crawl(site, SITEMAPS=False)
    assert site.asked() == ["/rules", "/", "/a", "/b"]
    assert min(gaps(site.hits[1:])) >= 0.3


@pytest.mark.parametrize(("status", "allowed"), [(403, True), (503, False), (429, False)])
def test_a_missing_robots_txt_allows_all_and_an_unreachable_one_nothing(crawl, serve, status, allowed):
    site = serve({"/": "home", "/robots.txt": Reply(status=status)})
    result = crawl(site, RETRY_TIMES=1, status=0 if allowed else 1)
    assert site.asked() == ["/"] * allowed
    assert allowed or "robots.txt could not be read" in result.log


def test_robots_txt_can_be_overruled(crawl, serve):
    site = serve({"/": "home", "/robots.txt": text("User-agent: *\nDisallow: /")})
    assert "ROBOTSTXT_OBEY=False" in crawl(site, status=1).log
    crawl(site, ROBOTSTXT_OBEY=False)
    assert crawl.saved(site) == {"/"}


@pytest.mark.parametrize("form", ["seconds", "date"])
def test_retry_after_pauses_the_whole_host(crawl, serve, form):
    def busy(hit):
        when = "2" if form == "seconds" else formatdate(time.time() + 3, usegmt=True)
        return Reply(status=429, headers={"Retry-After": when}) if hit.number == 1 else "here"

    site = serve({"/": page("/busy", "/next"), "/busy": busy, "/next": "next"})
    crawl(site, CONCURRENT_REQUESTS_PER_DOMAIN=1, SITEMAPS=False)
    assert crawl.saved(site) == {"/", "/busy", "/next"}
    assert site.hits[2].path == "/busy"
    assert gaps(site.hits)[2] >= 2


def test_so_does_that_of_an_answer_which_is_not_retried(crawl, serve):
    busy = Reply(status=429, headers={"Retry-After": 2, "Cf-Mitigated": "challenge"})
    site = serve({"/": page("/busy", "/next"), "/busy": busy, "/next": "next"})
    crawl(site, CONCURRENT_REQUESTS_PER_DOMAIN=1, SITEMAPS=False, status=3)
    assert site.hits[2].path == "/busy"
    assert gaps(site.hits)[2] >= 2


def test_a_host_that_asks_for_hours_is_left_for_the_next_run(crawl, serve):
    site = serve({"/": page("/a", "/b"), "/a": Reply(status=503, headers={"Retry-After": 86400}), "/b": "b"})
    crawl(site, CONCURRENT_REQUESTS_PER_DOMAIN=1, SITEMAPS=False, status=3)
    assert crawl.reasons(site) == {"/a": "http-error", "/b": "long-wait"}


def test_a_rate_limit_slows_the_crawl_and_loses_nothing(crawl, serve):
    pages, served = tree(40), []

    def limited(hit):
        if sum(hit.time - earlier < 1 for earlier in served) >= 15:
            return Reply(status=429)
        served.append(hit.time)
        return pages.get(hit.path, Reply(status=404))

    site = serve({"*": limited})
    crawl(site)
    assert crawl.saved(site) == set(pages)
    assert 0 < sum(hit.status == 429 for hit in site.hits) < 20


def test_sitemaps_lead_to_orphans_within_the_scope(crawl, serve):
    site = serve({"/d/": "home", "/d/a": "a", "/d/b?x=1&y=2": "b", "/d/c": "<img src=i.png>", "/d/i.png": image()})
    index = f"<sitemapindex><sitemap><loc>{site.url('/one.gz')}</loc></sitemap><sitemap><loc>/gone.xml</loc>"
    packed = gzip.compress(urlset(site.url("/d/a"), site.url("/d/b?x=1&y=2"), site.url("/out")).data)
    site.pages |= {
        "/robots.txt": text(f"Sitemap: {site.url('/index.xml')}\nsitemap: /list.txt"), "/index.xml": index,
        "/one.gz": text(packed, "application/octet-stream"), "/list.txt": text(f"\ufeff{site.url('/d/c')}\r\n"),
    }  # fmt: skip
    crawl(site.url("/d/"))
    assert crawl.saved(site) == {"/d/", "/d/a", "/d/b?x=1&y=2", "/d/c", "/d/i.png"}
    assert crawl.reasons(site) == {"/out": "scope"}
    assert crawl.rows(site)["/d/a"].depth == 1


def test_a_page_that_the_guessed_sitemap_redirects_to_is_still_saved(crawl, serve):
    site = serve(
        {"/": page("/a"), "/a": Reply(page("/oops"), delay=0.7), "/sitemap.xml": redirect("/oops"), "/oops": ""}
    )
    crawl(site)
    assert crawl.saved(site) == {"/", "/a", "/oops"}


def test_a_sitemap_can_be_the_seed(crawl, serve):
    site = serve({"/a": "a"})
    site.pages["/map.xml"] = urlset(site.url("/a"))
    crawl(site.url("/map.xml"))
    assert crawl.saved(site) == {"/a"}


def test_a_session_id_is_left_off_where_it_is_not_welcome(crawl, serve):
    rules = text("User-agent: *\nDisallow: /*PHPSESSID")
    site = serve({"/": page("/a?PHPSESSID=1", "/b;jsessionid=2"), "/robots.txt": rules, "*": ""})
    crawl(site, EXCLUDE_PATTERNS="jsessionid")
    assert sorted(site.asked()) == ["/", "/a", "/b"]


def test_robots_txt_cannot_hold_the_crawl_for_a_day(crawl, serve):
    site = serve({"*": Reply(status=503, headers={"Retry-After": 86400})})
    assert "too long a wait" in crawl(site, status=1).log
    assert len(site.hits) == 1
    crawl(site, ROBOTSTXT_OBEY=False, status=1)
