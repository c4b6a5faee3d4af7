"""A mirror that is carried about: unfinished, exported again, zipped, and with its icons."""

import zipfile

import pytest

from crawler_project import open_crawl
from crawler_project.errors import BadSetting
from tests.config.test_settings import read
from tests.support.browser import chromium
from tests.support.server import Reply, image, page, text

SPRITE = """<?xml version="1.0"?>
<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink">
<style>#pot .a { fill: url(#glaze) } .a { fill: red } h1 { display: none }</style>
<linearGradient id="glaze"><stop stop-color="rgb(0, 128, 0)"/></linearGradient>
<symbol id="pot"><rect class="a" width="20" height="20"/><script>document.title = 'ran'</script></symbol>
<symbol id="杯"><use xlink:href="other.svg#pot"/>
<image href="dot.png" width="1" height="1" onload="document.title = 'ran'"/>
</symbol></svg>"""
OTHER = '<svg xmlns="http://www.w3.org/2000/svg"><rect id="pot" width="7" height="7"/></svg>'


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}


def test_a_mirror_is_brought_up_to_date(crawl, serve):
    site = serve({"/": page("/a.html", "/新闻/"), "/a.html": "first", "/新闻/": "<img src=/i.png>", "/i.png": image()})
    copy = crawl.work / "copy"
    crawl(site, MAX_PAGES=1)
    assert "not finished" in crawl.command("export", "mirror", copy).log
    assert "incomplete" in (copy / "index.html").read_text()
    crawl(site)
    with open_crawl(crawl.folder) as opened:
        assert opened.export("mirror", copy).queued is None
        assert "incomplete" not in (copy / "index.html").read_text()

    site.pages["/a.html"] = "other"
    crawl(site)
    next(copy.glob("*/i.png")).write_bytes(b"x" * len(image().body))
    (draft := copy / ".sitecrawl-export.0a1b2c3d.part").write_text("left by a kill")
    before = {name: path.stat().st_ino for name, path in files_in(copy).items()}
    with open_crawl(crawl.folder) as opened:
        assert opened.export("mirror", copy).lines()[0].startswith("Wrote 2 of 4 files")
        written = {path.name for name, path in files_in(copy).items() if path.stat().st_ino != before[name]}
        assert written == {"a.html", "i.png", "directory.js", "pages-0.js", "terms-0.js"}  # and the search's index
        assert not draft.exists()

        for _ in range(2):
            opened.export("mirror", crawl.work / "copy.zip")
        with zipfile.ZipFile(crawl.work / "copy.zip") as zipped:
            members = {name: zipped.read(name) for name in zipped.namelist()}
        assert members == {name: path.read_bytes() for name, path in files_in(copy).items()}
        opened.export("markdown", crawl.work / "text.zip", only="a.html")
        assert zipfile.is_zipfile(crawl.work / "text.zip")
        with zipfile.ZipFile(crawl.work / "mine.zip", "w") as mine:
            mine.writestr("notes.txt", "mine")
        with pytest.raises(BadSetting):
            opened.export("mirror", crawl.work / "mine.zip")

        assert opened.export("mirror", copy, only="新闻").removed == 3  # and the index has no word left
        assert len([name for name in files_in(copy) if name.startswith("127")]) == 2
        for folder in (copy, copy / "new/crawl"):
            with pytest.raises(BadSetting, match="export"):
                read(OUTPUT_DIR=folder)
        read(OUTPUT_DIR=crawl.work / "beside")
        opened.export("mirror", crawl.work)
        read(OUTPUT_DIR=crawl.folder)  # it was there first


@pytest.mark.browser
def test_icons_from_a_sprite_show_without_a_server(crawl, serve):
    uses = ["href=/img/set.svg#pot", "xlink:href='/img/set.svg?v=1#杯'", "href=/img/set.svg#absent", "href=/bad.svg#a"]
    html = "<title>茶</title><h1 id=pot>Tea</h1>" + "".join(f"<svg><use {use} /></svg>" for use in uses)
    site = serve({
        "/docs/": Reply(html.encode("gbk"), "text/html; charset=gbk"), "/img/dot.png": image(),
        "/img/other.svg": text(OTHER, "image/svg+xml"), "/bad.svg": text("<svg", "image/svg+xml"),
        "/img/set.svg": text(SPRITE, "image/svg+xml"), "/img/set.svg?v=1": text(SPRITE, "image/svg+xml"),
    })  # fmt: skip
    crawl(site.url("/docs/"))
    site.stop()
    with open_crawl(crawl.folder) as opened:
        opened.export("mirror", crawl.work / "copy")
    with chromium() as browser:
        tab, loaded = browser.new_page(), []
        tab.on("requestfinished", lambda request: loaded.append(request.url))
        tab.goto(next(crawl.work.glob("copy/*/docs/index.html")).as_uri(), wait_until="networkidle")
        widths = tab.eval_on_selector_all("body > svg > use", "uses => uses.map(use => use.getBBox().width)")
        assert widths == [20, 7, 0, 0]
        fill = tab.eval_on_selector(".a", "rect => getComputedStyle(rect).fill")
        assert tab.locator(f"linearGradient{fill[5:-2]} stop").get_attribute("stop-color") == "rgb(0, 128, 0)"
        assert tab.title() == "茶"
        assert tab.is_visible("h1")
        assert any(url.endswith("/img/dot.png") for url in loaded)
