"""A crawl opened for reading. Each use imports only what it needs."""

import json
import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cache, cached_property, partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from crawler_project.api.page import Page
from crawler_project.errors import BadSetting
from crawler_project.export import FORMS, STDOUT
from crawler_project.export.outcome import Exported, still_queued
from crawler_project.search.passages import LEAST_SIZE, SIZE, Passage, passages_of
from crawler_project.store.last_settings import read_last
from crawler_project.store.meter import Meter, no_progress
from crawler_project.store.names import DEFAULT_FOLDER
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.copies import Copies
from crawler_project.store.readers.pages import HAS_TEXT, IS_CURRENT
from crawler_project.store.readers.selection import Selection
from crawler_project.store.s3.cache import attach, checked_url
from crawler_project.text.model import MainText
from crawler_project.web import urls
from crawler_project.web.media import HTML
from crawler_project.web.selectors import MAX_SELECTED, Query, compile_fields, compile_selector
from crawler_project.web.text import shown_url

if TYPE_CHECKING:
    from crawler_project.history.changes import Change
    from crawler_project.records.reader import PageRecords, Records
    from crawler_project.records.recipe import Recipe
    from crawler_project.records.suggest.suggestion import Suggestion
    from crawler_project.report.report import Report
    from crawler_project.search.asking import Answers
    from crawler_project.search.index import Index
    from crawler_project.search.results import Results
    from crawler_project.store.prune.removal import Pruned
    from crawler_project.store.texts.reader import Texts

logger = logging.getLogger(__name__)

_READ_TOGETHER = 40  # pages

Patterns = str | Sequence[str] | None  # regular expressions, of which a URL must match one
Table = Mapping[str, Any] | str | None  # a setting's value, or its JSON


class Result(NamedTuple):
    url: str
    title: str
    snippet: str
    score: float
    link: str  # `url`, with the fragment of the snippet's section
    page: int | None  # the snippet's, in a PDF


def open_crawl(
    output_dir: str | os.PathLike[str] | None = None,
    database_url: str | None = None,
    *,
    content_selector: str | None = None,
    embedding_model: str | os.PathLike[str] | None = None,
    storage_url: str | None = None,
) -> "Site":
    """Raises CrawlError if the folder holds no crawl, and ValueError for a bad selector. Close it, or use `with`.

    The folder is `download` unless another is named. With `storage_url`, it is only a cache.
    """
    if content_selector:
        compile_selector(content_selector)
    catalogue = corpus.open_catalogue(folder_of(output_dir, database_url, storage_url), database_url, content_selector)
    return Site(catalogue, database_url=database_url, embedding_model=os.fspath(embedding_model or ""))


def folder_of(output_dir: str | os.PathLike[str] | None, database_url: str | None, storage_url: str | None) -> Path:
    folder = None if output_dir is None else Path(output_dir).expanduser()
    return attach(checked_url(storage_url), database_url, folder) if storage_url else folder or DEFAULT_FOLDER


class Site:
    """Use one from one thread at a time. A file that is missing or damaged is logged and left out."""

    def __init__(
        self,
        catalogue: Catalogue,
        progress: Meter = no_progress,
        database_url: str | None = None,
        *,
        embedding_model: str | None = None,
    ) -> None:
        self._embedding_model = embedding_model
        self.catalogue, self.progress, self._database_url = catalogue, progress, database_url
        self._opened_texts: Texts | None = None
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True
        if self._opened_texts:
            self._opened_texts.close()
        self.catalogue.db.close()

    def pages(self) -> Iterator[Page]:
        """The pages and documents that are still on the site, in the order in which the crawl met them."""
        records = corpus.current_texts(self.catalogue)
        while some := list(islice(records, _READ_TOGETHER)):
            read = self._reader(some)
            yield from (Page(self.catalogue, record, read) for record in some if self.catalogue.is_intact(record))

    def get(self, url: str) -> Page | None:
        """The page or document at a URL, in any of its spellings and through redirects."""
        record = self.catalogue.copy_of(urls.resolve(url) or "")
        found = record and corpus.has_text(record) and self.catalogue.is_intact(record)
        return Page(self.catalogue, record, self._reader([record])) if record and found else None

    def _reader(self, records: list[Record]) -> Callable[[Record], MainText | None]:
        """Reads all of their texts when the first is asked for, which keeps every core at work."""
        texts = cache(lambda: self.read(records))
        return lambda record: texts()[record.id]

    def read(self, records: list[Record]) -> dict[int, MainText | None]:
        if self._closed:  # a page outlives its `with`
            selector = self.catalogue.plan.get("CONTENT_SELECTOR")
            with open_crawl(self.catalogue.folder, self._database_url, content_selector=selector) as again:
                return again.read(records)
        return {record.id: text for record, text in self._texts.read_all(records, len(records))}

    @property
    def _texts(self) -> "Texts":
        from crawler_project.store.texts.reader import Texts

        self._opened_texts = self._opened_texts or Texts(self.catalogue)
        return self._opened_texts

    def _part(self, only: Patterns, exclude: Patterns, unique: bool) -> Catalogue:
        """The chosen pages, with their assets."""
        if not (only or exclude or unique):
            return self.catalogue
        from crawler_project.config.values import shown
        from crawler_project.export.unique import copies_in

        wanted, unwanted = _patterns("--only", only) if only else None, _patterns("--exclude", exclude or ())
        part = Selection(self.catalogue, wanted, unwanted)
        if not part.pages and wanted is not None and not Selection(self.catalogue, wanted).pages:
            named = ", ".join(shown(pattern.pattern) for pattern in wanted)
            raise BadSetting(f"--only: no page's URL matches {named or 'an empty pattern'}.")
        if not part.pages and unwanted:
            raise BadSetting("--exclude: it leaves no page.")
        if unique:
            return Selection(self.catalogue, wanted, unwanted, copies_in(part, self._texts, self.progress))
        return part

    def select(
        self, selector: str | Query, *, only: Patterns = None, exclude: Patterns = None, unique: bool = False
    ) -> Iterator[tuple[Page, list[str]]]:
        """Every saved page, with what a CSS or XPath selector matches in it. A bad one raises ValueError."""
        query = compile_selector(selector) if isinstance(selector, str) else selector
        records = Copies(self._part(only, exclude, unique), pages_only=True)
        with self.progress(len(records), "Selecting") as advance:
            for record in records:
                if (record.size or 0) > MAX_SELECTED:
                    logger.warning("%s is too large for selectors, and was passed over.", shown_url(record.url))
                elif self.catalogue.is_intact(record.as_seen):
                    page = Page(self.catalogue, record, self._reader([record]))
                    yield page, query.matches(page.selector)
                advance()

    def records(
        self,
        records: Table = None,
        *,
        only: Patterns = None,
        exclude: Patterns = None,
        unique: bool = False,
        **keys: Any,
    ) -> Iterator[dict[str, Any]]:
        """The rows of `scrapy export records`. Give the value of RECORDS, or its keys, such as `each` and `fields`."""
        from crawler_project.records.reader import PageRecords, Records

        if records and keys:
            raise BadSetting("Give RECORDS as one value or by its keys, not both.")
        recipe, part = self._recipe(records or keys), self._part(only, exclude, unique)
        return _rows(Records(part, recipe, self.progress) if recipe else PageRecords(part, self.progress))

    def suggest(self, url: str) -> "Suggestion":
        """As `scrapy suggest`: its `recipe` is a value for `records`. Raises CrawlError if the page has no list."""
        from crawler_project.records.suggest.suggestion import suggest

        named = self.why(url)["url"]
        page = self.catalogue.copy_of(named)
        if not page or page.content_type not in HTML:
            raise BadSetting(f"{shown_url(named)} is not a saved page. `sitecrawl why URL` tells what became of it.")
        return suggest(self.catalogue, page)

    def _recipe(self, records: Table) -> "Recipe | None":
        """If none is given, that of the folder's last crawl, if it had one."""
        from crawler_project.records.setting import parse_records

        if not records and (last := read_last(self.catalogue.folder)):
            records = last.settings.get("RECORDS")
        return parse_records(records) if records else None

    @cached_property
    def index(self) -> "Index":
        from crawler_project.search.index import Index

        return Index(self.catalogue.folder, self._embedding_model)

    def search(self, words: str, limit: int = 10, *, noindex: bool = False) -> list[Result]:
        """The best first. Builds or updates the index if need be. Without `noindex`, pages marked so come last."""
        results = self.results(words, limit, noindex=noindex)
        for note in filter(None, (results.cut, results.partial)):
            logger.warning("%s", note)
        found = ((hit, hit.passage) for hit in results.hits)
        return [Result(of.url, of.title, hit.snippet.text, hit.score, of.link, of.page) for hit, of in found]

    def results(self, words: str, limit: int, *, noindex: bool = False) -> "Results":
        """`search`, with the total, the marks, the copies and the suggestion."""
        from crawler_project.search.results import search

        work = partial(search, text=words, limit=_checked_limit(limit), noindex=noindex)
        return self.index.read_fresh(self.catalogue, work, self.progress)

    def ask(
        self, question: str, limit: int = 5, *, size: int = SIZE, noindex: bool = False,
        only: Patterns = None, exclude: Patterns = None,
    ) -> list[Passage]:  # fmt: skip
        """The passages that answer best, the best first. Builds or updates the index if need be."""
        from crawler_project.search.asking import FOREIGN

        answers = self.answers(question, limit, size=size, noindex=noindex, only=only, exclude=exclude)
        if answers.is_foreign:
            logger.warning("%s", FOREIGN)
        if answers.suggestion:
            logger.warning("Did you mean: %s", answers.suggestion)
        return answers.passages

    def answers(
        self, question: str, limit: int, *, size: int, noindex: bool, only: Patterns, exclude: Patterns
    ) -> "Answers":
        from crawler_project.search.asking import ask

        limit, size, part = _checked_limit(limit), checked_size(size), self._part(only, exclude, unique=False)
        work = partial(
            ask, question=question, limit=limit, embeddings=self.index.embeddings, progress=self.progress,
            noindex=noindex, pages=part.ids if isinstance(part, Selection) else None,
        )  # fmt: skip
        return self.index.read_fresh(self.catalogue, work, self.progress, size)

    def chunks(self, size: int = SIZE, *, only: Patterns = None, exclude: Patterns = None) -> Iterator[Passage]:
        """The passages of the pages and documents that are still on the site, in order. Copies count once."""
        return self._chunks(checked_size(size), self._part(only, exclude, unique=True))

    def _chunks(self, size: int, part: Catalogue) -> Iterator[Passage]:
        count = part.count(f"{HAS_TEXT} AND {IS_CURRENT}")
        with (
            self.progress(count, "Dividing") as advance,
            closing(self._texts.derive(partial(passages_of, size=size), corpus.current_texts(part), count)) as pages,
        ):
            for _, passages in pages:
                yield from passages
                advance()

    def diff(
        self, url: str | None = None, *, links: bool = False, ignore: Patterns = None, run: int | None = None
    ) -> Iterator["Change"]:
        """What the latest run, or `run`, changed in the main text, of every page and document or of one.

        `links` compares link targets too. `ignore` takes the place of the crawl's DIFF_IGNORE.
        """
        from crawler_project.history.changes import changes, record_at

        if run is not None and run not in range(1, self.catalogue.run + 1):
            raise BadSetting(f"There is no run {run!r}. The latest is run {self.catalogue.run}.")
        only = record_at(self.catalogue, url) if url else None
        ignored = None if ignore is None else _patterns("ignore", ignore)
        return changes(self._texts, only, self.progress, run=run, links=links, ignore=ignored)

    def diff_feed(
        self, dest: str | os.PathLike[str], url: str | None = None, *, links: bool = False, ignore: Patterns = None
    ) -> int:
        """Writes the latest runs' changes as an Atom feed. Gives the number of entries."""
        from crawler_project.export.feed import write_feed

        path = Path(dest).expanduser()
        return write_feed(self.catalogue, path, lambda run: self.diff(url, links=links, ignore=ignore, run=run))

    def report(self, *, quick: bool = False) -> dict[str, Any]:
        """What `scrapy report --json` prints."""
        from crawler_project.report.data import json_pieces

        return dict(json.loads("".join(json_pieces(self.audit(quick=quick)))))

    def audit(self, *, quick: bool = False) -> "Report":
        """`report`, with each list read only when it is asked for."""
        from crawler_project.report.report import Report

        return Report(self.catalogue, self.progress, similar=not quick)

    def why(self, url: str) -> dict[str, Any]:
        """What `scrapy why --json` prints."""
        from crawler_project.report.why import Why

        return Why(self.catalogue).answer(url)

    def export(
        self, form: str, dest: str | os.PathLike[str], *, text: bool = False, only: Patterns = None,
        records: Table = None, extract: Table = None, exclude: Patterns = None, unique: bool = False,
        images: bool = False, size: int = SIZE,
    ) -> Exported:  # fmt: skip
        """As `scrapy export FORM DEST`. The keywords are its flags, and RECORDS, EXTRACT and CHUNK_SIZE."""
        if form not in FORMS:
            raise BadSetting(f"Unknown form {form!r}. Choose from: {', '.join(FORMS)}.")
        if not dest or (str(dest) in STDOUT and form in ("mirror", "epub", "zim", "markdown", "llms")):
            raise BadSetting(f"Name the place for the export. For example: scrapy export {form} DEST")
        if text and form != "jsonl":
            raise BadSetting("--text goes with jsonl. For example: scrapy export jsonl pages.jsonl --text")
        if images and form != "markdown":
            raise BadSetting("--images goes with markdown. For example: sitecrawl export markdown text/ --images")
        if (records and form != "records") or (extract and form != "jsonl"):
            raise BadSetting("RECORDS goes with the form records, and EXTRACT with jsonl.")
        options: dict[str, Any] = {}
        if form == "records":
            options = {"recipe": self._recipe(records)}
        elif form == "markdown":
            options = {"images": images}
        elif form == "jsonl":
            options = {"text": text, "extract": _queries(extract) if extract else None}
        export = getattr(import_module(f"crawler_project.export.{form}"), f"export_{form}")
        queued = still_queued(self.catalogue)  # first, since a running crawl may end before the export does
        part = self._part(only, exclude, unique or form in ("epub", "llms", "chunks"))
        if form == "chunks":
            options = {"passages": self._chunks(checked_size(size), part)}
        return export(part, Path(dest).expanduser(), self.progress, **options)._replace(queued=queued)

    def prune(self, *, versions: int | None = None, gone: bool = False, dry_run: bool = False) -> "Pruned":
        """As `scrapy prune`. Raises CrawlError while a crawl runs in the folder."""
        from crawler_project.store.prune import removal

        if versions is not None and (type(versions) is not int or versions < 0):
            raise BadSetting("versions must be a whole number from 0.")
        self._reopen()  # a crawl may have run since this was opened
        if dry_run:
            return removal.preview(self.catalogue, versions, gone, self.progress)
        try:
            return removal.prune(self.catalogue.folder, self._database_url, versions, gone, self.progress)
        finally:
            self._reopen()  # the catalogue may have been upgraded

    def _reopen(self) -> None:
        selector = self.catalogue.plan.get("CONTENT_SELECTOR")
        catalogue = corpus.open_catalogue(self.catalogue.folder, self._database_url, selector)
        self.close()
        self.catalogue, self._opened_texts, self._closed = catalogue, None, False


def _checked_limit(limit: int) -> int:
    if type(limit) is not int or limit < 0:
        raise BadSetting("The limit must be 0 or more.")
    return limit


def checked_size(size: int) -> int:
    if type(size) is not int or size < LEAST_SIZE:
        raise BadSetting(f"The size of a passage must be a whole number of characters, {LEAST_SIZE} or more.")
    return size


def _patterns(option: str, given: str | Sequence[str]) -> Sequence[re.Pattern[str]]:
    from crawler_project.config import values

    try:
        return values.patterns(given)
    except ValueError as error:
        raise BadSetting(f"{option}: {error}.") from None


def _rows(records: "Records | PageRecords") -> Iterator[dict[str, Any]]:
    with closing(records.rows()) as rows:
        yield from rows
    for warning in records.warnings():
        logger.warning("%s", warning)


def _queries(extract: Table) -> dict[str, Query]:
    from crawler_project.config import values

    try:
        return compile_fields(values.table(extract))
    except ValueError as error:
        raise BadSetting(f"EXTRACT: {error}.") from None
