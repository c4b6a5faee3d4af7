"""DELTAFETCH_ENABLED: only what is new."""

from datetime import UTC, datetime

import pytest

from tests.support.server import image, page, redirect, text


@pytest.fixture
def news(serve):
    articles = {f"/story/{n}": page("/", f"/story/{(n + 1) % 20}", extra="<img src=/logo.png>") for n in range(20)}
    return serve(
        articles | {"/": page("/world", extra="<img src=/logo.png>"), "/world": page(*articles), "/logo.png": image()}
    )


def again(crawl, site, *arguments, **settings):
    site.forget()
    crawl(site, *arguments, DELTAFETCH_ENABLED=True, **settings)
    return sorted(site.asked())


def test_a_daily_run_finds_new_articles_for_a_handful_of_requests(any_crawl, news):
    assert again(any_crawl, news) == sorted(news.pages)
    news.pages |= {
        "/world": page("/story/new", "/story/1"),
        "/story/new": page("/story/2", "/story/more"),
        "/story/more": "",
    }
    assert again(any_crawl, news) == ["/", "/story/more", "/story/new", "/world"]
    assert any_crawl.saved(news) == set(news.pages)
    assert not any(row.state == "gone" for row in any_crawl.rows().values())


def test_a_sitemap_counts_only_by_a_newer_lastmod(crawl, news):
    def sitemap(newest):
        dates = {f"/story/{n}": newest if n == 3 else "2020-01-01" for n in range(20)}
        entries = (f"<url><loc>{news.url(path)}</loc><lastmod>{date}</lastmod></url>" for path, date in dates.items())
        return text(f"<urlset>{''.join(entries)}</urlset>", "text/xml")

    news.pages["/sitemap.xml"] = sitemap("2020-01-01")
    again(crawl, news)
    news.pages["/sitemap.xml"] = sitemap("2020-01-02")
    assert again(crawl, news) == ["/", "/story/3", "/world"]
    assert again(crawl, news) == ["/", "/world"]


def test_a_date_with_no_time_may_hide_a_later_edit(crawl, news):
    entry = f"<url><loc>{news.url('/story/3')}</loc><lastmod>{datetime.now(UTC).date()}</lastmod></url>"
    news.pages["/sitemap.xml"] = text(f"<urlset>{entry}</urlset>", "text/xml")
    again(crawl, news)
    assert "/story/3" in again(crawl, news)


def test_the_hub_depth_can_be_set_and_a_reset_asks_for_everything(crawl, news):
    again(crawl, news)
    assert again(crawl, news, DELTAFETCH_DEPTH=0) == ["/"]
    assert again(crawl, news, DELTAFETCH_RESET=1) == sorted(news.pages)
    assert again(crawl, news, "-a", "deltafetch_reset=1") == sorted(news.pages)


def test_a_missing_file_and_what_wider_settings_admit_are_fetched(crawl, serve):
    site = serve({"/": page("/1"), "/1": page("/2"), "/2": page("/3"), "/3": page("/4"), "/4": page("/5"), "/5": ""})
    again(crawl, site, MAX_DEPTH=3)
    (crawl.folder / crawl.rows(site)["/3"].path).unlink()
    assert again(crawl, site) == ["/", "/1", "/3", "/4", "/5"]


def test_refused_types_are_asked_for_again_only_under_new_settings(crawl, serve):
    pages = {"/home": page("/1"), "/1": page("/2"), "/2": page("/a.pdf"), "/a.pdf": text("%PDF-", "application/pdf")}
    site = serve({"/": redirect("/home")} | pages)
    again(crawl, site, ACCEPT_TYPE="image/*")
    assert again(crawl, site, ACCEPT_TYPE="image/*") == ["/", "/1", "/home"]
    again(crawl, site, ACCEPT_TYPE="*/*")
    assert crawl.saved(site) == set(pages)


def test_a_new_seed_brings_deeper_pages_within_reach(crawl, serve):
    site = serve({f"/{n}": page(f"/{n + 1}") for n in range(9)})
    crawl(site.url("/0"), DELTAFETCH_ENABLED=True, MAX_DEPTH=4)
    crawl([site.url("/0"), site.url("/2")], DELTAFETCH_ENABLED=True, MAX_DEPTH=4)
    assert crawl.saved(site) == {f"/{n}" for n in range(7)}
