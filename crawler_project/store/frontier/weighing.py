"""Gives each fetched sample its score, by reading it and the saved pages that may have the same content."""

import re
import time
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from crawler_project.classify.noise import differ_in_numbers, without_noise
from crawler_project.classify.sample import Sample, as_a_copy, as_a_list
from crawler_project.extract.content import Content, content_of
from crawler_project.policy.sampling import Score, Taken
from crawler_project.policy.url_patterns import Variation, kind_of_page, may_be_view, parts_of, variation_of
from crawler_project.store.backends.database import Database
from crawler_project.store.bodies import Bodies
from crawler_project.store.frontier.ledger import Ledger
from crawler_project.store.frontier.rows import Entry
from crawler_project.store.names import DOM_TYPE
from crawler_project.store.readers.pages import IS_PAGE
from crawler_project.store.records import State, header
from crawler_project.web.encoding import decode_html
from crawler_project.web.media import HTML
from crawler_project.web.reasons import UNFOLLOWED_LINKS, Reason
from crawler_project.web.roles import CANONICAL, LOADED

IN_COMBINATION = " in combination"  # ends the `shape` of a combination, so that it has samples of its own
IS_VARIANT = f"(base IS NOT NULL AND coalesce(score, {Score.STUB:d}) <> {Score.OWN:d})"

_SECONDS = 0.2  # after which a step takes no further sample, since other workers wait for the crawl's lock
_LARGEST = 1_000_000  # bytes; a larger page counts as having content of its own
_MOST_READ, _MOST_BYTES_READ = 120, 8_000_000  # known pages that one sample is compared with
_PAGES_KEPT = 150
_CLOCKS_TICK = 1.1  # seconds between the two requests for a page, so that a clock on it has moved
_DATA_TYPE = re.compile(r"[/+](?:json|xml|csv|plain|markdown)$")
_FILE = "SELECT url, coalesce(dom_path, path), coalesce(dom_sha256, sha256), dom_path, headers, size FROM urls"


class _Link(NamedTuple):
    id: int
    kind: int
    label: str | None


def is_settled(ledger: Ledger) -> str:
    """A condition for the entries that stand for the site as it is now. Others still have an earlier run's links."""
    of_this_run = "TRUE" if ledger.plan.only_new else f"run = {ledger.run:d}"
    return f"due IS NULL AND {of_this_run} AND coalesce(reason, '') <> '{Reason.VIEW}'"


def samples_of(ledger: Ledger, shape: str) -> list[tuple[int, Taken]]:
    """Each with its entry's id."""
    sql = (
        "SELECT e.id, e.url, b.url, e.score FROM entries AS e JOIN entries AS b ON b.id = e.base"
        " WHERE e.shape = ? AND e.score IS NOT NULL AND e.run = ? ORDER BY e.url"
    )
    found = ((row, variation_of(url, base), score) for row, url, base, score in ledger.db.query(sql, shape, ledger.run))
    return [(row, Taken.of(variation, score)) for row, variation, score in found if variation]


def record_noise(db: Database, noise: list[tuple[str, str]]) -> None:
    db.run_many(
        "UPDATE noise SET lines = ? WHERE kind_of_page = ?", [(lines, kind_of_page(url)) for url, lines in noise]
    )


class Weighing:
    def __init__(self, db: Database, bodies: Bodies) -> None:
        self._db, self._bodies = db, bodies
        self._read = lru_cache(_PAGES_KEPT)(self._read_file)
        self._is_plain = "FALSE"  # a condition for the pages that the crawl has in any case

    def advance(self, ledger: Ledger, now: float) -> bool:
        """Weighs some samples, or queues one again. False if none is left."""
        sql = f"SELECT id FROM entries WHERE score < {Score.OWN:d} AND due IS NULL ORDER BY url"
        ids, deadline = [row_id for (row_id,) in self._db.query(sql)], time.monotonic() + _SECONDS
        self._is_plain = f"{is_settled(ledger)} AND NOT {IS_VARIANT}"
        for row_id in ids:
            ledger.rows.load_ids([row_id])
            entry = ledger.rows.by_id[row_id]
            self._score(ledger, entry, score := self._weigh(ledger, entry))
            if score == Score.ASKED_AGAIN:
                self._db.query("INSERT INTO noise VALUES (?, '')", kind_of_page(entry.url))
                ledger.ask_again(entry, min(entry.fetched_at or now, now) + _CLOCKS_TICK)
            if entry.due or time.monotonic() > deadline:
                break
        return bool(ids)

    def _score(self, ledger: Ledger, entry: Entry, score: Score) -> None:
        """Written at once, since the next sample is compared with those that have content."""
        entry.score = score.value
        self._db.query("UPDATE entries SET score = ? WHERE id = ?", entry.score, entry.id)
        base = _base_of(ledger, entry)
        if score == Score.OWN and base and base.score in (Score.STUB, Score.LIST) and _is_a_menu(base, entry):
            self._score(ledger, base, score)  # so its siblings, which may lead to as much, are fetched

    def _weigh(self, ledger: Ledger, entry: Entry) -> Score:
        base = _base_of(ledger, entry)
        if not (base and (variation := variation_of(entry.url, base.url))):
            return Score.STUB
        if entry.state != State.SAVED or entry.content_type not in HTML:
            return _weigh_answer(entry, variation)
        noted = self._db.value("SELECT lines FROM noise WHERE kind_of_page = ?", kind_of_page(entry.url))
        noise = set(noted.split("\n")) if noted else set()
        content, of_base = self._content(entry.id, noise), self._content(base.id, noise)
        if entry.reason not in (None, *UNFOLLOWED_LINKS) or not (content and of_base):  # one of them is not whole
            return Score.OWN
        links, base_links = self._links(entry.id), self._links(base.id)
        new = {url: link for url, link in links.items() if url not in base_links and not _is_echo(variation, url, link)}
        if self._leads_on(entry, new, {link.label for link in base_links.values()}):
            return Score.OWN
        if noted is None and differ_in_numbers(content, of_base):
            return Score.ASKED_AGAIN
        # A page that asks robots not to follow its links has no further parts that they need.
        page = parts_of(entry.url).page
        adds_links = any(
            not (content.is_disowned and link.label and parts_of(url).page == page) for url, link in new.items()
        )
        names_base = base.url in links and bool(links[base.url].kind & CANONICAL)
        is_lone_choice = (entry.shape or "").endswith(IN_COMBINATION) and (base.base is None or base.score == Score.OWN)
        sample = Sample(variation, content, of_base, adds_links, names_base, base.score, is_lone_choice)
        if (score := as_a_copy(sample, self._peers(ledger, entry, noise))) is not None:
            return score
        return as_a_list(sample, self._known(entry, base, links, noise), partial(self._plain_page, noise))

    def _links(self, entry: int) -> dict[str, _Link]:
        sql = "SELECT url, id, kind, text FROM links JOIN entries ON id = target WHERE source = ?"
        return {url: _Link(*link) for url, *link in self._db.query(sql, entry)}

    def _leads_on(self, entry: Entry, new: dict[str, _Link], base_labels: set[str | None]) -> bool:
        """Whether it links to something that only variants link to.

        Its own filters do not count, nor a tool such as "Export" whose address holds the selection.
        """
        page = parts_of(entry.url).page
        sql = f"SELECT 1 FROM links CROSS JOIN entries WHERE target = ? AND id = source AND {self._is_plain} LIMIT 1"
        for url, link in new.items():
            is_tool = may_be_view(url) and (parts_of(url).page == page or (link.label and link.label in base_labels))
            if not ((is_tool and not link.kind & LOADED) or self._db.value(sql, link.id)):
                return True
        return False

    def _peers(self, ledger: Ledger, entry: Entry, noise: set[str]) -> Iterator[tuple[str, Content]]:
        for row_id, sample in samples_of(ledger, entry.shape or ""):
            if row_id != entry.id and (content := self._content(row_id, noise)):
                yield sample.variation.url, content

    def _known(self, entry: Entry, base: Entry, links: dict[str, _Link], noise: set[str]) -> Iterator[Content]:
        """The other pages of its list: those on its path that link to its items, or that its pager leads to."""
        page = parts_of(entry.url).page
        sql = (
            f"SELECT id, size FROM links CROSS JOIN urls WHERE {{}} AND {IS_PAGE} AND {self._is_plain}"
            f" AND (url IN (?, ?) OR substr(url, 1, {len(page) + 1}) = ? OR substr(url, 1, {len(page) + 2}) = ?)"
            " ORDER BY url LIMIT {}"
        )
        on_its_path = page, f"{page}/", f"{page}?", f"{page}/?"
        found: dict[int, int] = {}
        for _, link in sorted(links.items())[: _MOST_READ * 2]:
            found.update(self._db.query(sql.format("target = ? AND id = source", 1), link.id, *on_its_path))
        reached = [base.id]
        for source in reached:  # it grows
            linked = self._db.query(sql.format("source = ? AND id = target", _MOST_READ), source, *on_its_path)
            reached += [row_id for row_id, _ in linked if row_id not in reached][: _MOST_READ - len(reached)]
            found.update(linked)
        room = _MOST_BYTES_READ
        for row_id, size in list(found.items())[:_MOST_READ]:
            if (room := room - size) > 0 and (content := self._content(row_id, noise)):
                yield content

    def _plain_page(self, noise: set[str], url: str) -> Content | None:
        entry = self._db.value(f"SELECT id FROM entries WHERE url = ? AND {self._is_plain}", url)
        return self._content(entry, noise) if entry else None

    def _content(self, entry: int, noise: set[str]) -> Content | None:
        rows = self._db.query(f"{_FILE} WHERE id = ? AND {IS_PAGE}", entry)
        content = self._read(*rows[0]) if rows else None
        return content and without_noise(content, noise)

    def _read_file(self, url: str, path: str, sha256: str, dom: str | None, headers: str, size: int) -> Content | None:
        body = self._bodies.read(path, sha256) if size <= _LARGEST else None
        if body is None or len(body) > _LARGEST:
            return None
        return content_of(decode_html(body, DOM_TYPE if dom else header(headers, "Content-Type"), url), url)


def _base_of(ledger: Ledger, entry: Entry) -> Entry | None:
    ledger.rows.load_ids([entry.base or 0])
    return ledger.rows.by_id.get(entry.base or 0)


def _is_echo(variation: Variation, url: str, link: _Link) -> bool:
    """A picture or a frame has no label. With the page's parameters, it is what the page has of its own."""
    return variation.is_held_by(url) or (bool(link.label) and not link.kind & LOADED and variation.is_kept_by(url))


def _is_a_menu(base: Entry, entry: Entry) -> bool:
    """Whether the base is a step on the way to the entry, as `?year=` is to `?year=&month=`."""
    return (variation := variation_of(entry.url, base.url)) is not None and not variation.has_own_path


def _weigh_answer(entry: Entry, variation: Variation) -> Score:
    """For a sample that gave no page."""
    if entry.state == State.SAVED:
        return Score.OWN
    if entry.state == State.REDIRECT:
        return Score.COPY if entry.location == variation.base else Score.STUB
    # `?format=json` gives data that is not kept. With `?file=7` the next one may be a picture.
    is_data = entry.reason == Reason.TYPE and _DATA_TYPE.search(entry.detail or "")
    return Score.COPY if is_data and variation.words.issuperset(variation.added) else Score.STUB
