"""A site's mirror, open from file:// in a browser that could still reach the site."""

from contextlib import contextmanager

from tests.support.browser import chromium
from tests.support.server import text

PROSE = (
    "Celadon needs a slow fire, and a kiln that holds its heat through the night. Potters stack the jars by height, "
    "seal the door with clay, and watch the colour of the flame until morning comes."
)


def article(extra="", title="Glazes"):
    return f"<!doctype html><title>{title}</title><main id=root><h1>{title}</h1><p id=prose>{PROSE}</p></main>{extra}"


def script(source):
    return text(source, "text/javascript; charset=utf-8")


class Mirror:
    def __init__(self, crawl, site, **settings):
        crawl(site, **settings)
        crawl.command("export", "mirror", "my copy")
        self.root, self._rows = crawl.work / "my copy", crawl.rows(site)
        site.forget()

    def url(self, path="/"):
        return (self.root / self._rows[path].path.removeprefix("files/")).as_uri()


@contextmanager
def tab_at(url, *addresses):
    with chromium(*addresses) as browser:
        tab = browser.new_page()
        tab.goto(url)
        yield tab
