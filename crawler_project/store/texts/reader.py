"""Gives the main text of saved copies: from the cache, or else from their extractors, on all cores."""

import logging
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple, Self

from crawler_project.documents.reader import MAX_BYTES
from crawler_project.extract.extractor import Reading, Source
from crawler_project.extract.registry import extractor_for
from crawler_project.store.names import DOM_TYPE
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.texts import work
from crawler_project.store.texts.cache import Cache, Key
from crawler_project.store.texts.templates import Template, Templates
from crawler_project.store.texts.work import FAILURE_SECONDS, VERSION, seconds_for
from crawler_project.system.pool import Failed, Job, Pool
from crawler_project.text.model import MainText
from crawler_project.web.media import HTML
from crawler_project.web.text import printable, shown_url

logger = logging.getLogger(__name__)


class _Wanted(NamedTuple):
    record: Record
    known: MainText | None = None
    source: Source | None = None  # if it is yet to be read


def reading_of(catalogue: Catalogue) -> Reading:
    return Reading(tuple(catalogue.plan["LAZY_ATTRIBUTES"]), selector=catalogue.plan.get("CONTENT_SELECTOR"))


@cache
def document_recipe() -> str:
    """Part of a document's cache key. It lists the optional libraries, so installing one makes documents be reread."""
    return " ".join([str(VERSION), *filter(find_spec, ("mammoth", "openpyxl", "pypdfium2"))])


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
        with closing(self.pool.run_all(work.read_text, self._jobs(records), count)) as results:
            for (record, known, source), result in results:
                text = self._keep(record, source, result) if source else known
                if text and text.problem:
                    self._name(record, text)
                yield record, text

    def _jobs(self, records: Iterable[Record]) -> Iterator[Job[_Wanted]]:
        for wanted in map(self._look_up, records):
            if source := wanted.source:
                arguments = (source, self._reading, self._template(wanted.record).fingerprints)
                yield Job(wanted, arguments, len(source.body), seconds_for(source))
            else:
                yield Job(wanted, None, len(wanted.known.markdown) if wanted.known else 0, 0)

    def _look_up(self, record: Record) -> _Wanted:
        if not corpus.has_text(record):
            return _Wanted(record)
        if (record.size or 0) > MAX_BYTES:  # before it is loaded
            return _Wanted(record, MainText(problem="too large"))
        if (stored := self._cache.get(self._key(record))) and (text := work.unpacked(stored)):
            return _Wanted(record, text if self.catalogue.is_intact(record.as_seen) else None)
        return _Wanted(record, source=self.catalogue.source(record))

    def _keep(self, record: Record, source: Source, result: bytes | Failed) -> MainText | None:
        if isinstance(result, Failed):
            text = extractor_for(record.as_seen.content_type).rough_text(source, result.cause)
            self._cache.put(self._key(record), work.packed(text), FAILURE_SECONDS)
            return text
        self._cache.put(self._key(record), result)
        return work.unpacked(result)

    def _key(self, record: Record) -> Key:
        return Key(record.url, record.as_seen.sha256 or "", self.recipe(record))

    def _template(self, record: Record) -> Template:
        return self._templates.of(record.host) if record.as_seen.content_type in HTML else Template()

    def _name(self, record: Record, text: MainText) -> None:
        if record.id not in self._named:
            self._named.add(record.id)
            how = "plainly" if record.as_seen.content_type in HTML else "in part"
            what = f"was read {how}" if text.text else "cannot be read"
            logger.warning("%s %s: %s.", shown_url(record.url), what, printable(text.problem or ""))
