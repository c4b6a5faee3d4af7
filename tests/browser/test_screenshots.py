"""Pictures: what a page drew, in its copy; and SCREENSHOTS."""

import io
import re

import pytest
from PIL import Image

from tests.support.browser import chromium, need_chromium
from tests.support.crawler import wait_until
from tests.support.server import Reply, page
from tests.support.serving import Served

pytestmark = pytest.mark.browser

RED, GREEN, BLUE = (255, 0, 0), (0, 128, 0), (0, 0, 255)
DRAWN = """<!doctype html><title>Drawn</title>
<style>body { margin: 0 } #all > * { float: left; width: 50px; height: 50px }
</style><div id=all><canvas id=c width=9 height=9>■■■<br>■■■</canvas><img id=i><div id=b></div></div><script>
Object.assign(c.getContext("2d"), {fillStyle: "red"}).fillRect(0, 0, 9, 9);
fetch("/green").then(answer => answer.blob()).then(blob => {
    i.onload = () => URL.revokeObjectURL(i.src);
    i.src = URL.createObjectURL(blob);
});
const svg = '<svg xmlns="http://www.w3.org/2000/svg"><rect width="99" height="99" fill="blue"/></svg>';
b.style.backgroundImage = `url(${URL.createObjectURL(new Blob([svg], {type: "image/svg+xml"}))})`;
</script>"""


@pytest.fixture(autouse=True)
def browser_is_there():
    need_chromium()


def png(colour):
    Image.new("RGB", (8, 8), colour).save(file := io.BytesIO(), "PNG")
    return Reply(file.getvalue(), "image/png")


def colour_at(picture, x=25, y=25):
    return Image.open(io.BytesIO(picture)).convert("RGB").getpixel((x, y))


def coloured(name, *links):
    return page(*links, extra=f"<body bgcolor={name}>")


def kept(crawl, url):
    """The colour of each version's screenshot, the latest first."""
    with crawl.catalogue() as catalogue:
        record = catalogue.by_url(url)
        pictures = [catalogue.screenshots(record).get(version.replaced) for version in catalogue.versions(record)]
        return [picture and colour_at(catalogue.body(picture), 900, 900) for picture in pictures]


def test_canvases_and_blobs_show_in_the_mirror_and_in_serve(crawl, serve):
    site = serve({"/": DRAWN, "/green": png(GREEN)})
    crawl(site, RENDER="always")
    crawl.command("export", "mirror", "mirror")
    site.stop()
    with chromium() as browser:
        tab = browser.new_page()
        for copy in (next(crawl.work.glob("mirror/*/index.html")).as_uri(), f"{Served(crawl).url}/saved/1"):
            tab.goto(copy)
            picture = tab.screenshot()
            assert [colour_at(picture, x) for x in (25, 75, 125)] == [RED, GREEN, BLUE], copy
            assert {colour_at(picture, x, 10) for x in range(50)} == {RED}


def test_auto_keeps_a_dom_whose_only_gain_is_a_chart(crawl, serve):
    chart = "<canvas id=c></canvas><script>c.getContext('2d').fillRect(0, 0, 99, 99)</script>"
    crawl(serve({"/": page(extra="<p>Sales rose in every quarter of the year.</p>" * 40 + chart)}), RENDER="auto")
    assert b"url(data:image/png" in next(crawl.folder.glob("dom/*/*")).read_bytes()


def test_a_screenshot_has_the_whole_page_with_its_real_images(crawl, serve):
    tall = (
        '<body style="margin:0"><img src=/{} width=50 height=50 loading=lazy style="display:block;margin-bottom:{}px">'
    )
    site = serve(
        {"/": "<!doctype html>" + tall.format("r", 9000) + tall.format("g", 9000), "/r": png(RED), "/g": png(GREEN)}
    )
    crawl(site, SCREENSHOTS=True)
    (file,) = crawl.folder.glob("screenshots/*/*.png")
    assert [colour_at(file.read_bytes(), y=y) for y in (25, 9075)] == [RED, GREEN]
    assert len(site.hits_on("/r")) == len(site.hits_on("/g")) == 1


def test_each_version_keeps_its_screenshot_until_it_is_pruned(any_crawl, serve):
    crawl, site = any_crawl, serve({})
    for name in ("red", "green", "green"):
        site.pages["/"] = coloured(name)
        crawl(site, SCREENSHOTS=True)
    assert kept(crawl, site.url()) == [GREEN, RED]
    site.pages["/"] = coloured("blue")
    crawl(site, SCREENSHOTS=False)
    assert kept(crawl, site.url()) == [None, GREEN, RED]
    assert not list(crawl.folder.glob("screenshots/*/*"))
    with chromium() as browser:
        tab = browser.new_page()
        tab.goto(f"{Served(crawl).url}/history/1")
        shown = [colour_at(picture.screenshot(), 100, 100) for picture in tab.locator("td img").all()]
        assert shown == [GREEN, RED]
        tab.locator("td img").last.click()
        assert re.search(rf"{site.url()}, as it was saved on 20\d\d-", tab.inner_text("main"))
        assert colour_at(tab.locator("main img").screenshot(), 100, 100) == RED
        tab.get_by_role("link", name="The saved page").click()
        assert tab.locator("body").get_attribute("bgcolor") == "red"
        tab.goto(tab.url + "q=kiln")
        tab.get_by_role("link", name="Screenshot").click()
        assert tab.get_by_role("searchbox").input_value() == "kiln"
    crawl.command("prune", "--versions", "1")
    assert kept(crawl, site.url()) == [None, GREEN]
    assert sum(file.read_bytes().startswith(b"\x89PNG") for file in crawl.folder.glob("versions/*/*")) == 1


def test_a_kill_as_a_screenshot_is_replaced_loses_none(crawl, serve):
    site = serve({"/": coloured("red")})
    crawl(site, SCREENSHOTS=True)
    (file,) = crawl.folder.glob("screenshots/*/*.png")
    first = file.read_bytes()
    site.pages["/"] = coloured("green")
    process = crawl.start(site, SCREENSHOTS=True)
    wait_until(lambda: file.read_bytes() != first)
    process.kill()
    process.wait()
    assert kept(crawl, site.url())[-1] == RED
    site.pages["/"] = Reply(status=404)
    crawl.start(site, SCREENSHOTS=True).wait()
    colours = kept(crawl, site.url())
    assert colours[-1] == RED
    assert colours[0] == colour_at(file.read_bytes(), 900, 900)
