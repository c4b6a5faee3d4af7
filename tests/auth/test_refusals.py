"""Sites refuse in many ways besides a form, a redirect and a 403."""

import pytest

from crawler_project.classify.login_wall import traits_of, traits_of_data
from tests.auth.test_sessions import PAGES, Club, holding, is_whole
from tests.support.server import Reply, image, page, redirect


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
    assert is_whole(crawl, club)
    assert not holding(crawl, "REFUSED")


@pytest.mark.parametrize("refusal", SAID)
def test_a_refusal_is_neither_saved_nor_replaces_a_copy(crawl, serve, refusal):
    club = club_of(serve, refusal)
    crawl(club.site, status=3, **club.cookies(crawl, "dead"))
    club.pages["/m/11"] = SAID[refusal]
    crawl(club.site, **club.cookies(crawl))
    files, club.left["given"] = crawl.files(), 5
    crawl(club.site, status=3, **club.cookies(crawl))
    assert crawl.files() == files
    assert holding(crawl, "MINUTES") == PAGES
    assert not holding(crawl, "REFUSED")


def test_a_moved_page_and_a_missing_one_are_no_refusals(crawl, serve):
    club = Club(serve)
    club.pages |= {"/m/1": "<meta http-equiv=refresh content='0;url=/m/2'>", "/m/3": NOT_FOUND}
    crawl(club.site, **club.form)
    assert crawl.reasons(club.site) == {"/m/3": "http-error"}
    assert club.tries == 1


def test_a_wrong_password_is_told_from_a_dialog_box(crawl, serve):
    club = Club(serve)
    club.pages["/session"] = gbk("<script>alert('用户名或密码错误');history.back()</script>")
    assert "the site says “用户名或密码错误”" in crawl(club.site, status=1, **club.form).log


@pytest.mark.parametrize(("html", "is_login_wall"), [
    ("<script>alert('请先登录');history.back()</script>", True),
    ("<title>某大学门户</title><form>密码<input type=password></form><div>版权所有</div>", True),
    ("<form method=post><input type=hidden name=SAMLRequest></form>", True),
    ("<title>Club</title><p>You must be logged in to view this page.", True),
    ("<title>通知</title><div class=topbar>您尚未登录</div><p>明天放假", False),
    ("<h1>Help</h1><p>If it says “Your session has expired”:<p>Close all windows, open one again, and wait.", False),
    (page("/a", title="Tea", extra="<p>Green tea<div><form><input type=password></form></div>"), False),
    ("<p>News<script>function like() { alert('请先登录') }</script>", False),
])  # fmt: skip
def test_a_notice_is_told_from_a_short_page(html, is_login_wall):
    assert traits_of(html).is_login_wall == is_login_wall


def test_data_is_a_refusal_only_if_it_says_so():
    assert traits_of_data(r'{"msg": "\u672a\u767b\u5f55"}')
    assert traits_of_data("Unauthorized")
    assert not traits_of_data('{"id": 401, "name": "Forbidden"}')
    assert not traits_of_data("403")


@pytest.mark.parametrize("sign", ["<a href=/logout>Log out</a>", ""])
def test_dead_cookies_on_a_site_that_answers_404_make_no_page_gone(crawl, serve, sign):
    club = club_of(serve, "404")
    club.extra, club.pages["/"] = sign, lambda hit: page("/m/0", extra=sign * ("given" in str(hit.headers)))
    crawl(club.site, **club.cookies(crawl))
    files = crawl.files()
    crawl(club.site, status=3, **club.cookies(crawl, "dead"))
    crawl.command("prune", "--gone")
    assert crawl.files() == files
    club.pages["/m/3"] = NOT_FOUND
    crawl(club.site, **club.cookies(crawl))
    assert {path for path, row in crawl.rows(club.site).items() if row.state == "gone"} == {"/m/3"}


@pytest.mark.parametrize(("session", "status"), [("dead", 3), ("given", 0)])
def test_cookies_that_had_expired_before_the_first_crawl_are_noticed(crawl, serve, session, status):
    offer = "<a href=/enter>Sign in</a>"  # the site's scripts would hide it from a member
    club = Club(serve, extra=offer)
    club.refusal = lambda hit: page("/m/1", title=hit.path, extra=f"{offer}<p>Subscribe to read on.")
    assert ("never signed in" in crawl(club.site, status=status, **club.cookies(crawl, session)).log) == bool(status)


@pytest.mark.parametrize("way", ["form", "cookies"])
@pytest.mark.parametrize("lasts", [4, 9])
def test_pictures_that_were_fetched_as_the_session_ended_are_not_kept(crawl, serve, way, lasts):
    photos = [f"/{n}.png" for n in range(10)]
    club = Club(serve, lasts, extra="<a href=/logout>Log out</a>" + "".join(f"<img src={path}>" for path in photos))
    club.count, club.refusal = 0, lambda hit: image("REFUSED") if hit.path.endswith(".png") else redirect("/enter")
    if way == "cookies":
        crawl(club.site, status=3, **club.cookies(crawl))
        assert not holding(crawl, "REFUSED")
        club.left["given"] = 1000
    crawl(club.site, **club.form if way == "form" else club.cookies(crawl))
    assert [crawl.body(club.site, path) for path in photos] == [image(path).body for path in photos]
