"""What the readers of text ask of a catalogue: its pages and documents, and the links between them."""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from zlib import crc32

from crawler_project.store.backends.database import Database, Row
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.pages import HAS_TEXT, IS_CURRENT, IS_CURRENT_PAGE
from crawler_project.store.records import State
from crawler_project.text.model import MainText
from crawler_project.web import media, roles
from crawler_project.web.media import DOCUMENT_TYPES

_LINKING = f"({IS_CURRENT_PAGE}) OR (state = '{State.READ}' AND content_type IN {media.HTML})"


def open_catalogue(folder: Path, database_url: str | None, content_selector: str | None) -> Catalogue:
    """A reader's own selector takes the place of the one that the crawl recorded."""
    catalogue = Catalogue(folder, database_url)
    if content_selector:
        catalogue.plan["CONTENT_SELECTOR"] = content_selector
    return catalogue


def stamp(catalogue: Catalogue) -> str:
    """Differs whenever a crawl has settled a URL since it was last taken. Cheap enough for every query."""
    columns = "id, started_at, resumed_at, finished_at, queued, done, bytes"
    return repr(catalogue.db.query(f"SELECT {columns} FROM runs ORDER BY id DESC LIMIT 1"))


def current_pages(catalogue: Catalogue) -> Iterator[Record]:
    return catalogue.records(IS_CURRENT_PAGE)


def saved_texts(catalogue: Catalogue) -> Iterator[Record]:
    """Every page and document that has a copy."""
    return catalogue.records(HAS_TEXT)


def current_texts(catalogue: Catalogue) -> Iterator[Record]:
    """The pages and documents that are still on the site."""
    return catalogue.records(f"{HAS_TEXT} AND {IS_CURRENT}")


def has_text(record: Record) -> bool:
    """The SQL condition HAS_TEXT, for a record in memory."""
    is_document = record.content_type in DOCUMENT_TYPES and record.roles & (roles.DATA | roles.PAGE) != roles.DATA
    return bool(record.path) and (is_document or record.content_type in media.HTML)


def title_of(record: Record, text: MainText) -> str | None:
    """The crawl reads a page's title. A document's is known only with its text."""
    return record.title or (None if record.content_type in media.HTML else text.title)


def samples(catalogue: Catalogue, size: int) -> dict[str, list[int]]:
    """The ids of some pages of each host. They are drawn by URL, so that a site that grows keeps most of them."""
    drawn: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for row_id, host, url in catalogue.db.stream(f"SELECT id, host, url FROM urls WHERE {IS_CURRENT_PAGE}"):
        insort(drawn[host], (crc32(url.partition(host)[2].encode()), row_id))
        del drawn[host][size:]
    return {host: [row_id for _, row_id in pages] for host, pages in drawn.items()}


def digests(catalogue: Catalogue) -> Iterator[str]:
    """The digest of every stored body, earlier versions included."""
    return (digest for (digest,) in catalogue.db.stream("SELECT sha256 FROM captures"))


def page_count(catalogue: Catalogue) -> int:
    return catalogue.count(IS_CURRENT_PAGE)


def last_id(catalogue: Catalogue) -> int:
    return int(catalogue.db.value("SELECT max(id) FROM entries") or 0)


def linking_pages(catalogue: Catalogue, last: int) -> Iterator[Row]:
    """The ids, up to `last`, of the pages whose links count, saved or not."""
    return catalogue.db.stream(f"SELECT id FROM urls WHERE id <= ? AND ({_LINKING})", last)


def seeds(catalogue: Catalogue, last: int) -> Iterator[Row]:
    return catalogue.db.stream(f"SELECT id FROM urls WHERE id <= ? AND roles & {roles.SEED} != 0", last)


def links(catalogue: Catalogue, last: int, sources: range | None = None) -> Iterator[Row]:
    """Source, target and kind. `last` keeps out the rows that a running crawl adds meanwhile."""
    sources = sources or range(last + 1)
    return catalogue.db.stream(
        "SELECT source, target, kind FROM links WHERE source >= ? AND source < ? AND target <= ?",
        sources.start, sources.stop, last,
    )  # fmt: skip


def edition(catalogue: Catalogue) -> str:
    """Differs whenever a crawl or a prune has changed the catalogue."""
    return f"{stamp(catalogue)} {prunes(catalogue.db)}"


def prunes(db: Database) -> int:
    return int(db.value("SELECT value FROM meta WHERE name = 'prunes'") or 0)
