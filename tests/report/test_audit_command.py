"""`audit`, on folders and on sites; the source lines and link texts that it gives."""

import json

import pytest

from crawler_project import audit, open_crawl
from crawler_project.errors import BadSetting
from crawler_project.extract.html_links import HtmlReader
from crawler_project.report import sarif
from crawler_project.report.faults import Fault
from crawler_project.web.links import Links
from crawler_project.web.urls import Identity
from tests.support.browser import chromium
from tests.support.server import Reply, Site, page, redirect

FILES = {
    "index.html": '<title>Home</title><link rel=stylesheet href=s.css>\r\n'
    '<a href="about">About</a> <a href=docs>Docs</a>\r\n'
    '<a href="/lost.html">Lost</a> <a href="lost.html#x"><div>Still</div><div>lost</div></a>\r\n'
    '<!-- <a href="/lost.html"> --><a href="about#us">Good</a> <a href="docs/index.html#us">Bad</a>\r\n'
    '<meta property="og:image" content="https://site.test/card.png"><a href="About.html" aria-label="Case"></a>\r\n'
    '<a href="新闻/绿茶">茶</a> <a href=a.pdf>PDF</a> <a href=b.pdf>PDF</a> <a href="logout.html">Log out</a>',
    "about.html": "<title>About</title><p id=us>Us",
    "docs/index.html": '<base href="/新闻/"><img alt="" srcset="../a.pdf 1x,\n two.png 2x">',
    "alone page.html": '<a href="about.html?print=1#them">Them</a>',
    "新闻/绿茶.html": '<meta charset=gbk>\n<p id=地><a href=#地>地</a>\n<a href="红茶.html">红茶</a>'.encode("gbk"),
    "s.css": "p { color: red }\nb { background: url('b.png') }",
    "a.pdf": "%PDF-1.4",
    "robots.txt": "User-agent: *\nDisallow: /",
}  # fmt: skip


def build(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def errors_in(path):
    [run] = json.loads(path.read_text("utf-8"))["runs"]
    places = ((result, result["locations"][0]["physicalLocation"]) for result in run["results"])
    return sorted(
        (place["artifactLocation"]["uri"], *place["region"].values(), result["message"]["text"].rpartition(": ")[0])
        for result, place in places
        if result["level"] == "error"
    )


def test_every_occurrence_in_a_folder_has_its_file_and_line(crawl):
    folder = build(crawl.work / "public", FILES)
    before = sorted(crawl.work.rglob("*"))
    crawl.environment["http_proxy"] = "http://127.0.0.1:9"
    options = ("--sarif", "a.sarif", "--html", "a.html", "--base-url", "https://site.test/")
    out = crawl.command("audit", "public", *options, status=4, OUTPUT_DIR=None).out
    assert errors_in(crawl.work / "a.sarif") == [
        ("public/%E6%96%B0%E9%97%BB/%E7%BB%BF%E8%8C%B6.html", 3, 10, "/新闻/红茶.html (“红茶”)"),
        ("public/alone%20page.html", 1, 10, "/about.html#them (“Them”)"),
        ("public/docs/index.html", 2, 2, "/新闻/two.png"),
        ("public/index.html", 3, 10, "/lost.html (“Lost”)"),
        ("public/index.html", 3, 40, "/lost.html (“Still lost”)"),
        ("public/index.html", 4, 68, "/docs/#us (“Bad”)"),
        ("public/index.html", 5, 36, "/card.png"),
        ("public/index.html", 5, 73, "/About.html (“Case”)"),
        ("public/index.html", 6, 53, "/b.pdf (“PDF”)"),
        ("public/index.html", 6, 76, "/logout.html (“Log out”)"),
        ("public/s.css", 2, 22, "/b.png"),
    ]
    assert "    public/index.html:3:40  “Still lost”" in out
    assert "Read 5 pages: 8 broken URLs and 2 missing" in out
    written = (crawl.work / "a.html").read_text("utf-8")
    assert "public/index.html, line 3" in written
    assert "127.0.0.1" not in written + out
    assert sorted(folder.rglob("*")) == [path for path in before if folder in path.parents]
    assert {path.name for path in crawl.work.iterdir()} == {"public", "a.sarif", "a.html"}


def test_only_real_links_are_occurrences_in_any_spelling(tmp_path):
    markup = """<script src=茶.png>"<a href='茶.png'>"</script>\n<style>\nb{background:url(茶.png)}</style>茶.png
    <textarea><a href=茶.png></textarea><!-- <a href=茶.png> --><a href=绿茶.png></a><img alt="" src=./%e8%8c%b6.png>
    <img alt="a < b" src="/%E8%8C%B6.png">"""
    found = audit(build(tmp_path, {"index.html": "<meta charset=utf-8>" + markup})).findings
    assert [fault.line for fault in found if fault.url == "/%E8%8C%B6.png"] == [1, 3, 4, 5]


def test_a_kept_audit_tells_what_was_mended(tmp_path):
    folder = build(tmp_path / "public", {"index.html": "<a href=/repo/a>A</a><a href=b>B</a><a href='http://a b/'>"})
    first = audit(folder, base_url="/repo/", output_dir=tmp_path / "kept")
    assert first.status == 4
    assert [f.url for f in first.findings if f.level == "error"] == ["/repo/a", "/repo/b", "http://a b/"]
    build(folder, {"index.html": "<a href=/repo/a>A</a>\n<a href='http://a b/'>", "a.html": "<p>A"})
    second = audit(folder, base_url="/repo/", output_dir=tmp_path / "kept")
    assert second.status == 4
    assert "Mended since the last run: 2 URLs" in second.summary
    assert [(f.kind, f.line) for f in second.findings if f.level != "note"] == [("malformed", 2)]


def test_a_dead_host_is_one_line_after_the_sites_own_faults(crawl, serve):
    dead = Site({}, "127.0.0.2")
    dead.stop()
    avatars = "".join(f'<img alt="" src="{dead.url(f"/avatar/{number}")}">' for number in range(12))
    site = serve({"/": page("/post", extra=avatars), "/post": "<p>\n<a href=/old>Old</a>", "/old": redirect("/lost")})
    lines = crawl.command("audit", site.url(), status=4, RETRY_TIMES=0, OUTAGE_WAIT=0, DOWNLOAD_DELAY=0).out.split("\n")
    assert lines[1].startswith(f"  {site.url('/lost')}  ")
    assert lines[2] == f"    {site.url('/post')}  line 2  “Old”"
    assert [line.endswith("12 URLs on 1 page") for line in lines if "127.0.0.2" in line] == [True]
    screen = crawl.command("report", "--quick").out
    assert screen.index("/lost") < screen.index(f"127.0.0.2:{dead.port}, 12 URLs")
    assert "avatar" not in screen
    crawl.command("report", "--quick", "--sarif", "a.sarif")
    assert (f"127.0.0.1%3A{site.port}/post", 2, 9, f"{site.url('/lost')} (“Old”)") in errors_in(crawl.work / "a.sarif")
    assert crawl.command("why", site.url("/lost"), "--json").json()["referrers"] == [site.url("/post")]


def test_anchors_are_mended_too_but_not_a_404_that_became_a_soft_one(tmp_path):
    links = "<a href=a.html#here>1</a><a href=a.html#typo>2</a><a href=a.html#never>3</a><a href=b.html>4</a>"
    folder = build(tmp_path / "public", {"index.html": links, "a.html": "<p id=ok>A", "c.html": "<a href=a.html#here>"})
    assert audit(folder, output_dir=tmp_path / "kept").status == 4
    build(folder, {"index.html": links.replace("typo", "ok"), "a.html": "<p id=ok><p id=here>A"})
    build(folder, {"b.html": "<title>Page not found</title>"})
    second = audit(folder, output_dir=tmp_path / "kept")
    assert [fault.kind for fault in second.findings if fault.level == "error"] == ["anchors", "soft_404"]
    with open_crawl(tmp_path / "kept") as kept:
        mended = [(found["url"].rpartition("/")[2], found["how"]) for found in kept.report(quick=True)["mended"]]
    assert mended == [("a.html#here", "it is there now"), ("a.html#typo", "no longer linked")]


def test_a_style_sheet_that_nothing_loads_now_is_not_blamed(any_crawl, serve):
    site = serve({
        "/": "<link rel=stylesheet href='s.css?v=1'>", "/s.css?v=1": Reply("@import 'b.css';", "text/css"),
        "/b.css": Reply("@import 's.css?v=1'; p{background:url(lost.png)}", "text/css"),
        "/s.css?v=2": Reply("", "text/css"),
    })  # fmt: skip
    seen = []
    for version in (1, 2, 2):
        site.pages["/"] = f"<link rel=stylesheet href='s.css?v={version}'>Hello"
        any_crawl(site)
        report = any_crawl.command("report", "--quick", "--json").json()
        seen.append((len(report["broken"]), len(report["mended"])))
    assert seen == [(1, 0), (0, 1), (0, 0)]


def test_sarif_keeps_to_what_github_takes(monkeypatch):
    monkeypatch.setattr(sarif, "_MOST_RESULTS", 3)
    faults = [Fault("broken", "error", "/a", "404", "https://a.test/p?q=1", line=line, column=1) for line in (1, 2, 3)]
    faults += [Fault("missing_titles", "note", "/c", "none", "/c"), Fault("anchors", "error", "/b#x", "no", "/b/")]
    (run,) = json.loads("".join(sarif.sarif_pieces(faults)))["runs"]
    places = [result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for result in run["results"]]
    assert places == ["a.test/p%3Fq=1", "a.test/p%3Fq=1", "b/index.html"]
    assert "in https://a.test/p?q=1" in run["results"][0]["message"]["text"]
    assert "2 more results" in str(run["invocations"])
    assert all(rule["fullDescription"]["text"] and rule["help"]["text"] for rule in run["tool"]["driver"]["rules"])
    prints = [result["partialFingerprints"] for result in run["results"]]
    (moved,) = json.loads("".join(sarif.sarif_pieces([faults[0]._replace(line=9)])))["runs"][0]["results"]
    assert (len(set(map(str, prints))), moved["partialFingerprints"]) == (3, prints[0])


@pytest.mark.parametrize(("path", "settings", "said"), [
    ("/absent", {}, "could not be read"), ("/", {"MAX_PAGES": 1}, "is incomplete"),
    ("/app", {"RENDER": "off"}, "nothing without scripts"),
])  # fmt: skip
def test_a_site_that_was_not_read_is_no_clean_audit(crawl, serve, path, settings, said):
    app = {"/app": "<div id=app></div><script src=a.js></script>", "/a.js": Reply("x()", "text/javascript")}
    site = serve({"/": page("/a"), "/a": page("/b"), "/b": page(), **app})
    assert (
        said in crawl.command("audit", site.url(path), "--sarif", "a.sarif", status=3, OUTPUT_DIR=None, **settings).out
    )
    assert not json.loads((crawl.work / "a.sarif").read_text())["runs"][0]["invocations"][0]["executionSuccessful"]


def test_bad_arguments_are_refused_before_the_crawl(tmp_path):
    folder = build(tmp_path / "public", {"index.html": "<p>", "empty/a.txt": "mine"})
    for target, options, words in [
        (tmp_path / "absent", {}, "neither a folder nor a URL"),
        (folder / "index.html", {}, "is a file"),
        (folder / "empty", {}, "holds no HTML page"),
        (folder, {"output_dir": folder / "crawl"}, "would lie inside"),
        (folder, {"sarif": folder / "empty/a.txt"}, "exists"),
    ]:
        with pytest.raises(BadSetting, match=words):
            audit(target, **options)


@pytest.mark.browser
def test_the_report_tells_what_was_mended_and_keeps_its_sort(any_crawl, serve):
    crawl, links = any_crawl, ["/late", "/moved", "/still", "/gone", "/loop"]
    site = serve({"/": page(*links, "/typo"), "/gone": page(), "/loop": redirect("/pool"), "/pool": redirect("/loop")})
    crawl(site)
    site.pages |= {"/": page(*links), "/late": page(), "/moved": redirect("/"), "/gone": Reply(status=404)}
    log = crawl(site).log
    report = crawl.command("report", "--quick", "--json", "--html", "r.html").json()
    assert {found["url"]: found["how"] for found in report["mended"]} == {
        site.url("/late"): "it works again", site.url("/moved"): "it now redirects",
        site.url("/typo"): "no longer linked",
    }  # fmt: skip
    assert (report["pages"], report["folders"][0]["pages"], report["kept"]) == (2, 2, 1)
    assert "Saved: 2 pages" in log
    with crawl.catalogue() as catalogue:
        assert catalogue.db.value("SELECT failed FROM runs WHERE id = 2") == len(report["broken"]) == 3
    crawl(site)
    assert crawl.command("report", "--quick", "--json").json()["mended"] == []
    if crawl.database_url:
        return
    with chromium() as browser:
        tab = browser.new_page()
        tab.goto((crawl.work / "r.html").as_uri() + "#tab=mended")
        for _ in range(2):
            tab.locator("th button").first.click()
        tab.reload()
        shown = tab.locator("#rows td:first-child").all_inner_texts()
        assert shown == [site.url(path) for path in ("/typo", "/moved", "/late")]
        assert tab.locator("th").first.get_attribute("aria-sort") == "descending"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('<a href=a><img src=t.png alt=""></a><h3><a href=a>Card title</a></h3>', "Card title"),
        ("<a href=a>\n <img src=t.png>\n</a><a href=b>B</a><a href=a>Card title</a>", "Card title"),
        ("<a href=a><div>Title</div><div>Subtitle</div></a>", "Title Subtitle"),
        ("<a href=a><b>One</b><br>Two</a>", "One Two"),
        ("<a href=a><img src=t.png alt=Logo>Home</a>", "Logo Home"),
        ("<a href=a><style>b{}</style>绿<b>茶</b></a>", "绿茶"),
        ("<a href=a><b>W</b>ord</a>", "Word"),
        ("<a href=a>a</a><a href=b>B</a>", "a"),
        ("<a href=b>a</a><a href=a>A</a>", "A"),
    ],
)
def test_a_links_text_is_what_a_reader_sees(markup, text):
    links = Links(Identity())
    HtmlReader().read(markup.encode(), "http://site.test/", "text/html; charset=utf-8", links)
    assert links.texts["http://site.test/a"] == text


def test_links_to_one_url_each_keep_their_own_words(crawl, serve):
    links = "<a href=/x>One</a>\n<a href=/x>Two</a>\n<a href=/x>One</a><a href=/y><svg aria-label=Cart></svg></a>"
    crawl(serve({"/": links}))
    broken = crawl.command("report", "--quick", "--json", "--html", "r.html").json()["broken"]
    assert [[link["text"] for link in found["links"]] for found in broken] == [["One", "Two"], ["Cart"]]
    assert '"One", "lines 1, 3 (2 times)", "Two", "line 2"' in (crawl.work / "r.html").read_text()


def test_why_takes_an_anchor_and_a_file_and_knows_robots_txt(any_crawl, serve):
    robots = Reply("User-agent: *\nDisallow: /p\nDisallow: /private/\nAllow: /private/open", "text/plain")
    site = serve({"/robots.txt": robots, "/": page("/about.html", "/a.zip"), "/about.html": "<p id=team>We"})
    site.pages["/a.zip"] = Reply(b"PK\3\4", "application/zip")
    any_crawl(site, ACCEPT_TYPE="default,documents")
    with open_crawl(any_crawl.folder, any_crawl.database_url) as opened:
        assert opened.why("about.html#team")["notes"] == ["The page has the anchor #team."]
        assert opened.why("/about.html#tema")["notes"] == ["The page has no anchor #tema."]
        assert opened.why("/private/a")["rule"] == "disallowed by robots.txt (Disallow: /private/)"
        assert opened.why("/private/open")["rule"] is None
        assert opened.why("other.test")["url"] == "https://other.test/"
        assert opened.why("a.zip")["remedy"] == "-s ACCEPT_TYPE=default,documents,application/zip"
