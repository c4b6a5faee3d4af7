"""What counts as a page, and how much a crawl holds."""

from typing import NamedTuple

from crawler_project.store.backends.database import Database
from crawler_project.store.records import SERVED, State
from crawler_project.web import media, roles
from crawler_project.web.media import DOCUMENT_TYPES

# Conditions on `urls`.
IS_PAGE = f"path IS NOT NULL AND content_type IN {media.HTML}"
# What only a script fetched, such as the Markdown behind an app, is read in the page that it built.
_IS_DOCUMENT = f"content_type IN {DOCUMENT_TYPES} AND roles & {roles.DATA | roles.PAGE} <> {roles.DATA}"
HAS_TEXT = f"path IS NOT NULL AND (content_type IN {media.HTML} OR ({_IS_DOCUMENT}))"
# What has gone, or now redirects, keeps its last copy but is no longer part of the site.
IS_CURRENT = f"state NOT IN ('{State.GONE}', '{State.REDIRECT}')"
IS_CURRENT_PAGE = f"{IS_PAGE} AND {IS_CURRENT}"


def as_seen(column: str) -> str:
    """A column of `captures`, for a query of `urls`: the rendered capture's if there is one, whose kind sorts first."""
    return f"(SELECT {column} FROM captures WHERE entry = urls.id AND replaced = 0 ORDER BY kind LIMIT 1)"


class Holdings(NamedTuple):
    pages: int
    images: int
    others: int
    size: int


def count_kept(db: Database) -> int:
    """The copies of what has gone or moved."""
    return int(db.value(f"SELECT count(*) FROM urls WHERE NOT {IS_CURRENT} AND path IS NOT NULL"))


def holdings(db: Database) -> Holdings:
    """Counts the current site, without gone or moved URLs, as the search, the exports and the report do."""
    files, pages, images, size = db.query(
        f"SELECT count(*), count(*) FILTER (WHERE {IS_PAGE}), count(*) FILTER (WHERE content_type LIKE 'image/%'),"
        f" coalesce(sum(size), 0) FROM captures WHERE kind = '{SERVED}' AND replaced = 0"
        f" AND entry NOT IN (SELECT id FROM entries WHERE NOT {IS_CURRENT})"
    )[0]
    return Holdings(pages, images, files - pages - images, int(size))
