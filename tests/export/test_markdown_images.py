"""`export markdown --images`."""

import re
import zipfile
from urllib.parse import unquote

import pytest

from crawler_project import open_crawl
from crawler_project.errors import BadSetting
from tests.support.finished import finished_crawl
from tests.support.server import image, redirect

pytestmark = pytest.mark.command

TEXT = "<p>The kiln is fired slowly through the night and the day.</p>"
PAGES = {
    "/": f'{TEXT}<a href="/docs/a.html">a</a> <img src="/home.png">',
    "/docs/a.html": f'<nav><img src="/logo.png"></nav><main>{TEXT}<img src="/图 (1).png" alt="a [b]"> '
    '<img src="/moved"><a href="/large.png"><img src="/home.png"></a> <img src="/missing.png"></main>',
    "/moved": redirect("/i/end.png", 301),
    **{path: image(path) for path in ("/home.png", "/logo.png", "/图 (1).png", "/i/end.png", "/large.png")},
}


@pytest.fixture(scope="module")
def crawled(request):
    with finished_crawl(request, PAGES) as found:
        yield found


def test_the_images_lie_beside_the_text_until_they_are_not_asked_for(crawled):
    crawl, site = crawled
    crawl.command("export", "markdown", "md", "--images")
    (page,) = (crawl.work / "md").glob("*/docs/a.md")
    *saved, missing = re.findall(r"\]\((.*?)\)", page.read_text())
    shown = [PAGES[path].body for path in ("/图 (1).png", "/i/end.png", "/home.png", "/large.png")]
    assert [(page.parent / unquote(link)).read_bytes() for link in saved] == shown
    assert missing == site.url("/missing.png")
    assert len(list((crawl.work / "md").rglob("*.png"))) == 4
    crawl.command("export", "markdown", "md")
    assert site.url("/home.png") in page.read_text()
    assert not list((crawl.work / "md").rglob("*.png"))


def test_a_part_in_a_zip_has_only_its_own_images(crawled, tmp_path):
    with open_crawl(crawled[0].folder) as site:
        exported = site.export("markdown", tmp_path / "a.zip", images=True, exclude="docs")
        with pytest.raises(BadSetting, match="--images goes with markdown"):
            site.export("mirror", tmp_path / "b", images=True)
    names = zipfile.ZipFile(tmp_path / "a.zip").namelist()
    assert [name.rpartition("/")[2] for name in names[1:]] == ["index.md", "home.png"]
    assert (exported.number, exported.notes) == (1, ("With them: 1 image.",))
