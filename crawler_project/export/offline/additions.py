"""What a mirror has beside the site's files: its start page, its search, and the guard."""

import heapq
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path

from crawler_project.export.offline.runtime import OWN_FOLDER, guard_files
from crawler_project.export.offline.search_index import Findable, index_files
from crawler_project.export.offline.site import OfflineSite
from crawler_project.export.outcome import still_queued
from crawler_project.export.templates import read_static, template
from crawler_project.store.meter import Meter
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Record
from crawler_project.store.readers.copies import Copies
from crawler_project.store.readers.pages import HAS_TEXT
from crawler_project.store.texts.reader import Texts
from crawler_project.system.files import temporary_folder
from crawler_project.web import media, urls
from crawler_project.web.text import iso_time

START_PAGE, SEARCH_PAGE = "index.html", "search.html"
_PAGES_LISTED = 2000


@contextmanager
def additions(site: OfflineSite, progress: Meter) -> Iterator[dict[str, Path]]:
    """By name in the mirror. They wait on disk, since an export checks all of its names before it writes any file."""
    with temporary_folder() as folder, closing(_findable(site, progress)) as pages:
        files: dict[str, Path] = {}
        for name, content in chain(_own_pages(site), guard_files(site.addresses()), index_files(pages)):
            files[name] = folder / str(len(files))
            files[name].write_bytes(content)
        yield files


def homes_of(site: OfflineSite) -> list[Record]:
    """The seeds' pages. If there is none, as after `--only` or from a sitemap, the page that is nearest the top."""
    copies = (site.copy_of(seed) for seed in site.catalogue.plan["SEEDS"])
    seeds = {copy.id: copy for copy in copies if copy and corpus.has_text(copy)}
    return list(seeds.values()) or heapq.nsmallest(1, _pages(site), key=lambda page: (page.depth, len(page.url)))


def _pages(site: OfflineSite) -> Iterator[Record]:
    return (page for page in Copies(site.catalogue, pages_only=True) if page.path in site.names)


def _own_pages(site: OfflineSite) -> Iterator[tuple[str, bytes]]:
    homes = homes_of(site)
    first = {home.id for home in homes}
    others = (page for page in _pages(site) if page.id not in first)
    listed = heapq.nsmallest(_PAGES_LISTED, others, key=lambda page: (page.depth, page.id))
    last_fetched = max((page.fetched_at or 0 for page in [*homes, *listed]), default=None)
    start = template(__package__, "start.html").render(
        homes=homes, pages=listed, total=len(Copies(site.catalogue, pages_only=True)), href=site.href,
        queued=still_queued(site.catalogue), cut_short=len(listed) == _PAGES_LISTED,
        date=(iso_time(last_fetched) or "")[:10],
    )  # fmt: skip
    yield START_PAGE, start.encode()
    yield SEARCH_PAGE, template(__package__, "search.html").render(homes=homes, href=site.href).encode()
    yield f"{OWN_FOLDER}/search.js", f"\ufeff{read_static(__package__, 'search.js')}".encode()


def _findable(site: OfflineSite, progress: Meter) -> Generator[Findable, None, None]:
    count = site.catalogue.count(HAS_TEXT)
    records = (record for record in corpus.saved_texts(site.catalogue) if record.path in site.names)
    with (
        progress(count, "Indexing") as advance,
        Texts(site.catalogue) as texts,
        closing(texts.read_all(records, count)) as read,
    ):
        for record, text in read:
            if text and (text.text or record.content_type in media.HTML):
                title = corpus.title_of(record, text) or ""
                href, url = site.href(record), urls.readable(record.url)
                yield Findable(href, url, title, text.headings, text.text, text.asides)
            advance()
