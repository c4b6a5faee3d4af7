"""The pages that belong in a sitemap: those that may be indexed, each under its one canonical URL."""

import re
from collections.abc import Generator
from contextlib import closing

from crawler_project.export._canonicals import unrecorded_canonicals
from crawler_project.export.lastmod import Dates
from crawler_project.store._meter import Meter
from crawler_project.store.readers import indexable
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.inbound import Inbound
from crawler_project.web.roles import CANONICAL, REFRESH

_INDEX_FILE = re.compile(r"(?<=/)(?:index|default)\.\w+$", re.I)


def dated_pages(catalogue: Catalogue, progress: Meter) -> Generator[tuple[str, float | None], None, None]:
    """Each page's URL, and when it last changed if that is known."""
    elsewhere = Inbound(catalogue).leading_away(CANONICAL | REFRESH)
    with closing(Dates(catalogue)) as dates, progress(indexable.count(catalogue), "Listing") as advance:
        for page in indexable.pages(catalogue):
            past = indexable.past_of(catalogue, page)
            named = unrecorded_canonicals(catalogue, page, past)
            is_copy = page.id in elsewhere or any(_is_another(catalogue, url, page) for url in named)
            if not (is_copy or _repeats_its_folder(catalogue, page, elsewhere)):
                yield page.url, dates.of(page, past)
            advance()


def _is_another(catalogue: Catalogue, url: str, page: Record) -> bool:
    end = catalogue.destination(url)
    return end is None or end.id != page.id


def _repeats_its_folder(catalogue: Catalogue, page: Record, elsewhere: dict[int, int]) -> bool:
    """`/docs/index.html`, where `/docs/` is the same page."""
    folder = catalogue.by_url(_INDEX_FILE.sub("", page.url)) if _INDEX_FILE.search(page.url) else None
    return bool(folder and (folder.state, folder.sha256) == (page.state, page.sha256) and folder.id not in elsewhere)
