"""What the latest run changed in the main text, line by line."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from crawler_project.content.text.model import MainText
from crawler_project.content.text.template import without_stamps
from crawler_project.errors import CrawlError
from crawler_project.store._meter import Meter, no_progress
from crawler_project.store._texts.reader import Texts
from crawler_project.store.readers import changed, corpus
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.web import urls
from crawler_project.web.text import printable

ADDED, REMOVED, KEPT = "+", "-", " "
_CONTEXT = 1  # unchanged lines on each side of a change
_MOST_PAIRS = 400_000_000
_LONGEST_STAMP = 160  # characters
# How a page tells when, or for whom, it was made. Any other date or code may be what the page is about.
_STAMP = re.compile(
    r"\b(?:generated|rendered|served|cached|last (?:updated|modified|built)|(?:server|current) time"
    r"|(?:request|session|trace|ray|build)[ -]id|token|nonce)\b|生成|更新[时於于]|最后更新|当前时间",
    re.I,
)


class Line(NamedTuple):
    sign: str
    text: str


Hunk = list[Line]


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


def hunks(old: str, new: str) -> list[Hunk]:
    """The passages that differ, each with the lines around it."""
    lines = list(_aligned(_lines(old), _lines(new)))
    changed = (place for place, line in enumerate(lines) if line.sign != KEPT)
    shown = {place + offset for place in changed for offset in range(-_CONTEXT, _CONTEXT + 1)}
    runs = groupby(enumerate(lines), lambda numbered: numbered[0] in shown)
    return [[line for _, line in run] for is_shown, run in runs if is_shown]


def _aligned(before: list[str], after: list[str]) -> Iterator[Line]:
    """Where a passage was rewritten, all that went comes before all that came."""
    i = j = 0
    for start, new_start, size in [*_common(before, after), (len(before), len(after), 0)]:
        yield from (Line(REMOVED, text) for text in before[i:start])
        yield from (Line(ADDED, text) for text in after[j:new_start])
        i, j = start + size, new_start + size
        yield from (Line(KEPT, text) for text in after[new_start:j])


def _common(before: list[str], after: list[str]) -> list[tuple[int, int, int]]:
    """The start in each, and the length, of the runs of lines that both have."""
    numbers: dict[str, int] = {}
    old, new = ([numbers.setdefault(_compared(line), len(numbers)) for line in lines] for lines in (before, after))
    # Indel gives the shortest difference, but needs a bit of memory for each pair of lines.
    measure = Indel if len(old) * len(new) <= _MOST_PAIRS else Levenshtein
    return [(block.a, block.b, block.size) for block in measure.opcodes(old, new).as_matching_blocks()]


def _lines(text: str) -> list[str]:
    return text.split("\n") if text else []


def _compared(line: str) -> str:
    return without_stamps(line) if len(line) < _LONGEST_STAMP and _STAMP.search(line) else line
