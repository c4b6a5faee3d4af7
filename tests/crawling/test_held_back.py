"""An answer that is not the page replaces no copy, and is never told as success. A real change arrives."""

import pytest

from crawler_project.classify.bot_check import bot_check_in
from tests.support.browser import need_chromium
from tests.support.server import Reply, page, redirect, text

PROSE = "The kettle sings while green leaves unfold in warm water, and six cups stand ready on a lacquered tray. " * 3
MENU = "".join(f"<a href=/#{name}>{name}</a>" for name in ("News", "Shop", "About", "Contact"))


def framed(body, title="Tea"):
    return f"<title>{title}</title><nav>{MENU}</nav><main>{body}</main><footer>Kiln Ltd</footer>"


GOOD = framed(f"<h1>Tea</h1><p>{PROSE}")
STAND_INS = {
    "a database error": "<title>Database Error</title><h1>Error establishing a database connection</h1>",
    "an error in the template": framed("<p>Sorry, something went wrong. Please try again later."),
    "in Chinese": Reply(framed("<p>系统繁忙，请稍后再试").encode("gbk"), "text/html; charset=gbk"),
    "PHP": "<br><b>Fatal error</b>: Allowed memory size exhausted in <b>/var/www/index.php</b> on line <b>3</b>",
    "unknown words": "<title>Huolto</title><p>Palaamme pian.",
    "a white page": "",
    "an empty template": framed(""),
    "in French": framed("<h1>Une erreur est survenue</h1><p>Veuillez réessayer plus tard."),
    "a paywall": framed("<h1>Tea</h1><p>Subscribe to read the rest."),
    "a long trace": "<title>Oh</title><h1>Uncaught PDOException</h1>" + "<li>Illuminate Database Connector" * 50,
    "a meta refresh to an error": "<meta http-equiv=refresh content='0;url=/error.html'>",
    "a redirect to a notice": redirect("/busy"),
    "a login wall": "<title>Sign in</title><form><input name=u><input type=password name=p></form>",
    "a redirect to sign in": redirect("/users/sign_in"),
    "a redirect to an error": redirect("/x7"),
}
CHANGES = {
    "an edit": GOOD.replace("six", "seven"),
    "a redesign": f"<title>New Kiln</title><article>{PROSE}</article>",
    "shortened": framed("<h1>Tea</h1><p>Sold out."),
    "rewritten": framed("<h1>Coffee</h1><p>" + "We roast beans from Yunnan every morning before dawn. " * 9, "Coffee"),
    "it reports an outage": GOOD.replace("<p>", "<p>The shop is temporarily unavailable.<p>"),
    "a meta refresh": "<meta http-equiv=refresh content='0;url=/other'>",
}


@pytest.fixture
def site(serve):
    others = {f"/{n}": page(title=n) for n in range(4)} | {"/other": "Other", "/x7": STAND_INS["a database error"]}
    others["/busy"] = "<title>Busy</title><p>Service unavailable, try again later"
    return serve({"/": page("/tea", *(f"/{n}" for n in range(4))), "/tea": GOOD} | others)


@pytest.mark.parametrize("name", STAND_INS)
def test_one_page_is_held_back_until_the_user_accepts_it(crawl, site, name):
    crawl(site)
    site.pages["/tea"] = STAND_INS[name]
    assert "ALLOW_SAME_ANSWER=True" in crawl(site, status=3).log
    assert crawl.body(site, "/tea") == GOOD.encode()
    assert crawl.rows(site)["/tea"].state == "failed"
    crawl(site, ALLOW_SAME_ANSWER=True)
    assert crawl.rows(site)["/tea"].change in ("changed", "moved")


@pytest.mark.parametrize("name", CHANGES)
def test_a_real_change_arrives(crawl, site, name):
    crawl(site)
    site.pages["/tea"] = CHANGES[name]
    crawl(site)
    assert crawl.body(site, "/tea") == CHANGES[name].encode()


def test_a_soft_404_is_gone_and_keeps_its_copy(crawl, site):
    crawl(site)
    site.pages["/tea"] = framed("Try the search.", "Page not found - Kiln")
    crawl(site)
    assert (crawl.rows(site)["/tea"].state, crawl.body(site, "/tea")) == ("gone", GOOD.encode())


def test_a_file_is_not_replaced_by_a_page_or_by_nothing(crawl, serve):
    files = {"/a.pdf": text("%PDF-1", "application/pdf"), "/b.pdf": text("%PDF-2", "application/pdf")}
    site = serve({"/": page(*files)} | files)
    crawl(site, ACCEPT_TYPE="*")
    before = crawl.files()
    site.pages |= {"/a.pdf": framed("Busy"), "/b.pdf": text("", "application/pdf")}
    crawl(site, ACCEPT_TYPE="*", status=3)
    assert crawl.files() == before


def test_an_error_as_data_replaces_neither_a_page_nor_data(crawl, serve):
    site = serve({"/": page("/tea", "/d"), "/tea": GOOD, "/d": text(f'{{"t": "{PROSE}"}}', "application/json")})
    crawl(site, ACCEPT_TYPE="*")
    before = crawl.files()
    site.pages |= dict.fromkeys(("/tea", "/d"), text('{"code": 500, "msg": "busy"}', "application/json"))
    crawl(site, ACCEPT_TYPE="*", status=3)
    assert crawl.files() == before
    assert crawl.reasons(site) == {"/tea": "held-back", "/d": "held-back"}


def test_a_first_crawl_saves_a_page_about_errors_but_no_bare_error(crawl, serve):
    about = {"/errors/db": STAND_INS["a database error"], "/kb/7": framed(PROSE, "Database error")}
    about["/faq/12"] = "<title>数据库连接失败怎么办</title><p>检查配置文件，然后重启服务。<a href=/>返回</a>"
    about["/manual/7"] = "<title>Maintenance</title><h1>Maintenance</h1><p>Oil the chain monthly.<a href=/>Up</a>"
    site = serve({"/": page("/tea", *about), "/tea": STAND_INS["PHP"]} | about)
    crawl(site, status=3)
    assert crawl.saved(site) == {"/", *about}


def test_many_bad_nights_leave_the_last_good_version(any_crawl, site):
    any_crawl(site)
    site.pages["/tea"] = lambda hit: framed(f"<p>Virhe {hit.number}")
    for _ in range(3):
        any_crawl(site, KEEP_VERSIONS=1)
    versions = [path.read_text() for path in (any_crawl.folder / "versions").rglob("*") if path.is_file()]
    assert sorted(versions) == sorted([GOOD, framed("<p>Virhe 3")])


def test_a_quarter_of_the_site_with_one_unknown_answer_is_undone(crawl, serve):
    pages = {f"/{n}": framed(f"<p>Jar {'abcdefghijklmnopqrst'[n]}", n) for n in range(20)}
    site = serve({"/": page(*pages)} | pages)
    crawl(site)
    before = crawl.files()
    site.pages |= dict.fromkeys(list(pages)[:9], framed("<p>Virhe", "Virhe"))
    crawl(site, status=3)
    assert crawl.files() == before


@pytest.mark.browser
@pytest.mark.parametrize("answer", [Reply(status=500), Reply(status=403), text("{}", "application/json")])
def test_a_rendered_page_whose_api_is_down_keeps_its_text(crawl, serve, answer):
    need_chromium()
    script = "fetch('/api').then(r => r.json()).then(d => p.append(d.t.trim())).catch(() => p.append('Could not load'))"
    site = serve(
        {"/": f"<p id=p></p><script>{script}</script>", "/api": text(f'{{"t": "{PROSE}"}}', "application/json")}
    )
    crawl(site, RENDER="auto")
    site.pages["/api"] = answer
    crawl(site, RETRY_TIMES=0, status=3)
    assert "lacquered" in next((crawl.folder / "dom").rglob("*.html")).read_text()


CLOUDFLARE = "<title>Just a moment...</title><script>window._cf_chl_opt = {}; fetch('/solved')</script>"
CHECKS = {
    "403": Reply(CLOUDFLARE, status=403),
    "503": Reply(CLOUDFLARE, status=503),
    "202": Reply("<script src=/solved></script>", status=202, headers={"x-amzn-waf-action": "challenge"}),
    "200": "<title>Making sure you're not a bot!</title><script id=anubis_challenge>{}</script>",
    "a firewall": Reply("<title>网站防火墙</title><p>您的请求已被拦截", status=403),
    "unknown": "<title>安全检测</title><p>请完成人机验证<script src=/solved></script>",
}


@pytest.mark.parametrize("name", CHECKS)
def test_a_bot_check_is_named_and_is_no_broken_link(crawl, site, name):
    site.pages["/tea"] = CHECKS[name]
    assert "sitecrawl login" in crawl(site, status=3).log
    assert crawl.reasons(site) == {"/tea": "bot-check"}
    assert "/tea" not in crawl.saved(site)
    assert len(site.hits_on("/tea")) == 1
    assert not crawl.command("report", "--json", "--quick").json()["broken"]


@pytest.mark.browser
@pytest.mark.parametrize("name", ["503", "200"])
def test_a_whole_site_behind_a_bot_check_fails_and_its_scripts_never_run(crawl, serve, name):
    need_chromium()
    site = serve({"*": CHECKS[name]})
    assert "bot check" in crawl(site, RENDER="always", status=1).log
    assert "/solved" not in site.asked()


@pytest.mark.parametrize("html", [
    "<title>Cloudflare</title><p>Its page sets <code>_cf_chl_opt</code>.<script src=a.js></script>",
    "<title>Security check</title><p>Bring your passport.<script src=a.js></script>",
    f"<title>Contact</title>{PROSE * 2}<form><label>Verify you are human</label></form>",
    "<title>Contact</title><form><textarea></textarea><label>Are you a robot?</label></form>",
    "<p>Hello<script src='/cdn-cgi/challenge-platform/scripts/jsd/main.js'></script>",
])  # fmt: skip
def test_a_page_that_speaks_of_bot_checks_is_none(html):
    assert bot_check_in(200, [], html.encode()) is None
