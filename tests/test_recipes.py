"""The commands of docs/recipes.md, as the page gives them."""

import os
import re
import sys
import zipfile

import openpyxl

from tests.support.crawler import ROOT, Process
from tests.support.server import image, page


def blocks(heading, language):
    section = (ROOT / "docs/recipes.md").read_text().partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(rf"```{language}\n(.*?)```", section, re.S)


def run(crawl, site, commands, status=0):
    script = re.sub(r"https://\w+\.example/", site.url(), commands).replace("/media/stick", "stick")
    environment = crawl.environment | {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    done = Process(["sh", "-ec", script], cwd=crawl.work, env=environment).finish(status)
    assert "WARNING" not in done.log
    return done


def test_a_shop_as_a_spreadsheet(crawl, serve):
    cards = (
        "<div class=card><h2>普洱</h2><a href=/p#1><img src=/a.png></a><i class=tag>old</i></div>"
        "<div class=card><h2>Cup</h2><a href=/p#2><img src=/b.png></a><p class=price>007</p></div>"
    )
    site = serve({"/": page("/list/1"), "/list/1": cards, "/p": "tea", "/a.png": image()})
    assert "普洱" in run(crawl, site, *blocks("A shop as a spreadsheet", "sh")).log
    assert list(openpyxl.load_workbook(crawl.work / "products.xlsx").active.values)[1:] == [
        (site.url("/list/1"), "普洱", "old", None, site.url("/p#1"), site.url("/a.png")),
        (site.url("/list/1"), "Cup", None, "007", site.url("/p#2"), site.url("/b.png")),
    ]


def test_a_nightly_crawl(crawl, serve):
    site = serve({"/": page("/a"), "/a": "<p>Boil the water."})
    first, nightly = blocks("A nightly crawl of your own manual", "sh")
    run(crawl, site, first)
    site.pages["/a"] = page("/typo", extra="<p>Warm the pot.")
    run(crawl, site, nightly, status=4)
    changes, sitemap, report = (
        (crawl.work / name).read_text() for name in ("changes.txt", "sitemap.xml", "report.html")
    )
    assert "Warm the pot" in changes and f"{site.url('/a')}</loc><lastmod>" in sitemap and "/typo" in report


def test_a_manual_on_a_stick(crawl, serve):
    site = serve({"/": page("/a.html"), "/a.html": "Boil the water."})
    run(crawl, site, "".join(blocks("A manual on a USB stick", "sh")))
    (copy,) = crawl.work.glob("stick/manual/*/a.html")
    with zipfile.ZipFile(crawl.work / "manual.zip") as zipped:
        assert zipped.read(f"{copy.parent.name}/a.html") == copy.read_bytes() and b"Boil" in copy.read_bytes()
