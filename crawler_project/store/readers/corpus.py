"""What the search reads of a catalogue: its pages, and the links between them."""

from collections.abc import Iterator

from crawler_project.store.backends.database import Row
from crawler_project.store.backends.upgrade import table
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.pages import IS_CURRENT_PAGE
from crawler_project.store.records import State
from crawler_project.web import media, roles

_LINKING = f"({IS_CURRENT_PAGE}) OR (state = '{State.READ}' AND content_type IN {media.HTML})"


def stamp(catalogue: Catalogue) -> str:
    """Differs whenever a crawl has settled a URL since it was last taken. Cheap enough for every query."""
    columns = "id, started_at, resumed_at, finished_at, queued, done, bytes"
    return repr(catalogue.db.query(f"SELECT {columns} FROM runs ORDER BY id DESC LIMIT 1"))


def current_pages(catalogue: Catalogue) -> Iterator[Record]:
    return catalogue.records(IS_CURRENT_PAGE)


def page_count(catalogue: Catalogue) -> int:
    return catalogue.count(IS_CURRENT_PAGE)


def last_id(catalogue: Catalogue) -> int:
    return int(catalogue.db.value(f"SELECT max(id) FROM {table(catalogue.db, 'entries')}") or 0)


def linking_pages(catalogue: Catalogue, last: int) -> Iterator[Row]:
    """The ids, up to `last`, of the pages whose links count, saved or not."""
    return catalogue.db.stream(f"SELECT id FROM urls WHERE id <= ? AND ({_LINKING})", last)


def seeds(catalogue: Catalogue, last: int) -> Iterator[Row]:
    return catalogue.db.stream(f"SELECT id FROM urls WHERE id <= ? AND roles & {roles.SEED} != 0", last)


def links(catalogue: Catalogue, last: int) -> Iterator[Row]:
    """Source, target and kind. `last` keeps out the rows that a running crawl adds meanwhile."""
    return catalogue.db.stream("SELECT source, target, kind FROM links WHERE source <= ? AND target <= ?", last, last)
