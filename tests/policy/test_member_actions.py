"""With the user's session, the crawl only reads: whatever a link says, and whatever a script sends."""

import json

import pytest

from crawler_project.policy import calls
from crawler_project.policy.account import is_sign_in_url
from tests.policy.test_actions import SIGNED_IN, acts
from tests.support.browser import need_chromium
from tests.support.server import Reply, page, redirect, text

LEFT = """
href="/orders/5/pay" class="btn btn-primary">Settle
href="/users/4/suspend" role=button>Suspend
href="/cache/warm" class="ui button">Warm
href="/go?id=3" class="layui-btn">审核
href="/jobs/2/kick"><button>Kick</button>
href="/jobs/2/kick"><span class="card__btn"><i></i>Kick</span>
href="/mail/7/archive" rel=nofollow>Archive
href="/jobs/2/run">Run now
href="/tickets/9/resolve">Mark as resolved
href="/keys/9/roll">重新生成
href="/jobs/2/kick"><svg></svg>
href="/forum.php?mod=misc&action=pubsave&tid=4">发表
href="/member.php?mod=switchstatus">
href="/accounts/addresses/2/default_for_shipping/">Use this one for parcels
href="/user/settings/applications">Applications
href="/ann/tea/settings/hooks">Hooks
href="/basket/">3 things
href="/index.php?route=checkout/cart">Goods
href="/home.php?mod=spacecp">资料
href="/ucp.php?i=main">Overview
href="/u/home">个人中心
href="/coupons/2/claim" class=btn>Get coupon
href="/sites/2/backup" class=btn>Back up now
href="/posts/2/kudos" class=btn><i></i> 8
href="/order/pay/sn/A1X.html" class=btn>立即支付
href="/t?id=9&to=a" class=btn>Resolve</a><a href="/t?id=9&to=b">Escalate</a><a href="/t?id=9&to=c">Archive
href="/ann/docs/settings">Settings
href="/ann/web/shop/-/settings/ci_cd">Pipelines
href="/me/api-keys">Keys
href="/user/setting.html">Mine</a><a href=/logout>Bye
""".strip().splitlines()
FOLLOWED = """
href="/orders/5" class=btn>View order
href="/list?page=2" class=btn>2
href="/list?cursor=abc" class=btn>下一页
href="/posts/5/" class="button">Read more
href="/orders/5/download" class=btn>Invoice
href="/files/report.pdf" class=btn>Report
href="/docs/start/" class=btn>Getting started
href="/items/5" class=btn>Five</a><a href="/items/5">Item five
href="/items/5"><h3>Teapot</h3><p>Fine.</p><span class=btn>Buy</span>
href="/x?do=recipe&id=1" class=btn>Soup</a><a href="/x?do=recipe&id=2">Tart</a><a href="/x?do=recipe&id=3">Bread
href="/items/5/reviews">Reviews
href="/topics/5/save-the-whales">Save the whales
href="/forum.php?mod=viewthread&tid=4">青瓷
href="/index.php?action=showtopic&id=4">Kilns
href="/items/5" class="stretched-link">
href="/docs/settings">Settings
href="/admin/index.html">Administration
href="/ann/tea/src/main/settings">settings
href="/products/basket">Basket
href="/forum/administration-3/">Administration
href="/collections/bags">Bags
href="/ann/dashboard">dashboard
href="/courses/management">Management
href="/compare/kettle-vs-urn">Kettle or urn
href="/buttons" class="buttons-page">Buttons
""".strip().splitlines()


@pytest.mark.parametrize("markup", LEFT)
def test_a_member_leaves_buttons_commands_and_the_account(markup):
    assert acts(markup, True)


@pytest.mark.parametrize("markup", FOLLOWED)
def test_a_member_still_gets_the_pages(markup):
    assert not acts(markup, True)


def test_a_visitor_follows_buttons():
    assert not acts('href="/orders/5/pay" class=btn>Settle', False)
    assert not acts('href="/settings/">Settings', False)


@pytest.mark.parametrize(("url", "expected"), [
    ("/users/sign_in", True), ("/wp-login.php", True), ("/x?do=login", True), ("/oauth2/authorize", True),
    ("/author/ann", False), ("/blog-index", False), ("/design-in-china", False), ("/logging", False),
])  # fmt: skip
def test_a_sign_in_url(url, expected):
    assert is_sign_in_url(f"https://a.test{url}") == expected


def test_a_seed_opens_its_own_area_alone(crawl, serve):
    site = serve({"*": page("/", "/account/", "/account/orders", "/admin/users")})
    assert "own area was left out: /account, /admin." in crawl(site, **SIGNED_IN).log
    assert site.asked() == ["/"]
    crawl(f"{site.url()} {site.url('/account/')}", **SIGNED_IN)
    assert set(site.asked()) == {"/", "/account/", "/account/orders"}


@pytest.mark.parametrize("link", ["<a href=/goods/{n}/covet>Covet</a>", "<a href=/covet/jar-{n}x>Covet ({n}7)</a>"])
@pytest.mark.parametrize("answer", ["back", "up", "refresh", "script", "flag", "nothing"])
def test_a_link_that_answers_as_an_action_stops_its_kind_for_good(any_crawl, serve, link, answer):
    answers = {
        "back": lambda hit: redirect(hit.headers["Referer"]), "up": redirect("/?done=1", 303),
        "refresh": "<meta http-equiv=refresh content='1;url=/shop/'>Done", "nothing": Reply(status=204),
        "script": "<script>alert('操作成功');history.go(-1)</script>", "flag": redirect("/shop/?saved=1"),
    }  # fmt: skip
    rows = "".join(f"<a href=/goods/{n}/reviews>Reviews</a>{link.format(n=n)}" for n in range(12))
    reviews = {f"/goods/{n}/reviews": f"Review {n}" for n in range(12)}
    absent = dict.fromkeys(("/robots.txt", "/sitemap.xml"), Reply(status=404))
    site = serve({"/": page("/shop/"), "/shop/": rows, "*": answers[answer]} | reviews | absent, delay=0.02)
    log = any_crawl(site, FOLLOW_VIEWS=True, **SIGNED_IN).log
    [sent] = [path for path in site.asked() if "covet" in path]
    assert site.url(sent) in log.partition("MAY HAVE CHANGED")[2]
    assert any_crawl.saved(site) == {"/", "/shop/", *reviews}
    assert "MAY HAVE CHANGED" not in any_crawl(site, FOLLOW_VIEWS=True, **SIGNED_IN).log
    assert [path for path in site.asked() if "covet" in path] == [sent]


@pytest.mark.parametrize("link", ["/item/{n}>Order {n}", "/projects/{n}/issues>Issues", "/f?mod=board&fid={n}>B{n}"])
def test_one_page_that_leads_back_costs_no_other(crawl, serve, link):
    links = "".join(f"<a href='{link.format(n=n)}</a>".replace(">", "'>", 1) for n in range(8))
    site = serve({"/": links, link.format(n=0).partition(">")[0]: redirect("/"), "*": lambda hit: hit.path})
    crawl(site, **SIGNED_IN)
    assert len(crawl.saved(site)) == 8


def post(path, body, **headers):
    encoded = body if isinstance(body, str) else json.dumps(body)
    return calls.Post(f"https://a.test{path}", headers, encoded.encode())


READS = [
    post("/api/search", {"q": "delete"}), post("/api/order/list", {"page": 2}), post("/api/getOrders", {}),
    post("/graphql", {"query": "# mutation\nquery Q { a(b: \"} mutation\") }"}), post("/gql", [{"query": "{ a }"}]),
    post("/graphql", {"operationName": "OrdersQuery", "extensions": {}}), post("/rpc", {"method": "user.get"}),
    post("/wp-admin/admin-ajax.php", "action=load_more&page=2"), post("/auth/refresh", ""),
    post("/oauth/token", "grant_type=refresh_token&refresh_token=abc"),
]  # fmt: skip
DOES_NOT = [
    post("/api/messages/7/read", {}), post("/api/posts/7/view", {}), post("/api/lists", {"name": "x"}),
    post("/api/search/save", {}), post("/api/saveSearch", {}), post("/api/add/list", {}), post("/api/getOrCreate", {}),
    post("/api/search", {"_method": "DELETE"}), post("/api/search", {}, **{"x-http-method-override": "PUT"}),
    post("/graphql", [{"query": "{ a }"}, {"query": "mutation { b }"}]), post("/search", {"action": "subscribe"}),
    post("/graphql", {"query": "fragment F on T { a } mutation M { b }"}), post("/graphql", {"operationName": "Draft"}),
    post("/api/tokens", {}), post("/api/token", {"name": "ci"}), post("/feeds/3/refresh", {}), post("/", "a=1"),
    post("/api/cart/add", {"op": "list"}), post("/api/drafts/4/save", {"action": "preview"}), post("/user/token", ""),
]  # fmt: skip


@pytest.mark.parametrize("call", READS + DOES_NOT, ids=lambda call: f"{call.url} {call.body}")
def test_a_post_must_show_that_it_reads(call):
    assert (calls.reads(call) and not calls.writes(call)) == (call in READS)


@pytest.mark.browser
def test_a_page_whose_post_was_not_sent_is_not_whole(crawl, serve):
    need_chromium()
    script = "for (const path of ['/api/search', '/api/inbox']) fetch(path, {method: 'POST'})"
    site = serve({"/": f"<p>Mail<script>{script}</script>", "*": text("[]", "application/json")})

    def posted():
        return {hit.path for hit in site.hits if hit.method == "POST"}

    assert site.url("/api/inbox") in crawl(site, RENDER="always", status=3, **SIGNED_IN).log
    assert crawl.reasons(site) == {"/": "unsent-call"}
    assert "/api/inbox" in crawl.command("why", "/", "--json").json()["remedy"]
    crawl(site, EXCLUDE_PATTERNS="inbox", **SIGNED_IN)
    assert posted() == {"/api/search"}
    crawl(site, FOLLOW_ACTIONS="inbox", **SIGNED_IN)
    assert posted() == {"/api/search", "/api/inbox"}


@pytest.mark.browser
def test_a_scripts_get_that_gives_a_command_is_not_sent_and_a_beacon_is_not_missed(crawl, serve):
    need_chromium()
    commands = ["/cart/add?id=5", "/api/orders/5/pay", "/api/address/setDefault?id=2", "/settings/tokens/new"]
    site = serve({
        "/": f"<a href=/quiet>Mail</a><script>{[*commands, '/api/orders/5']}.map(path => fetch(path))</script>",
        "/quiet": "<p>Mail<script>fetch('/cdn-cgi/rum', {method: 'POST'})</script>",
        "*": text("[]", "application/json"),
    })  # fmt: skip
    crawl(site, RENDER="always", status=3, **SIGNED_IN)
    assert set(site.asked()) == {"/", "/quiet", "/api/orders/5"}
    assert crawl.reasons(site)["/"] == "unsent-call"
    assert "/quiet" not in crawl.reasons(site)
