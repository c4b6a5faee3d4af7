"""A site as an EPUB, checked by epubcheck, and as a ZIM file."""

import subprocess
import zipfile
from base64 import b64encode
from io import BytesIO
from pathlib import Path

import pytest
from libzim.reader import Archive
from libzim.search import Query, Searcher
from lxml import etree
from PIL import Image

from tests.support.mirror import PROSE
from tests.support.needs import need
from tests.support.server import Reply, image, redirect, text

EPUBCHECK = Path("/usr/share/java/epubcheck.jar")


def chapter(title, body="", head=""):
    return (
        f"<!doctype html><title>{title} | Kilns</title>{head}<main><h1>{title}</h1><p>{title}. {PROSE}</p>{body}</main>"
    )


def listing(*paths):
    return "<ul>" + "".join(f"<li><a href={path}>{path}</a>" for path in paths) + "</ul>"


def webp():
    Image.new("RGB", (8, 8), "teal").save(packed := BytesIO(), "WEBP")
    return Reply(packed.getvalue(), "image/png")


def book_of(crawl, site, *arguments):
    crawl(site)
    log = crawl.command("export", "epub", "a.epub", *arguments).log
    with zipfile.ZipFile(crawl.work / "a.epub") as book:
        return {name.removeprefix("sitecrawl/"): book.read(name) for name in book.namelist()}, log


def contents(book):
    links = etree.fromstring(book["contents.xhtml"]).iter("{*}a")
    return [" " * (len(list(link.iterancestors("{*}ol"))) - 1) + link.text for link in links]


DRAWING = """<svg xmlns="http://www.w3.org/2000/svg" xmlns:i="urn:i" i:a="1" viewBox="0 0 9 9"><script>f()</script>
<style>rect { fill: red }</style><rect width="9" height="9"/><image href="https://far.test/i.png"/></svg>"""
AWKWARD = f"""<h2 id=窑>Heat &amp; &lt;b&gt;</h2><p>CO<sub>2</sub> <a href="https://far.test/a b|%?x=[1]#c#d">far</a>
<a href=/clay/#absent>clay</a> <a href=mailto:>nobody</a></p><pre>if a < b:\n    fire()</pre>
<table><tr><th>Cone<th>°C<tr><td>6<br>7<td>1222</table>
<p><img src=/jar.png alt=Jar><img src=/w.png><img src=/d.svg><img src=/absent.png alt="Lost pot"></p>
<p><a href=/jar.png><img src=/small.png></a><img src="data:image/png;base64,{b64encode(image("x" * 99).body).decode()}">
<object data=/o.svg></object><a href=#note>1</a> <a href=#nowhere>2</a> <a href="http://[::1]/x">here</a></p>
<figure><svg viewBox="0 0 9 9"><text>Cone&nbsp;6</text></svg></figure><ol><li id=note>A cone melts.</ol>
<a name=end></a><!-- the end -->"""


def test_a_manual_has_its_order_its_pictures_and_its_links(crawl, serve):
    site = serve({
        "/": chapter("Kilns", listing("/z", "/clay/", "/firing"), "<link rel=next href=/clay/>"),
        "/clay/": chapter("Clay", "<a href=/firing#窑>heat</a><nav><a href=/clay/b>下一页</a></nav>"),
        "/clay/b": chapter("Wedging", "<a href=/firing>next()</a><nav><a class=go-next href=/clay/a>On</a></nav>"),
        "/clay/a": chapter("Drying", "<nav><a href=/firing>Next »</a></nav>"), "/z": chapter("About"),
        "/firing": Reply(chapter("烧制", AWKWARD).encode("gbk"), "text/html; charset=gbk"),
        "/small.png": image("s"), "/o.svg": text(DRAWING, "image/svg+xml"),
        "/jar.png": image(), "/w.png": webp(), "/d.svg": text(DRAWING, "image/svg+xml"),
    })  # fmt: skip
    book, log = book_of(crawl, site)
    assert contents(book) == ["Kilns", "Clay", " Wedging", " Drying", "烧制", " Heat & <b>", "About"]
    assert "6 pictures" in log
    assert "1 picture that the crawl lacks" in log
    assert image().body in book.values()
    rows = crawl.rows(site)
    name, _, section = etree.fromstring(book[f"{rows['/clay/'].id}.xhtml"]).find(".//{*}a").get("href").partition("#")
    assert etree.fromstring(book[name]).find(f".//*[@id='{section}']").text == "Heat & <b>"
    links = {link.text: link.get("href") for link in etree.fromstring(book[name]).iter("{*}a")}
    assert etree.fromstring(book[name]).find(f".//*[@id='{links['1'].partition('#')[2]}']").text == "A cone melts."
    assert (links["2"], links["here"]) == (None, "http://[::1]/x")
    need(EPUBCHECK.exists(), "epubcheck")
    checked = subprocess.run(["java", "-jar", EPUBCHECK, crawl.work / "a.epub"], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr

    assert contents(book_of(crawl, site, "--only", "/clay/", "--exclude", "/a$")[0]) == ["Clay", "Wedging"]


def dated(title, day, body=""):
    return chapter(title, body, f'<meta property="article:published_time" content="2026-03-{day}T10:00:00Z">')


def archive(*names):
    excerpt = "<article><header><h2 class=entry-title><a href=/{0}>{0}</a></h2></header><p>{1} …</p></article>".format
    return f"<title>Blog</title><main><h1>Archive</h1>{''.join(excerpt(name, PROSE[:90]) for name in names)}</main>"


def test_a_blog_goes_by_date_without_its_archives(crawl, serve):
    site = serve({
        "/": archive(*"cab") + "<a href=/about>About</a><a href=/tag>Tag</a>", "/tag": archive("a"),
        "/a": dated("Second", 12), "/b": dated("First", 11), "/about": chapter("About", "<a href=/b>First</a>"),
        "/c": dated("Third", 13, "<h2><a href=/b>First</a>: what I think now</h2>"),
    })  # fmt: skip
    book, log = book_of(crawl, site)
    assert [line for line in contents(book) if line[0] != " "] == ["First", "Second", "Third", "About"]
    assert "2 pages listing" in log


@pytest.mark.parametrize("has_next", [False, True])
def test_neither_dates_nor_a_seed_in_the_middle_upset_a_manual(crawl, serve, has_next):
    days = dict(enumerate((14, 12, 15, 11, 13), 1))
    menu = f"<nav>{listing(*(f'/{n}' for n in days))}</nav>" if has_next else ""
    pages = {
        f"/{n}": dated(f"Part {n}", day, menu + f"<a rel=next href=/{n + 1}></a>" * (has_next and n < 5))
        for n, day in days.items()
    }
    home = redirect("/3") if has_next else chapter("Part 0", listing(*pages))
    assert contents(book_of(crawl, serve({"/": home, **pages}))[0])[-5:] == [f"Part {n}" for n in days]


def test_a_zim_file_has_the_mirror_and_finds_its_text(crawl, serve):
    site = serve({
        "/": chapter("Kilns", listing("/茶", "/secret") + "<img src=/big.png>", "<meta name=robots content=noindex>"),
        "/茶": Reply("<title>茶</title><p>龙井茶产于杭州。".encode("gbk"), "text/html; charset=gbk"),
        "/secret": chapter("Secret"), "/big.png": image("x" * 3_000_000),
    })  # fmt: skip
    crawl(site)
    for _ in range(2):  # the second replaces the first
        assert not crawl.command("export", "zim", "a.zim", "--exclude", "secret").out
    zim = Archive(crawl.work / "a.zim")
    assert zim.check()
    host = (home := zim.main_entry.get_item()).path.partition("/")[0]
    assert home.title == "Kilns | Kilns"
    assert zim.get_entry_by_path(f"{host}/big.png").get_item().size == len(site.pages["/big.png"].body)

    def found(words):
        return [zim.get_entry_by_path(path) for path in Searcher(zim).search(Query().set_query(words)).getResults(0, 9)]

    assert [entry.title for entry in found("potters")] == ["Kilns | Kilns"]
    assert "龙井茶" in bytes(found("杭州")[0].get_item().content).decode()
    assert sorted(path.name for path in crawl.work.iterdir()) == ["a.zim", "out"]


@pytest.mark.parametrize("form", ["epub", "zim"])
def test_neither_takes_the_place_of_another_file(crawl, serve, form):
    crawl(serve({"/": chapter("Kilns")}))
    (crawl.work / "mine").write_text("mine")
    for place in ("mine", "-"):
        crawl.command("export", form, place, status=2)
    assert (crawl.work / "mine").read_text() == "mine"
