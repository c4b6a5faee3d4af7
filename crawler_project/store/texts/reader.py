"""Gives the main text of saved copies: from the cache, or else from their extractors, on all cores."""

import logging
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple, Self, TypeVar

from crawler_project.documents.reader import MAX_BYTES
from crawler_project.extract.extractor import Reading, Source
from crawler_project.extract.registry import extractor_for
from crawler_project.store.names import DOM_TYPE
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.texts import work
from crawler_project.store.texts.cache import Cache, Key
from crawler_project.store.texts.templates import Template, Templates
from crawler_project.store.texts.version import VERSION, document_recipe
from crawler_project.store.texts.work import FAILURE_SECONDS, MOST_SECONDS, Unread, seconds_for
from crawler_project.system.pool import Failed, Job, Pool
from crawler_project.text.model import MainText, Origin
from crawler_project.web.media import HTML
from crawler_project.web.text import printable, shown_url

logger = logging.getLogger(__name__)

T = TypeVar("T")

_SECONDS_TO_MAKE = 1e-5  # for each byte, which is many times what indexing needs


class _Wanted(NamedTuple):
    record: Record
    stored: bytes | None = None  # its text, packed
    unread: Unread | None = None  # with neither, it has no text
    size: int = 0
    seconds: float = 0


def reading_of(catalogue: Catalogue) -> Reading:
    return Reading(tuple(catalogue.plan["LAZY_ATTRIBUTES"]), selector=catalogue.plan.get("CONTENT_SELECTOR"))


class Texts:
    """Use one from one thread at a time. What cannot be read, or not wholly, is logged with its reason."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, self.pool = catalogue, Pool()
        self._reading, self._cache = reading_of(catalogue), Cache(catalogue.folder)
        self._templates = Templates(catalogue, self._cache, self.pool)
        self._named: set[int] = set()
        self._cache.thin_out(catalogue.run, lambda: corpus.digests(catalogue))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.pool.close()
        self._cache.close()

    def recipe(self, record: Record) -> str:
        """All that a copy's text depends on, beside its URL and its bytes."""
        seen = record.as_seen
        if seen.content_type not in HTML:
            return f"{document_recipe()} {seen.full_type}"
        reading = self._reading
        return f"{VERSION} {seen.full_type} {self._template(record).digest} {reading.lazy} {reading.selector}"

    def read(self, record: Record) -> MainText | None:
        """None if it is of a type that has no text, or its file is missing or damaged."""
        ((_, text),) = self.read_all([record], 1)
        return text

    def read_edited(self, record: Record, page: str) -> MainText | None:
        """The text of a page whose markup the caller has changed. It is not cached. None if it cannot be read."""
        source = Source(page.encode(errors="replace"), DOM_TYPE, record.url, record.title or "")
        arguments = (source, self._reading, self._template(record).fingerprints)
        ((_, result),) = self.pool.run_all(work.read_text, [Job(None, arguments, len(page), seconds_for(source))], 1)
        return None if isinstance(result, Failed) else work.unpacked(result)

    def read_all(self, records: Iterable[Record], count: int) -> Generator[tuple[Record, MainText | None], None, None]:
        """Each record with what `read` gives, in order. `count` is about how many there are."""
        wanted = map(self._look_up, records)
        jobs = (Job(one, one.unread, one.size, one.seconds) for one in wanted)
        with closing(self.pool.run_all(work.read_text, jobs, count)) as results:
            for (record, known, unread, *_), result in results:
                stored = self._keep(record, unread.source, result) if unread else known
                text = work.unpacked(stored) if stored else None
                self._name(record, work.problem_of(text, _is_page(record)) if text else None)
                yield record, text

    def derive(
        self, make: Callable[[MainText, Origin], T], records: Iterable[Record], count: int
    ) -> Generator[tuple[Record, T], None, None]:
        """What `make` gives for each text, in order. It runs where the text is read. Records come with their titles."""
        jobs = (_deriving(make, one) for one in map(self._look_up, records) if one.stored or one.unread)
        with closing(self.pool.run_all(work.derive, jobs, count)) as results:
            for wanted, result in results:
                record = wanted.record
                if isinstance(result, Failed) and wanted.unread:
                    rough = wanted._replace(stored=self._keep(record, wanted.unread.source, result))
                    ((_, result),) = self.pool.run_all(work.derive, [_deriving(make, rough)], 1)
                if isinstance(result, Failed):
                    logger.warning("%s is left out: %s.", shown_url(record.url), result.cause)
                    continue
                if result.stored:
                    self._cache.put(self._key(record), result.stored)
                self._name(record, result.problem)
                yield replace(record, title=result.title), result.made

    def _look_up(self, record: Record) -> _Wanted:
        if not corpus.has_text(record):
            return _Wanted(record)
        if (record.size or 0) > MAX_BYTES:  # before it is loaded
            return _Wanted(record, work.packed(MainText(problem="too large")), seconds=MOST_SECONDS)
        if (stored := self._cache.get(self._key(record))) and (size := work.size_within(stored)):
            is_intact = self.catalogue.is_intact(record.as_seen)
            return _Wanted(record, stored if is_intact else None, None, size // 2, MOST_SECONDS)  # it holds two forms
        if not (source := self.catalogue.source(record)):
            return _Wanted(record)
        unread = Unread(source, self._reading, self._template(record).fingerprints)
        return _Wanted(record, None, unread, len(source.body), seconds_for(source))

    def _keep(self, record: Record, source: Source, result: bytes | Failed) -> bytes:
        if isinstance(result, Failed):
            rough = work.packed(extractor_for(record.as_seen.content_type).rough_text(source, result.cause))
            self._cache.put(self._key(record), rough, FAILURE_SECONDS)
            return rough
        self._cache.put(self._key(record), result)
        return result

    def _key(self, record: Record) -> Key:
        return Key(record.url, record.as_seen.sha256 or "", self.recipe(record))

    def _template(self, record: Record) -> Template:
        return self._templates.of(record.host) if _is_page(record) else Template()

    def _name(self, record: Record, problem: str | None) -> None:
        if problem and record.id not in self._named:
            self._named.add(record.id)
            logger.warning("%s %s.", shown_url(record.url), printable(problem))


def _is_page(record: Record) -> bool:
    return record.as_seen.content_type in HTML


def _deriving(make: Callable[[MainText, Origin], T], wanted: _Wanted) -> Job[_Wanted]:
    record = wanted.record
    origin = Origin(record.url, record.title or "", record.as_seen.sha256 or "")
    seconds = wanted.seconds + _SECONDS_TO_MAKE * wanted.size
    return Job(wanted, (make, origin, _is_page(record), wanted.stored or wanted.unread), wanted.size, seconds)
