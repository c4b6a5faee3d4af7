"""What a run changed in the main text, page by page."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from crawler_project.errors import CrawlError
from crawler_project.history.context import contexts_of
from crawler_project.history.line_diff import ADDED, REMOVED, Difference, Hunk, Side
from crawler_project.history.noise import Ignored
from crawler_project.store.meter import Meter, no_progress
from crawler_project.store.readers import corpus, runs
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.texts.reader import Texts
from crawler_project.text.model import MainText
from crawler_project.web import urls
from crawler_project.web.text import printable

_PAGE = re.compile(r"page=(\d{1,9})")


@dataclass(frozen=True)
class Change:
    url: str
    change: str  # new, changed, gone or moved
    hunks: list[Hunk] = field(default_factory=list)
    location: str | None = None  # where it has moved to
    problem: str | None = None  # why its lines are not known
    title: str | None = None

    @property
    def added(self) -> list[str]:
        return self._lines(ADDED)

    @property
    def removed(self) -> list[str]:
        return self._lines(REMOVED)

    @property
    def pages(self) -> list[int]:
        """Of a PDF, those that hold the lines."""
        return sorted({hunk.page for hunk in self.hunks if hunk.page})

    def _lines(self, sign: str) -> list[str]:
        return [line.text for hunk in self.hunks for line in hunk if line.sign == sign]

    def to_dict(self) -> dict[str, Any]:
        names = ("url", "change", "added", "removed", "pages", "location", "problem")
        return {name: getattr(self, name) for name in names}


def record_at(catalogue: Catalogue, url: str) -> Record:
    """A path stands for that path on the first seed's host. Raises CrawlError if there is no such text."""
    resolved = urls.resolve(url, catalogue.plan["SEEDS"][0] if url.startswith("/") else None) or ""
    for record in (catalogue.by_url(resolved), catalogue.copy_of(resolved)):
        if record and corpus.has_text(record):
            return record
    raise CrawlError(f"The crawl has no page or document at {printable(url)}. `sitecrawl why` tells the reason.")


def changes(
    texts: Texts,
    only: Record | None = None,
    progress: Meter = no_progress,
    *,
    run: int | None = None,
    links: bool = False,
    ignore: Ignored | None = None,
) -> Iterator[Change]:
    """In the order in which the crawl met them. A page whose bytes changed, but not its text, is left out."""
    catalogue, comparer = texts.catalogue, Comparer(texts, links=links, ignore=ignore)
    run = run or catalogue.run
    count = runs.count(catalogue, run, only)
    with progress(count, "Comparing") as advance:
        for change in comparer.each(runs.records(catalogue, run, only), run, count):
            if change.hunks or change.problem or change.change != "changed":
                yield change
            advance()


class Comparer:
    """Compares versions of pages. `ignore` defaults to the crawl's own DIFF_IGNORE."""

    def __init__(self, texts: Texts, *, links: bool = False, ignore: Ignored | None = None) -> None:
        self._texts, self._catalogue, self._links = texts, texts.catalogue, links
        self._ignored = list(map(re.compile, self._catalogue.plan.get("DIFF_IGNORE", ()))) if ignore is None else ignore

    def each(self, records: Iterable[Record], run: int, count: int) -> Iterator[Change]:
        """One for each record, also if its text is the same."""
        copies = (copy for record in records for copy in runs.copies(self._catalogue, record, run))
        with closing(self._texts.read_all(copies, count)) as read:
            for _, group in groupby(read, lambda pair: pair[0].id):
                (record, text), *earlier = group
                yield self._change(record, text, [text for _, text in earlier])

    def compare(self, old: MainText | None, new: MainText | None) -> list[Hunk] | None:
        found = compare(old, new, self._ignored)
        return found + self._link_hunks(old, new) if found is not None and old and new and self._links else found

    def _link_hunks(self, old: MainText, new: MainText) -> list[Hunk]:
        from crawler_project.history.links import link_lines  # the parser is slow to load

        before, after = (Side(link_lines(text.markdown, self._catalogue.identity)) for text in (old, new))
        found = Difference(before, after, self._ignored).hunks(context=0)
        for hunk in found:
            hunk.part = "links"
        return found

    def _change(self, record: Record, text: MainText | None, earlier: list[MainText | None]) -> Change:
        title = corpus.title_of(record, text or MainText())
        if record.change == "moved":
            return Change(record.url, "moved", location=record.location, title=title)
        kind = record.change or "changed"
        replaced = earlier[0] if earlier else MainText(problem="no earlier version is kept; see KEEP_VERSIONS")
        old, new = {"new": (MainText(), text), "gone": (text, MainText()), "changed": (replaced, text)}[kind]
        problem = _problem(new) or _problem(old)
        return Change(record.url, kind, self.compare(old, new) or [], problem=problem, title=title)


def compare(old: MainText | None, new: MainText | None, ignore: Ignored = ()) -> list[Hunk] | None:
    """None if either cannot be read."""
    if not (old and new) or _problem(old) or _problem(new):
        return None
    found = Difference(_side(old), _side(new), ignore).hunks() if old.text != new.text else []
    return _of_the_title(old.title, new.title, found, ignore) + found


def _of_the_title(old: str | None, new: str | None, found: list[Hunk], ignore: Ignored) -> list[Hunk]:
    """Nothing if it only follows a change in the text, as it does a new headline."""
    lines = [line for hunk in found for line in hunk]
    is_told = all(
        any(sign == one and text in (title or "") for sign, text in lines)
        for one, title in ((REMOVED, old), (ADDED, new))
    )
    own = Difference(Side(old), Side(new), ignore).hunks() if old and new and not is_told else []
    for hunk in own:
        hunk.part = "title"
    return own


def hunks(old: str, new: str) -> list[Hunk]:
    """The passages that differ, each with the lines around it."""
    return Difference(Side(old), Side(new)).hunks()


def _side(text: MainText) -> Side:
    pages = [(line, int(match[1])) for line, fragment in text.sections if (match := _PAGE.fullmatch(fragment))]
    side = Side(text.text, pages, contexts_of(text))
    for number, line in text.uncounted:
        side.steady[number] = line
    return side


def _problem(text: MainText | None) -> str | None:
    if text is None:
        return "a file is missing or damaged"
    return None if text.text else text.problem
