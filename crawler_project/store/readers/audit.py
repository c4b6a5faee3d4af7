"""Which rows an audit looks at, and the site's shape. `inbound` tells who links to them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crawler_project.policy.rules import HIDDEN_EMAIL
from crawler_project.store.backends.database import Database, Row
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.readers.inbound import links_stand
from crawler_project.store.readers.pages import IS_CURRENT, IS_CURRENT_PAGE, IS_PAGE, as_seen
from crawler_project.store.records import RENDERED, AbsentPage, State
from crawler_project.web import media
from crawler_project.web.reasons import OUTSIDE, UNFINISHED, Reason
from crawler_project.web.roles import ASSET, CHECK, REDIRECT, SEED, SITEMAP


def _reason_in(*reasons: Reason) -> str:
    return f"coalesce(reason, '') IN {tuple(reason.value for reason in reasons)}"


_NOT_TOLD = _reason_in(
    Reason.UNVERIFIED, Reason.ROBOTS, Reason.ROBOTS_DOWN, Reason.LONG_WAIT, Reason.HOST_DOWN, Reason.PRIVATE
)
# Conditions on `urls`.
IS_UNVERIFIED = (
    f"(roles & {CHECK} > 0 AND ({_NOT_TOLD} OR coalesce(status, 0) = 429)"
    f" OR {_reason_in(Reason.BOT_CHECK, Reason.HELD_BACK)})"
)
HAS_FAILED = f"state IN ('{State.BROKEN}', '{State.GONE}', '{State.FAILED}')"
IS_BROKEN = f"{HAS_FAILED} AND NOT {IS_UNVERIFIED} AND url NOT LIKE '%{HIDDEN_EMAIL}'"
# A loop of redirects is one fault, that of the URL by which it was entered.
IS_INSIDE_A_LOOP = (
    f"(coalesce(reason, '') = '{Reason.REDIRECT_LOOP}' AND EXISTS (SELECT 1 FROM urls AS earlier"
    f" WHERE earlier.id = urls.parent AND earlier.id < urls.id AND earlier.reason = '{Reason.REDIRECT_LOOP}'))"
)
_IS_READ_WHOLE = f"NOT {_reason_in(Reason.SHELL, Reason.PLAINLY, *UNFINISHED)}"


def note_broken(db: Database, run: int) -> None:
    """Keeps what the report of a finished `run` calls broken, so that the next can tell what was mended."""
    is_linked = (
        "EXISTS (SELECT 1 FROM links JOIN entries AS page ON page.id = source WHERE target = urls.id"
        f" AND {links_stand(db, 'page')} AND (kind & {REDIRECT} = 0 OR page.run = {run}))"
    )
    db.query(
        f"INSERT INTO were_broken SELECT id FROM urls WHERE {IS_BROKEN} AND NOT {IS_INSIDE_A_LOOP}"
        f" AND roles <> {SITEMAP} AND ({is_linked} OR (roles & {SEED} > 0 AND run = {run}))"
    )


class Titled(NamedTuple):
    id: int
    url: str
    host: str
    title: str | None
    size: int


class Audit:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._db = catalogue, catalogue.db

    def _ids(self, where: str) -> list[int]:
        return [row_id for (row_id,) in self._db.stream(f"SELECT id FROM urls WHERE {where} ORDER BY id")]

    def broken(self) -> list[int]:
        return self._ids(IS_BROKEN)

    def were_broken(self) -> list[int]:
        """The URLs that were broken when the latest run began."""
        return self._ids("id IN (SELECT entry FROM were_broken)")

    def unverified(self) -> list[int]:
        return self._ids(IS_UNVERIFIED)

    def not_on_the_web(self) -> Iterator[Row]:
        """(id, URL) of what is no URL, or has another scheme."""
        return self._db.stream("SELECT id, url FROM urls WHERE host = '' ORDER BY id")

    def unchecked(self) -> int:
        return self._catalogue.count(f"{_reason_in(*OUTSIDE)} AND run = ?", self._catalogue.run)

    def insecure_assets(self) -> list[int]:
        has_https = self._db.value("SELECT 1 FROM urls WHERE url LIKE 'https:%' AND path IS NOT NULL LIMIT 1")
        return self._ids(f"url LIKE 'http:%' AND roles & {ASSET} > 0") if has_https else []

    def unfit_as_canonical(self) -> list[int]:
        return self._ids(f"({IS_BROKEN}) OR state = '{State.REDIRECT}' OR noindex > 0")

    def inner_pages(self) -> list[int]:
        return self._ids(f"{IS_CURRENT_PAGE} AND roles & {SEED} = 0")

    def has_unread_pages(self) -> bool:
        """Whether a page in the scope, which may link to any other, was not read."""
        unread = f"due IS NOT NULL OR {_reason_in(Reason.DEPTH, Reason.SHELL)}"
        return bool(self._catalogue.count(f"({unread}) AND roles & {CHECK} = 0 AND run = ?", self._catalogue.run))

    def anchors(self, ids: Sequence[int]) -> dict[int, str]:
        """A line for each anchor, of the pages whose anchors are all known. A rendered page's are its DOM's."""
        sql = (
            f"SELECT kind, id, anchors FROM entries JOIN captures"
            f" ON entry = id AND replaced = 0 WHERE id IN (?) AND {IS_CURRENT} AND {_IS_READ_WHOLE}"
            f" AND captures.content_type IN {media.HTML} AND anchors IS NOT NULL"
        )
        rows = self._db.query_in(sql, ids)
        served = {page: lines for kind, page, lines in rows if kind != RENDERED}
        return served | {page: lines for kind, page, lines in rows if kind == RENDERED}

    def earlier_anchors(self) -> dict[int, str | None]:
        """As `anchors`, of the pages that the latest run changed, and as they were before it."""
        sql = f"SELECT entry, anchors FROM captures WHERE replaced = ? AND content_type IN {media.HTML}"
        sql += f" ORDER BY kind = '{RENDERED}'"
        return dict(self._db.query(sql, self._catalogue.run))

    def new_pages(self) -> set[int]:
        return set(self._ids(f"change = 'new' AND run = {self._catalogue.run:d}"))

    def absent_pages(self) -> dict[str, AbsentPage]:
        rows = self._db.query(f"SELECT {', '.join(AbsentPage._fields)} FROM absent_pages")
        return {row[0]: AbsentPage(*row) for row in rows}

    def pages(self) -> Iterator[Titled]:
        sql = f"SELECT {', '.join(Titled._fields)} FROM urls WHERE {IS_CURRENT_PAGE} AND {_IS_READ_WHOLE} ORDER BY id"
        return map(Titled._make, self._db.stream(sql))

    def _texts(self, name: str, where: str = "TRUE") -> str:
        """The `title` or `description` of each page that may be indexed. It is NULL where it was not recorded."""
        text = "coalesce(title, '')" if name == "title" else as_seen(name)
        return (
            f"(SELECT id, url, coalesce(dom_sha256, sha256) AS digest, {text} AS text FROM urls"
            f" WHERE {IS_CURRENT_PAGE} AND {_IS_READ_WHOLE} AND noindex = 0 AND {where}) AS pages"
        )

    def pages_without(self, name: str) -> Iterator[Row]:
        """(id, URL)"""
        return self._db.stream(f"SELECT id, url FROM {self._texts(name)} WHERE text = '' ORDER BY id")

    def pages_sharing(self, name: str) -> Iterator[Row]:
        """(text, id, URL, digest); those with one text follow one another."""
        # A page from format 1 has no description on record, nor the canonical that might excuse it.
        pages = self._texts(name, f"{as_seen('description')} IS NOT NULL")
        shared = f"SELECT {name} FROM captures WHERE replaced = 0 AND {name} <> '' GROUP BY 1 HAVING count(*) > 1"
        return self._db.stream(f"SELECT text, id, url, digest FROM {pages} WHERE text IN ({shared}) ORDER BY text, id")


class Structure:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._db = catalogue, catalogue.db

    def files(self) -> Iterator[Row]:
        """(URL, whether it is a page, size) of each saved file that the site still has."""
        return self._db.stream(f"SELECT url, {IS_PAGE}, size FROM urls WHERE path IS NOT NULL AND {IS_CURRENT}")

    def links(self) -> Iterator[Row]:
        """(source's URL, target's URL, kind, text, fragments, target's state and status) of every link."""
        return self._db.stream(
            "SELECT a.url, b.url, kind, text, fragments, b.state, b.status"
            " FROM links CROSS JOIN entries AS a CROSS JOIN entries AS b"
            " WHERE a.id = source AND b.id = target ORDER BY source, target"
        )

    def languages(self) -> Iterator[Row]:
        """(URL, language or None, size) of each page."""
        return self._db.stream(f"SELECT url, {as_seen('language')}, size FROM urls WHERE {IS_CURRENT_PAGE} ORDER BY id")

    def broken_since(self) -> dict[int, int]:
        """For the id of each URL that does not work, the run that first found it so, where that is known."""
        return dict(self._db.stream("SELECT id, broken_since FROM entries WHERE broken_since IS NOT NULL"))

    def run_starts(self) -> dict[int, float]:
        return dict(self._db.query("SELECT id, started_at FROM runs"))
