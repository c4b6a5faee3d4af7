"""`sitecrawl app`, as a person uses it in a browser."""

import base64
import csv
import json
import re
import shutil
import signal
import sqlite3
import threading
import zipfile
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from tests.support import documents
from tests.support.crawler import wait_until
from tests.support.server import Reply, page, redirect
from tests.support.serving import App
from tests.support.usability import CUT_OFF, missed_by_keyboard

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

PASSWORD = "open sesame 芝麻"
WHOLE = "the copy is whole"


def shop(price=5):
    cards = (
        f"<li class=card><h3><a href=/p/{n}>青瓷 jar {n}</a></h3><b class=price>£{price + n}</b>" for n in range(5)
    )
    jars = {
        f"/p/{n}": f"<title>Jar {n}</title><h1>青瓷 jar {n}</h1><table><tr><th>Code<td>K{n}</table>" for n in range(5)
    }
    return jars | {
        "/": f"<title>Jars</title><main><h1>Jars</h1><ul>{''.join(cards)}</ul></main><a href=/care.pdf>Care</a>",
        "/care.pdf": Reply(documents.pdf(documents.pdf_text("Wash celadon by hand.")), "application/pdf"),
    }


def for_members(pages):
    """Behind a form. A wrong password gets the form again."""
    form = (
        "<title>Sign in</title><form method=post><input name=u><input type=password name=p><button>Go</button></form>"
    )

    def answer(hit):
        if hit.path == "/login":
            is_right = dict(parse_qsl(hit.body.decode())) == {"u": "ann", "p": PASSWORD}
            return redirect("/", **{"Set-Cookie": "sid=1; Path=/"}) if is_right else form
        if "sid=1" not in hit.headers.get("Cookie", "") and hit.path != "/robots.txt":
            return redirect("/login")
        found = pages.get(hit.path, Reply(status=404))
        return found + "<nav><a href=/logout>Sign out</a></nav>" if isinstance(found, str) else found

    return {"*": answer}


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def follow(tab, name):
    tab.locator("main").get_by_role("link", name=name, exact=True).first.click()


def copy(tab, app, site, **choices):
    tab.goto(app.url)
    tab.locator("[name=address]").fill(site if isinstance(site, str) else site.url())
    tab.locator("summary").click()
    for name, value in choices.items():
        tab.check(f"[name=way][value={value}]") if name == "way" else tab.fill(f"[name={name}]", value)
    tab.locator("[name=address]").press("Enter")


def ends(tab, words=WHOLE, run=1):
    expect(tab.locator(".standing summary")).to_contain_text(f"run {run},")
    expect(tab.locator("#state")).to_contain_text(words)


def downloaded(tab, button):
    with tab.expect_download(timeout=60_000) as download:
        button.click()
    return download.value.path()


@pytest.mark.parametrize("is_member", [False, True])
def test_from_an_address_to_a_search_a_spreadsheet_and_a_change(crawl, serve, tab, is_member):
    pages, app = shop(), App(crawl)
    site = serve(for_members(pages) if is_member else pages)
    copy(tab, app, site, **{"way": "form", "user": "ann", "password": PASSWORD} if is_member else {})
    ends(tab)
    home, shown = tab.url, [tab.content()]
    expect(tab.locator(".figures dd").first).to_have_text("6")
    tab.get_by_role("searchbox").fill("celadon")
    press(tab, "Search")
    tab.locator(".hits h2 a").click()
    assert "Wash celadon by hand." in tab.inner_text("main")

    tab.goto(home)
    follow(tab, "Read")
    tab.get_by_role("link", name="青瓷 jar 3").click()
    assert tab.title() == "Jar 3"
    tab.goto(home)
    follow(tab, "Spreadsheet")
    follow(tab, "Jars")
    tab.get_by_label("Keep link").uncheck()
    tab.get_by_label("Name of title").fill("price")
    press(tab, "Download as CSV")
    expect(tab.get_by_label("Name of price")).to_have_accessible_description("Another column has this name.")
    tab.get_by_label("Name of title").fill("品名")
    sheet = downloaded(tab, tab.get_by_role("button", name="Download as CSV"))
    rows = list(csv.reader(sheet.read_text("utf-8-sig").splitlines()))
    assert (len(rows), rows[0], rows[5][1:]) == (6, ["url", "品名", "price", "code"], ["青瓷 jar 4", "£9", "K4"])

    pages.update(shop(price=7))
    tab.goto(home)
    press(tab, "Refresh")
    ends(tab, run=2)
    follow(tab, "See what changed")
    assert "£7" in tab.inner_text("ins")
    shown += [tab.goto(f"{home}{path}").text() for path in ("choices", "report", "watch")]
    app.process.send_signal(signal.SIGINT)
    stored = [path.read_bytes() for path in app.folder.rglob("*") if path.is_file()]
    assert "sesame" not in f"{shown} {stored} {app.process.finish()}"
    assert [path.name for path in crawl.work.iterdir()] == ["sites"]


def test_a_crawl_outlives_its_tab_stops_resumes_and_loses_nothing_to_a_kill(crawl, serve, tab):
    gates = {path: threading.Event() for path in ("/a", "/b")}
    site, app = serve({"/": page("/a", "/lost"), "/c": page()}), App(crawl)
    site.pages |= {
        path: lambda hit: gates[hit.path].wait(60) and page("/b" if hit.path == "/a" else "/c") for path in gates
    }
    copy(tab, app, site)
    expect(tab.locator("#failures")).to_contain_text("/lost")
    tab.goto("about:blank")
    tab.goto(app.url)
    expect(tab.locator("#rows")).to_contain_text("Crawling")
    tab.locator("#rows a").click()
    press(tab, "Stop")
    expect(tab.locator("#state")).to_have_text("Stopping")
    tab.wait_for_timeout(500)
    gates["/a"].set()
    ends(tab, "is stopped")
    press(tab, "Resume")
    wait_until(lambda: site.hits_on("/b"))
    app.process.kill()
    expect(tab.locator("#lost")).to_be_visible()
    gates["/b"].set()
    wait_until(lambda: list(app.folder.glob("*/crawl.ending")))
    tab.goto(App(crawl).url)
    tab.locator("#rows a").click()
    tab.locator("#go").click()
    expect(tab.locator("#state")).to_contain_text(WHOLE)
    expect(tab.locator(".figures dd").first).to_have_text("4")


def test_a_mistake_is_explained_beside_its_field_and_starts_nothing(crawl, serve, tab):
    site, app = serve({}), App(crawl)
    for address, choices, field, said in [
        ("not an address", {}, "address", "no web address"),
        (f"http://ann:sesame@127.0.0.1:{site.port}/", {}, "address", "out of the address"),
        (site, {"pages": "ten"}, "pages", "whole number"),
        (site, {"leave_out": "/tag/\nforum"}, "leave_out", "'forum': Give the start"),
        (site, {"leave_out": "/"}, "leave_out", "first page too"),
        (site, {"way": "form", "password": "sesame"}, "user", "Type the name"),
    ]:
        copy(tab, app, address, **choices)
        expect(tab.locator(f"[name={field}]")).to_have_accessible_description(re.compile(said))
        expect(tab.locator(f"[name={field}]")).to_be_focused()
        assert "sesame" not in tab.content()
    assert (site.hits, [path.name for path in app.folder.iterdir()]) == ([], [".sitecrawl-app"])


def test_limits_hold_and_can_be_lifted(crawl, serve, tab):
    site, app = serve(shop()), App(crawl)
    copy(tab, app, site, pages="２", leave_out="/p/4")
    ends(tab, "reached your limit")
    follow(tab, "Choices")
    tab.fill("[name=pages]", "")
    press(tab, "Run with these choices")
    expect(tab.locator("#state")).to_contain_text(WHOLE)
    assert (len(site.hits_on("/p/3")), site.hits_on("/p/4")) == (1, [])
    copy(tab, app, site)
    expect(tab.locator(".mistake")).to_contain_text("already")


def test_a_failure_says_what_happened_and_a_wrong_password_can_be_put_right(crawl, serve, tab):
    app = App(crawl)
    copy(tab, app, serve({}))
    ends(tab, "could not be fetched")
    expect(tab.locator(".cause")).to_contain_text("404")
    copy(tab, app, serve(for_members(shop())))
    ends(tab, "wants a sign-in")
    follow(tab, "Sign in")
    tab.check("[value=form]")
    tab.get_by_label("User name").fill("ann")
    tab.locator("#password").fill("wrong one")
    press(tab, "Run with these choices")
    expect(tab.locator(".standing pre")).to_contain_text("Could not sign in")
    tab.get_by_label("Password").fill(PASSWORD)
    press(tab, "Try again")
    expect(tab.locator("#state")).to_contain_text(WHOLE)


def test_the_browsers_own_box_asks_again_after_a_restart(crawl, serve, tab):
    wanted = f"Basic {base64.b64encode(b'ann:sesame').decode()}"
    site = serve({"/": lambda hit: "<p>In" if hit.headers["Authorization"] == wanted else Reply(status=401)})
    app = App(crawl)
    copy(tab, app, site, way="box", user="ann", password="wrong")
    ends(tab, "could not sign in")
    tab.get_by_label("User name").fill("ann")
    tab.get_by_label("Password").fill("sesame")
    press(tab, "Try again")
    ends(tab, run=2)
    app.process.kill()
    app.process.wait()
    tab.goto(App(crawl).url)
    tab.locator("#rows a").click()
    tab.get_by_label("User name").fill("ann")
    tab.get_by_label("Password").fill("sesame")
    press(tab, "Refresh")
    ends(tab, run=3)


def test_a_crawl_with_damaged_notes_tells_the_truth_and_can_be_run_again(crawl, serve, tab):
    site, folder = serve({"/": page("/a"), "/a": Reply(status=500)}), crawl.work / "sites/old"
    crawl(site, OUTPUT_DIR=folder, status=3, RETRY_TIMES=0, MAX_DEPTH=7)
    for name in ("crawl.settings", "crawl.ending"):
        (folder / name).write_text("{")
    site.pages["/a"] = page()
    tab.goto(App(crawl).url)
    tab.locator("#rows a").click()
    expect(tab.locator("#state")).to_contain_text("is not whole")
    follow(tab, "Choices")
    expect(tab.locator("#depth")).to_have_value("7")
    press(tab, "Run with these choices")
    ends(tab, run=2)


def test_a_crawl_whose_folder_is_removed_fails(crawl, serve):
    site = serve({"/": lambda hit: shutil.rmtree(crawl.folder) or page()})
    assert "was removed while" in crawl(site, status=1).log


def test_signing_in_by_hand(crawl, serve, tab, screen):
    pages = for_members(shop())
    enter = "<body style='height: 100vh' onclick=\"document.cookie = 'sid=1'; location = '/'\">"
    site = serve(pages | {"/login": enter})
    copy(tab, App(crawl, RENDER_BROWSER="./browser"), site, way="hand")
    expect(tab.locator("#state")).to_contain_text("Sign in in the window")

    def has_entered():
        screen("mousemove", "900", "600", "click", "1", "sleep", "0.3")
        return any(hit.status == 200 for hit in site.hits_on("/"))

    wait_until(has_entered)
    screen("sleep", "2", "key", "ctrl+w")
    ends(tab)
    expect(tab.locator(".figures dd").first).to_have_text("6")


def test_downloads_and_deletion(crawl, serve, tab):
    app = App(crawl)
    copy(tab, app, serve(shop()))
    ends(tab)
    follow(tab, "Download")
    for kind, member in {
        "mirror": "search.html",
        "epub": "mimetype",
        "wacz": "datapackage.json",
        "markdown": "index.md",
    }.items():
        with zipfile.ZipFile(downloaded(tab, tab.locator(f"#make-{kind}"))) as packed:
            assert any(name.endswith(member) for name in packed.namelist()), kind
    assert downloaded(tab, tab.locator("#make-zim")).read_bytes().startswith(b"ZIM")
    (folder,) = app.folder.glob("127*")
    mine = ["crawl.db.backup", "notes.txt", "search.dbf"]
    for name in mine:
        (folder / name).write_text("mine")
    tab.locator(".site").click()
    follow(tab, "Delete")
    assert (folder / "crawl.db").exists()
    press(tab, "Delete it")
    expect(tab.locator("h1")).to_have_text("Copy a site")
    assert (tab.locator("#rows").count(), sorted(path.name for path in folder.iterdir())) == (0, mine)


def test_a_missing_extra_gets_its_command(crawl, serve, tab):
    crawl(serve({"/": page()}), OUTPUT_DIR="sites/made in a terminal 茶")
    (crawl.work / "sitecustomize.py").write_text("import sys; sys.modules['libzim'] = None")
    crawl.environment = crawl.environment | {"PYTHONPATH": f"{crawl.environment['PYTHONPATH']}:{crawl.work}"}
    tab.goto(App(crawl).url)
    tab.locator("#rows a").click()
    follow(tab, "Download")
    expect(tab.locator("#zim")).to_contain_text(re.compile(r"pip.* install .*\[zim\]"))


def test_a_watched_crawl_is_refreshed_and_tells_of_a_change(crawl, serve, tab):
    site, hook, app = serve(shop()), serve({"*": "ok"}), App(crawl, waits={"WATCH": 0.2})
    copy(tab, app, site)
    ends(tab)
    follow(tab, "Watch")
    tab.get_by_label("Every hour").check()
    tab.get_by_label("Where to").fill(f"json://127.0.0.1:{hook.port}/sesame")
    press(tab, "Save, and send a test")
    expect(tab.get_by_role("status")).to_contain_text("was sent")
    assert "sesame" not in tab.content()
    app.process.kill()
    app.process.wait()
    site.pages |= shop(price=7)
    (folder,) = app.folder.glob("127*")
    with sqlite3.connect(folder / "crawl.db") as db:
        db.execute("UPDATE runs SET started_at = started_at - 3601")
    ending = json.loads((folder / "crawl.ending").read_text())
    (folder / "crawl.ending").write_text(json.dumps(ending | {"at": ending["at"] - 3601}))
    tab.goto(App(crawl, waits={"WATCH": 0.2}, NOTIFY=f"json://127.0.0.1:{hook.port}/").url)
    tab.locator("#rows a").click()
    ends(tab, run=2)
    expect(tab.locator("#uses")).to_contain_text("The next refresh is at")
    assert ["£7" in json.loads(hit.body)["message"] for hit in hook.hits] == [False, True]
    assert len(site.hits_on("/")) == 2


def test_only_its_owner_can_use_it(crawl, serve, tab, browser):
    site, app = serve(shop()), App(crawl)
    copy(tab, app, site)
    ends(tab)
    home, origin = tab.url, app.url.partition("/?")[0]
    with browser.new_context() as stranger:
        assert {stranger.request.get(url).status for url in (origin, f"{origin}/?token=x", home, f"{home}saved/1")} == {
            403
        }
        assert stranger.request.get(app.url, headers={"Host": "other.test"}).status == 400
    assert {tab.request.post(f"{home}{act}", form={"key": ""}).status for act in ("start", "stop", "delete")} == {403}
    assert {tab.request.get(f"{home}{act}").status for act in ("start", "stop")} == {405}
    for name in ("..", "%2E%2E", "..%2Fsites", ".sitecrawl-app"):
        assert tab.request.get(f"{home.partition('/c/')[0]}/c/{name}/report").status == 404

    # The page knows every address, which no real one would. It is tried on its own site, and then as a saved page.
    tries = f"""<title>Tries</title><iframe src="{home}delete"></iframe>
        <form method=post action="{home}delete"><button>Win</button></form>
        <script>fetch("{home}", {{credentials: "include"}}).then(r => document.title = r.status)</script>"""
    site.pages |= {"/": page("/tries"), "/tries": tries}
    press(tab, "Refresh")
    ends(tab, run=2)
    for address in (site.url("/tries"), f"{home}copy?url={site.url('/tries')}"):
        tab.goto(address)
        assert (tab.title(), tab.frames[1].get_by_text("Delete it").count()) == ("Tries", 0)
        tab.get_by_role("button", name="Win").click()
    tab.goto(home)
    ends(tab, run=2)
    assert [hit.path for hit in site.hits if hit.headers["Cookie"] or origin in hit.headers.get("Referer", "")] == []


def test_every_page_is_in_chinese_fits_a_phone_and_works_by_keyboard(crawl, serve, browser):
    site, app = serve(shop()), App(crawl)
    with browser.new_context(viewport={"width": 390, "height": 700}, locale="zh-TW") as context:
        tab = context.new_page()
        copy(tab, app, site)
        expect(tab.locator("#state")).to_have_text("抓取已完成，副本是完整的。")
        root = urlsplit(tab.url).path
        paths = (
            "",
            "downloads",
            "spreadsheet",
            "spreadsheet/1",
            "watch",
            "choices",
            "delete",
            "changes",
            "report",
            "why",
        )
        for address in (app.url, *(tab.url + path for path in (*paths, "?q=jar"))):
            tab.goto(address)
            assert tab.get_attribute("html", "lang") == "zh-CN"
            tab.evaluate("document.querySelectorAll('details').forEach(e => e.open = true)")
            assert (missed_by_keyboard(tab, "body"), tab.evaluate(CUT_OFF, "body")) == ([], []), address
            links = tab.evaluate("[...document.links].filter(a => a.host == location.host).map(a => a.pathname)")
            assert all(link.startswith(root.partition("/c/")[0]) for link in links), address
