"""The chapters while their order is unknown. They wait in a temporary database, so that a book of any size fits."""

import json
import sqlite3
from functools import lru_cache
from typing import Any, NamedTuple

from lxml import etree

from crawler_project.export.book.chapter import body_of, mark_anchors, mark_sections, outline, words_in
from crawler_project.export.book.clues import Clues, clues_in
from crawler_project.export.book.embedded import Embedded
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.text.escaping import one_line
from crawler_project.text.model import MainText
from crawler_project.text.tree import HEADINGS
from crawler_project.web import markup, media, urls

_LOOK_UPS_KEPT = 50_000


class Page(NamedTuple):
    id: int
    url: str
    title: str
    heading: str  # its first
    date: str | None
    next: int | None


class Drafts:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._db = catalogue, sqlite3.connect("")
        self._db.execute("CREATE TABLE chapters (id INTEGER PRIMARY KEY, clues, outline, body)")
        self._db.execute("CREATE TABLE sections (page, fragment, id, PRIMARY KEY (page, fragment))")
        self._db.execute("CREATE TABLE embedded (url PRIMARY KEY, type, body)")
        self._page_at = lru_cache(_LOOK_UPS_KEPT)(self._look_up)
        self.pages: dict[int, Page] = {}

    def close(self) -> None:
        self._db.close()

    def page_at(self, url: str) -> int | None:
        """The id of the saved page that a link leads to."""
        return self._page_at(url.partition("#")[0] + urls.route_of(url)) if url.startswith(urls.WEB) else None

    def _look_up(self, url: str) -> int | None:
        record = self._catalogue.shown_for(url)
        return record.id if record and record.content_type in media.HTML else None

    def add(self, record: Record, page: str, text: MainText, embedded: list[Embedded]) -> None:
        title = one_line(record.title or "") or urls.readable(record.url)
        body, root = body_of(text, title), markup.parse(page, remove_comments=True, remove_pis=True).root
        self._db.executemany("INSERT OR IGNORE INTO embedded VALUES (?, ?, ?)", embedded)
        sections = [(record.id, *section) for section in (*mark_sections(body, text), *mark_anchors(body, root))]
        self._db.executemany("INSERT OR IGNORE INTO sections VALUES (?, ?, ?)", sections)
        clues = clues_in(root, record.url, body, self.page_at)
        row = record.id, json.dumps(clues), json.dumps(outline(body)), etree.tostring(body, encoding="utf-8")
        self._db.execute("INSERT INTO chapters VALUES (?, ?, ?, ?)", row)
        # A title also names the site. A first heading that is not part of it may be the site's name, or an excerpt's.
        heading = words_in(next(body.iter(*HEADINGS)))
        is_titled = heading and (title.startswith(heading) or (heading in title and not title.endswith(heading)))
        name = heading if is_titled or not record.title else title
        self.pages[record.id] = Page(record.id, record.url, name or title, heading, text.date, clues.next)

    def _column(self, name: str, page: int) -> Any:
        return self._db.execute(f"SELECT {name} FROM chapters WHERE id = ?", [page]).fetchone()[0]

    def clues(self, page: int) -> Clues:
        return Clues(*json.loads(self._column("clues", page)))

    def outline(self, page: int) -> list[tuple[str, str]]:
        return list(map(tuple, json.loads(self._column("outline", page))))

    def body(self, page: int) -> Any:
        return etree.fromstring(self._column("body", page), etree.XMLParser(huge_tree=True))

    def section(self, page: int, fragment: str) -> str | None:
        """The id in the book of what has this fragment on the site."""
        rows = self._db.execute("SELECT id FROM sections WHERE page = ? AND fragment = ?", [page, fragment])
        return next((own for (own,) in rows), None)

    def embedded(self, url: str) -> Embedded | None:
        return next(map(Embedded._make, self._db.execute("SELECT * FROM embedded WHERE url = ?", [url])), None)
