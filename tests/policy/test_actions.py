"""A link that would change something is never requested."""

import re

import pytest

from crawler_project.extract.html_links import HtmlReader
from crawler_project.policy.account import Account
from crawler_project.policy.actions import ActionRule
from crawler_project.web.links import Control, Links
from crawler_project.web.scope import Scope
from crawler_project.web.urls import Identity
from tests.support.browser import need_chromium
from tests.support.server import image, page, redirect

SIGNED_IN = {"DEFAULT_REQUEST_HEADERS": {"Authorization": "Bearer word"}}

ALWAYS = """
href="/shop?add-to-cart=5">Buy
href="/cart/add/5">Add to basket
href="/flow.php?id=5&step=2">加入购物车
href="/post/3/delete">Get rid of it
href="/vote.php?id=3">Up</a><a href="/vote.php?id=3"><img src=up.png>
href="/q/7/upvote"><i class=arrow></i>
href="/t/9/subscribe">Tell me
href="/post/3/like">Like
href="/x.php?action=delete&id=3">Three
href="/index.php?r=post%2Fdelete&id=3">Delete
href="/member.php?mod=logging&action=logout">Bye
href="/logout">Log out
href="/t/9?_wpnonce=0a1b2c3d4e&act=pin">Nine
href="/a?csrf_token=abcdef123">Go
href="/items/4" data-method="DELETE">Four
href="/items/4" data-turbo-method=post>Four
href="/items/4" data-confirm="Sure?">Four
href="/items/4" onclick="return confirm('确定？')">Four
href="/x?id=4" title="Vote up"><svg></svg>
href="/basket/add/5">Buy
href="/product/blue-teapot/add-to-cart">Add to cart
href="/posts/my-first-post/delete">Delete
href="/newsletter/unsubscribe?email=a@b.test">Stop these emails
href="/flow.php?step=add_to_cart&id=3">购买
href="/x.php?do=%C9%BE%B3%FD&id=3">好
href="/x.php?action=deleteAddress&id=3">Three
href="/invoice_delete.php?id=3">Three
href="/x.php?delete_id=3">Three
href="/x.php?9f8e7d6c5b4a39281706f5e4d3c2b1a0=1">Go
href="/items/4" DATA-METHOD="delete">Four
href="/items/4" onclick="return confirmDelete ()">Four
href="/items/4" data-confirm-message="Sure?">Four
""".strip().splitlines()
WHEN_SIGNED_IN = """
href="/account/LogOut">Leave
href="/u/q">退出登录
href="/u/q">Sign out (ann)
href="/index/user/logout.html">安全退出
href="/api/logout">Log out
href="/x/9" class="btn"><i class="fa fa-trash"></i></a><a href="/x/9" title="刪除">×
href="/admin/del_post.asp?id=3">X
href="/admin/article/del/id/3.html">删除
href="/docs/15/delete">Delete
href="/cart/empty">Start again
href="/wiki.cgi?id=Tea&action=edit">Change
href="/page/3/lock">Mine
href="/n/all">Mark all as read
href="/do?token=abcdef123456">Go
href="/item/3" aria-label="Remove from cart"><svg></svg>
href="/u/q">Sign out of Acme
href="/index.php?view=logout">Bye
href="/help?action=logout">Log out
href="/wiki/logout">Log out
href="/wiki/Tea/delete">Delete
href="/wiki/delete?title=Tea">Delete
href="/api/delete/3">Delete
href="/docs/plan/delete">Delete this document
href="/files/delete/report.pdf">Delete
href="/account/delete">I want to delete my account
href="/x/3">Delete invoice
href="/x?id=3">删除地址
href="/tasks/3/complete">Done
href="/search?id=3&do=delete">Forget
href="/profile?id=3&token=abcdef123456">Do it
href="/x/3"><img src="/icons/delete.png">
href="/x/3"><i class="fas fa-sign-out-alt"></i>
href="/x/3" title="Delete this post">Bin
""".strip().splitlines()
NEVER = """
href="/docs/sql-delete.html">DELETE
href="/sql-delete.html">DELETE
href="/docs/15/delete.html">DELETE
href="/Web/HTTP/Methods/DELETE">DELETE
href="/api/delete">delete()
href="/api/logout">logout()
href="/docs/auth/logout.html">Logout
href="/guide/how-to-log-out">How to log out
href="/2020/05/12/why-i-deleted-my-account/">Why I deleted my account
href="/questions/123/delete-a-file">Delete a file
href="/news/12.html">如何删除账号
href="/list?action=view&id=3">Three
href="/search?q=delete">Results
href="/list?pageToken=abcdef123456">Next
href="/img/delete.png?token=abcdef123456&sig=9"><img src=t.png>
href="/download?id=3&token=abcdef123456">Report
href="/watch?v=123">A cat
href="/archive/2020">2020
href="/items/4" data-method="get">Four
href="/docs/delete?lang=en">Delete
href="/docs/reference/logout?hl=zh">logout()
href="/doc.php?page=delete">DELETE
href="/list?tag=delete&page=2">delete
href="/cli/remove.html">remove
href="/mysql/delete.html">删除数据
href="/blog/delete-my-account">Delete my account
href="/2020/05/12/delete/">Delete
href="/article.php?id=5">Remove stains
href="/article.php?id=5">退出机制研究
href="/watch?v=abc">Watch
href="/watch/123">Watch now
href="/get?id=3&nonce=abcdef&signature=abcdef"><img src=a.png>
href="/x" onclick="track('confirmation_page')">Order details
href="/items/4" data-method="delete">Delete</a><a href="/items/4">Item four
""".strip().splitlines()


def acts(markup, signed_in):
    links = Links(Identity())
    HtmlReader(signed_in=signed_in).read(
        f"<a {markup}</a>".encode(), "https://a.test/", "text/html; charset=utf-8", links
    )
    url = next(url for url, kind in links.kinds.items() if kind & 1)
    rule = ActionRule(False, Account([], Scope([])) if signed_in else None)
    return bool(rule.refuse(url, links.controls.get(url) or Control(links.label(url)), in_app=links.offers_sign_out))


@pytest.mark.parametrize("markup", ALWAYS)
def test_these_act_for_anyone(markup):
    assert acts(markup, False)
    assert acts(markup, True)


@pytest.mark.parametrize("markup", WHEN_SIGNED_IN)
def test_these_act_when_signed_in(markup):
    assert acts(markup, True)


@pytest.mark.parametrize("markup", NEVER)
def test_these_only_speak_of_acting(markup):
    assert not acts(markup, False)
    assert not acts(markup, True)


def test_an_action_is_told_of_and_can_be_let_through(any_crawl, serve):
    site = serve(
        {
            "/": "<a href=/post/3/delete>x</a> <a href=/q>退出</a> <a href=/go>Go</a>",
            "/go": redirect("/logout"),
            "*": "done",
        }
    )
    assert "3 skipped: a link that may change something on the site (FOLLOW_ACTIONS" in any_crawl(site, **SIGNED_IN).log
    assert set(site.asked()) == {"/", "/go"}
    why = any_crawl.command("why", "/q", "--json").json()
    assert why["reason"] == "action"
    assert "退出" in why["rule"]
    assert any_crawl.command("report", "--json").json()["unfollowed"] == {"actions": 3, "views": 0}
    any_crawl(site, FOLLOW_ACTIONS=re.search("=(.*)'", why["remedy"])[1], **SIGNED_IN)
    assert set(site.asked()) == {"/", "/go", "/q"}
    any_crawl(site, FOLLOW_ACTIONS=True, **SIGNED_IN)
    assert set(site.asked()) == {"/", "/go", "/q", "/post/3/delete", "/logout"}


def test_an_action_is_not_checked_nor_loaded_as_an_image(crawl, serve):
    other = serve({"*": "done"}, "127.0.0.2")
    shown = '<img src="/logout"><img src="/i?name=delete&csrf=abcdef">'
    site = serve({"/": page(other.url("/unsubscribe?id=3&do=unsubscribe"), other.url("/a"), extra=shown), "*": image()})
    crawl(site, CHECK_LINKS=True, **SIGNED_IN)
    assert other.asked() == ["/a"]
    assert "/logout" not in site.asked()
    assert "/i?name=delete&csrf=abcdef" in site.asked()


def test_an_item_is_saved_although_another_page_has_a_link_that_deletes_it(crawl, serve):
    site = serve(
        {
            "/": "<a href=/items/4 data-method=delete>Delete</a><a href=/all>All</a>",
            "/all": page("/items/4"),
            "*": "Four",
        }
    )
    for _ in range(2):
        site.forget()
        crawl(site, **SIGNED_IN)
        assert site.asked() == ["/", "/all", "/items/4"]


def test_a_quote_that_a_script_leaves_open_hides_no_confirmation(crawl, serve):
    asks = "<script>// onclick='</script><a href=/x onclick='return confirm(1)'>x</a>"
    site = serve({"/": asks, "*": "done"})
    crawl(site)
    assert site.asked() == ["/"]


def test_a_shorter_path_or_wider_settings_admit_no_action(crawl, serve):
    asks = "<a href=/x onclick=\"return confirm('?')\">x</a><a href=/post/3/delete>y</a>"
    site = serve({"/": page("/a", "/b"), "/a": asks, "/b": page("/c"), "*": "done"})
    crawl(site, MAX_DEPTH=1, MAX_PAGES=2, EXCLUDE_PATTERNS="delete", CONCURRENT_REQUESTS=1)
    crawl(site)
    assert set(site.asked()) == {"/", "/a", "/b", "/c"}


def test_an_exclusion_that_is_lifted_admits_no_link_with_a_method(crawl, serve):
    site = serve({"/": page("/a", "/b", extra="<a href=/items/4 data-method=delete>Four</a>"), "*": "done"})
    crawl(site, MAX_PAGES=2, EXCLUDE_PATTERNS="items", CONCURRENT_REQUESTS=1)
    crawl(site)
    assert set(site.asked()) == {"/", "/a", "/b"}


def test_an_unchanged_page_still_has_its_actions_judged(crawl, serve):
    site = serve({"/": page("/a"), "/a": "<a href=/q>Log out</a>", "*": "done"})
    crawl(site, **SIGNED_IN)
    crawl(site, **SIGNED_IN)
    assert "/q" not in site.asked()


@pytest.mark.browser
def test_a_rendered_page_cannot_act(crawl, serve):
    need_chromium()
    script = "fetch('/session/logout'); fetch('/api/posts/3/delete', {method: 'POST'}); fetch('/data?csrf=abcdef')"
    added = "document.body.insertAdjacentHTML('beforeend', '<a href=/z data-method=post>z</a>')"
    site = serve({"/": f"<body><iframe src='/w?do=logout'></iframe><script>{script}; {added}</script>", "*": "done"})
    crawl(site, RENDER="always", status=3, **SIGNED_IN)
    assert set(site.asked()) == {"/", "/data?csrf=abcdef"}
