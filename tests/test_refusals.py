"""Sites refuse in many ways besides a form, a redirect and a 403."""

import pytest

from crawler_project.classify.login_wall import traits_of, traits_of_data
from tests.support.server import Reply, page, redirect
from tests.test_sessions import PAGES, Club, holding, is_whole


def gbk(html):
    return Reply(html.encode("gbk"), "text/html; charset=gbk")


SAID = {
    "script": "<script>/* REFUSED */ location.href = '/enter'</script>",
    "notice": gbk("<title>提示信息</title><p>抱歉，您尚未登录，无法进行此操作</p><a href=/enter>REFUSED</a>"),
    "json": Reply('{"code": 401, "msg": "REFUSED"}', "application/json"),
}
NOT_FOUND = Reply("REFUSED", status=404)


def club_of(serve, refusal, lasts=1000):
    club = Club(serve, lasts)
    if refusal == "single sign-on":
        provider = serve({"*": "REFUSED<form><input name=email><button>Next</button></form>"}, "127.0.0.2")
        club.refusal = lambda hit: redirect(provider.url("/u/1"))
    else:
        club.refusal = lambda hit: SAID.get(refusal, NOT_FOUND)
    return club


@pytest.mark.parametrize("refusal", [*SAID, "single sign-on", "404"])
def test_it_signs_in_again(crawl, serve, refusal):
    club = club_of(serve, refusal, 9)
    crawl(club.site, **club.form)
    assert is_whole(crawl, club) and not holding(crawl, "REFUSED")


@pytest.mark.parametrize("refusal", SAID)
def test_a_refusal_is_neither_saved_nor_replaces_a_copy(crawl, serve, refusal):
    club = club_of(serve, refusal)
    crawl(club.site, status=3, **club.cookies(crawl, "dead"))
    club.pages["/m/11"] = SAID[refusal]
    crawl(club.site, **club.cookies(crawl))
    files, club.left["given"] = crawl.files(), 5
    crawl(club.site, status=3, **club.cookies(crawl))
    assert crawl.files() == files and holding(crawl, "MINUTES") == PAGES and not holding(crawl, "REFUSED")


def test_a_moved_page_and_a_missing_one_are_no_refusals(crawl, serve):
    club = Club(serve)
    club.pages |= {"/m/1": "<meta http-equiv=refresh content='0;url=/m/2'>", "/m/3": NOT_FOUND}
    crawl(club.site, **club.form)
    assert crawl.reasons(club.site) == {"/m/3": "http-error"} and club.tries == 1


def test_a_wrong_password_is_told_from_a_dialog_box(crawl, serve):
    club = Club(serve)
    club.pages["/session"] = gbk("<script>alert('用户名或密码错误');history.back()</script>")
    assert "the site says “用户名或密码错误”" in crawl(club.site, status=1, **club.form).log


@pytest.mark.parametrize(("html", "is_refusal"), [
    ("<script>alert('请先登录');history.back()</script>", True),
    ("<title>某大学门户</title><form>密码<input type=password></form><div>版权所有</div>", True),
    ("<form method=post><input type=hidden name=SAMLRequest></form>", True),
    ("<title>Club</title><p>You must be logged in to view this page.", True),
    ("<title>通知</title><div class=topbar>您尚未登录</div><p>明天放假", False),
    ("<h1>Help</h1><p>If it says “Your session has expired”:<p>Close all windows, open one again, and wait.", False),
    (page("/a", title="Tea", extra="<p>Green tea<div><form><input type=password></form></div>"), False),
    ("<p>News<script>function like() { alert('请先登录') }</script>", False),
])  # fmt: skip
def test_a_notice_is_told_from_a_short_page(html, is_refusal):
    assert traits_of(html).is_refusal == is_refusal


def test_data_is_a_refusal_only_if_it_says_so():
    assert traits_of_data(r'{"msg": "\u672a\u767b\u5f55"}') and traits_of_data("Unauthorized")
    assert not traits_of_data('{"id": 401, "name": "Forbidden"}') and not traits_of_data("403")
