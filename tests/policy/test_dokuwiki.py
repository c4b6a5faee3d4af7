"""Crawls of a real DokuWiki."""

import pytest

from tests.support.dokuwiki import MINUTES, PASSWORD, DokuWiki


@pytest.fixture
def wiki(tmp_path):
    wiki = DokuWiki(tmp_path / "wiki")
    yield wiki
    wiki.stop()


def secrets_in(crawl):
    return {
        url for url, row in crawl.rows().items() if row.path and b"SECRET" in (crawl.folder / row.path).read_bytes()
    }


def test_an_administrators_crawl_ends_holds_each_page_once_and_changes_nothing(crawl, wiki, tmp_path):
    wiki.write("members/unlinked", "SECRET and found only through the index")
    before, cookies = wiki.contents(), wiki.sign_in("admin", tmp_path / "cookies.txt")
    crawl(wiki.url(), COOKIES_FILE=cookies, MAX_PAGES=100)
    wanted = {wiki.url(f"id=members:{name}") for name in ["unlinked", *(f"minutes{n}" for n in range(MINUTES))]}
    assert secrets_in(crawl) == wanted
    assert wiki.contents() == before
    assert sum(row.content_type == "text/html" for row in crawl.rows().values()) < MINUTES + 8
    assert [found["url"] for found in crawl.command("report", "--json").json()["soft_404"]] == [
        wiki.url("id=no_such_page")
    ]
    assert "none has other text" in crawl(wiki.url(), COOKIES_FILE=wiki.sign_in("admin", cookies)).log


def test_even_with_its_views_it_changes_nothing(crawl, wiki, tmp_path):
    before, cookies = wiki.contents(), wiki.sign_in("admin", tmp_path / "cookies.txt")
    seed, only = wiki.url("id=members:minutes0"), r"^(?!.*minutes0)|do=(media|recent|index)"
    crawl(seed, COOKIES_FILE=cookies, FOLLOW_VIEWS=True, EXCLUDE_PATTERNS=only, MAX_PAGES=40)
    reasons = crawl.reasons()
    assert any("do=revisions" in url for url in crawl.saved())
    assert wiki.contents() == before
    assert {reason for url, reason in reasons.items() if "minutes0&do=edit" in url or "do=logout" in url} == {"action"}


def test_it_signs_in_by_the_form_and_tells_of_a_wrong_password(crawl, wiki):
    before, form = wiki.contents(), {"LOGIN_URL": wiki.url("do=login"), "LOGIN_USER": "ann"}
    assert "username or password was wrong" in crawl(wiki.url(), LOGIN_PASS="other", status=1, **form).log
    crawl(wiki.url(), LOGIN_PASS=PASSWORD, **form)
    assert len(secrets_in(crawl)) == MINUTES
    assert wiki.contents() == before


@pytest.mark.parametrize("seed", ["id=start", "id=members:start"])
def test_a_refresh_with_a_dead_cookie_replaces_nothing(crawl, wiki, tmp_path, seed):
    cookies = wiki.sign_in("ann", tmp_path / "cookies.txt")
    crawl(wiki.url(seed), COOKIES_FILE=cookies)
    files = crawl.files()
    cookies.write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tDokuWiki\tended\n")
    assert "not signed in at 127.0.0.1" in crawl(wiki.url(seed), COOKIES_FILE=cookies, status=3).log
    assert crawl.files() == files
    assert "Resuming" in crawl(wiki.url(seed), COOKIES_FILE=wiki.sign_in("ann", cookies)).log
