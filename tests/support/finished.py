"""A crawl that the tests of one module share."""

from contextlib import closing, contextmanager

from tests.support.crawler import Crawler
from tests.support.server import Site

DATABASES = ["sqlite", "postgres"]


@contextmanager
def finished_crawl(request, pages, seed="/", **settings):
    """Gives the crawler and the site. The database is the fixture's parameter, or SQLite."""
    shared = getattr(request, "param", None) == "postgres"
    work = request.getfixturevalue("tmp_path_factory").mktemp("crawl")
    site = Site(pages)
    try:
        with closing(Crawler(work, request.getfixturevalue("postgres").url if shared else None)) as crawl:
            crawl(site.url(seed), **settings)
            yield crawl, site
    finally:
        site.stop()
