"""What the search reads of a catalogue: its pages, and the links between them."""

from collections.abc import Iterator

from crawler_project.store.catalogue import IS_PAGE, Catalogue, Record
from crawler_project.store.database import Row
from crawler_project.store.records import State
from crawler_project.web import media, roles

# A page that has gone, or that now redirects, keeps its last copy but is no longer part of the site.
_CURRENT = f"{IS_PAGE} AND state NOT IN ('{State.GONE}', '{State.REDIRECT}')"
_LINKING = f"({_CURRENT}) OR (state = '{State.READ}' AND content_type IN {media.HTML})"


def stamp(catalogue: Catalogue) -> str:
    """Differs whenever a crawl has settled a URL since it was last taken. Cheap enough for every query."""
    columns = "id, started_at, resumed_at, finished_at, queued, done, bytes"
    return repr(catalogue.db.query(f"SELECT {columns} FROM runs ORDER BY id DESC LIMIT 1"))


def current_pages(catalogue: Catalogue) -> Iterator[Record]:
    return catalogue.records(_CURRENT)


def page_count(catalogue: Catalogue) -> int:
    return catalogue.count(_CURRENT)


def last_id(catalogue: Catalogue) -> int:
    return int(catalogue.db.value("SELECT max(id) FROM urls") or 0)


def linking_pages(catalogue: Catalogue, last: int) -> Iterator[Row]:
    """The ids, up to `last`, of the pages whose links count, saved or not."""
    return catalogue.db.stream(f"SELECT id FROM urls WHERE id <= ? AND ({_LINKING})", last)


def seeds(catalogue: Catalogue, last: int) -> Iterator[Row]:
    return catalogue.db.stream(f"SELECT id FROM urls WHERE id <= ? AND roles & {roles.SEED} != 0", last)


def links(catalogue: Catalogue, last: int) -> Iterator[Row]:
    """Source, target and kind. `last` keeps out the rows that a running crawl adds meanwhile."""
    return catalogue.db.stream("SELECT source, target, kind FROM links WHERE source <= ? AND target <= ?", last, last)
