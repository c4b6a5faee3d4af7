"""What the latest run changed in the main text."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from crawler_project.content.text.model import MainText
from crawler_project.errors import CrawlError
from crawler_project.history.lines import ADDED, REMOVED, Hunk, hunks
from crawler_project.store._meter import Meter, no_progress
from crawler_project.store._texts.reader import Texts
from crawler_project.store.readers import changed, corpus
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.web import urls
from crawler_project.web.text import printable


@dataclass(frozen=True)
class Change:
    url: str
    change: str  # new, changed, gone or moved
    hunks: list[Hunk] = field(default_factory=list)
    location: str | None = None  # where it has moved to
    problem: str | None = None  # why its lines are not known

    @property
    def added(self) -> list[str]:
        return self._lines(ADDED)

    @property
    def removed(self) -> list[str]:
        return self._lines(REMOVED)

    def _lines(self, sign: str) -> list[str]:
        return [line.text for hunk in self.hunks for line in hunk if line.sign == sign]

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("url", "change", "added", "removed", "location", "problem")}


def record_at(catalogue: Catalogue, url: str) -> Record:
    """A path stands for that path on the first seed's host. Raises CrawlError if there is no such text."""
    resolved = urls.resolve(url, catalogue.plan["SEEDS"][0] if url.startswith("/") else None) or ""
    for record in (catalogue.by_url(resolved), catalogue.copy_of(resolved)):
        if record and corpus.has_text(record):
            return record
    raise CrawlError(f"The crawl has no page or document at {printable(url)}. `scrapy why` tells the reason.")


def changes(texts: Texts, only: Record | None = None, progress: Meter = no_progress) -> Iterator[Change]:
    """In the order in which the crawl met them. A page whose bytes changed, but not its text, is left out."""
    catalogue = texts.catalogue
    count, copies = changed.count(catalogue, only), _copies(catalogue, changed.records(catalogue, only))
    with progress(count, "Comparing") as advance, closing(texts.read_all(copies, count)) as read:
        for _, group in groupby(read, lambda pair: pair[0].id):
            (record, text), *earlier = group
            change = _change(record, text, [text for _, text in earlier])
            if change.hunks or change.problem or change.change != "changed":
                yield change
            advance()


def compare(old: MainText | None, new: MainText | None) -> list[Hunk] | None:
    """None if either cannot be read."""
    return hunks(old.text, new.text) if old and new and not (_problem(old) or _problem(new)) else None


def _copies(catalogue: Catalogue, records: Iterable[Record]) -> Iterator[Record]:
    """Each record, followed by the copy that it replaced."""
    for record in records:
        yield record
        if record.change == "changed" and (earlier := changed.earlier(catalogue, record)):
            yield earlier


def _change(record: Record, text: MainText | None, earlier: list[MainText | None]) -> Change:
    if record.change == "moved":
        return Change(record.url, "moved", location=record.location)
    kind = record.change or "changed"
    replaced = earlier[0] if earlier else MainText(problem="no earlier version is kept; see KEEP_VERSIONS")
    old, new = {"new": (MainText(), text), "gone": (text, MainText()), "changed": (replaced, text)}[kind]
    return Change(record.url, kind, compare(old, new) or [], problem=_problem(new) or _problem(old))


def _problem(text: MainText | None) -> str | None:
    if text is None:
        return "a file is missing or damaged"
    return None if text.text else text.problem
