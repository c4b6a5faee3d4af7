"""The commands of docs/recipes.md, as the page gives them."""

import zipfile

import openpyxl

from tests.support import manual
from tests.support.server import image, page


def blocks(heading):
    return manual.blocks(manual.section("docs/recipes.md", heading))


def run(crawl, site, commands, status=0):
    commands, environment = commands.replace("/media/stick", "stick"), crawl.environment
    log = "".join(done.log for done in manual.run(commands, cwd=crawl.work, env=environment, site=site, status=status))
    assert "WARNING" not in log
    return log


def test_a_shop_as_a_spreadsheet(crawl, serve):
    cards = (
        "<div class=card><h2>普洱</h2><a href=/p#1><img src=/a.png></a><i class=tag>old</i></div>"
        "<div class=card><h2>Cup</h2><a href=/p#2><img src=/b.png></a><p class=price>007</p></div>"
    )
    site = serve({"/": page("/list/1"), "/list/1": cards, "/p": "tea", "/a.png": image()})
    assert "普洱" in run(crawl, site, *blocks("A shop as a spreadsheet"))
    assert list(openpyxl.load_workbook(crawl.work / "products.xlsx").active.values)[1:] == [
        (site.url("/list/1"), "普洱", "old", None, site.url("/p#1"), site.url("/a.png")),
        (site.url("/list/1"), "Cup", None, "007", site.url("/p#2"), site.url("/b.png")),
    ]


def test_a_nightly_crawl(crawl, serve):
    site = serve({"/": page("/a"), "/a": "<p>Boil the water."})
    first, nightly = blocks("A nightly crawl of your own manual")
    run(crawl, site, first)
    site.pages["/a"] = page("/typo", extra="<p>Warm the pot.")
    run(crawl, site, nightly, status=4)
    changes, sitemap, report = (
        (crawl.work / name).read_text(encoding="utf-8") for name in ("changes.txt", "sitemap.xml", "report.html")
    )
    assert "Warm" in changes
    assert f"{site.url('/a')}</loc><lastmod>" in sitemap
    assert "/typo" in report


def test_a_manual_on_a_stick(crawl, serve):
    site = serve({"/": page("/a.html"), "/a.html": "Boil the water."})
    run(crawl, site, "".join(blocks("A manual on a USB stick")))
    (copy,) = crawl.work.glob("stick/manual/*/a.html")
    with zipfile.ZipFile(crawl.work / "manual.zip") as zipped:
        assert zipped.read(f"{copy.parent.name}/a.html") == copy.read_bytes()
        assert b"Boil" in copy.read_bytes()
