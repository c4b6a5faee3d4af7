"""Sitemaps as sitemaps.org has them: one for each host, which becomes an index of parts if it is too large."""

import glob
import gzip
import math
import re
import shutil
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, nullcontext
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO
from urllib.parse import quote
from xml.sax.saxutils import escape

from crawler_project.errors import BadSetting, CrawlError
from crawler_project.export.canonicals import unrecorded_canonicals
from crawler_project.export.destination import OutputFile, unpacked_head
from crawler_project.export.outcome import Exported
from crawler_project.store.meter import Meter, no_progress
from crawler_project.store.names import host_folder
from crawler_project.store.readers import indexable
from crawler_project.store.readers.catalogue import Catalogue, Record, Version
from crawler_project.store.readers.inbound import Inbound
from crawler_project.store.readers.indexable import Past, run_times
from crawler_project.store.texts.reader import Texts
from crawler_project.web import urls
from crawler_project.web.headers import moment_of
from crawler_project.web.roles import CANONICAL, REFRESH
from crawler_project.web.text import counted, printable

MOST_URLS, MOST_BYTES = 50_000, 50_000_000  # per file; the protocol allows 52,428,800 bytes, XML wrapper included
_LONGEST_URL = 2047
_MARK = "<!-- Written by sitecrawl"
_NOT_IN_A_URI = re.compile(r"[^\w.~:/?@!$&'()*+,;=%-]|%(?![0-9a-fA-F]{2})", re.A)

_JUST_NOW = 2  # seconds; a page that is made on request gives the time of the request
_EARLIEST = 631_152_000  # 1990; reproducible builds date their files to 1970 or 1980

_INDEX_FILE = re.compile(r"(?<=/)(?:index|default)\.\w+$", re.I)


class _Part:
    """Buffers the entries of one file. File names depend on the number of parts, so they are known only at the end."""

    def __init__(self, entries: IO[bytes], root: str = "urlset") -> None:
        self.entries, self.root, self.count = entries, root, 0

    def takes(self, entry: bytes) -> bool:
        return self.count < MOST_URLS and self.entries.tell() + len(entry) <= MOST_BYTES

    def add(self, entry: bytes) -> None:
        self.entries.write(entry)
        self.count += 1


def export_sitemap(catalogue: Catalogue, dest: Path, progress: Meter = no_progress) -> Exported:
    first = OutputFile(dest / "sitemap.xml" if dest.is_dir() else dest, catalogue.folder, _is_ours)
    with ExitStack() as spools:
        hosts, dated = _gather(catalogue, progress, spools)
        if not hosts:
            raise CrawlError("No saved page may be indexed, so there is no sitemap to write.")
        places = {origin: _beside(first.path, host_folder(f"{origin}/")) for origin in hosts}
        places[_main_host(catalogue, list(hosts))] = first.path
        files = dict(file for origin, parts in hosts.items() for file in _files(origin, parts, places[origin]))
        if first.is_stdout and len(files) > 1:
            raise BadSetting(f"These pages need {len(files)} sitemap files. Name a place: export sitemap sitemap.xml")
        outputs = [OutputFile(path, catalogue.folder, _is_ours) for path in files]
        for output, part in zip(outputs, files.values(), strict=True):
            _write(output, part, _signature(first.path))
    if not first.is_stdout:
        _remove_earlier(first.path, set(files))
    notes = [f"With a known date of their last change: {dated:,}."]
    if len(files) > 1:
        notes += [_where_to_serve(origin, places[origin], len(parts)) for origin, parts in hosts.items()]
    return Exported(
        sum(part.count for parts in hosts.values() for part in parts), "URL", first.path, notes=tuple(notes)
    )


def _gather(catalogue: Catalogue, progress: Meter, spools: ExitStack) -> tuple[dict[str, list[_Part]], int]:
    """The parts of each origin, and how many of their entries have a date."""
    hosts: defaultdict[str, list[_Part]] = defaultdict(list)
    dated = 0
    with closing(dated_pages(catalogue, progress)) as pages:
        for url, changed in pages:
            origin = urls.origin_of(url)
            location = origin + _NOT_IN_A_URI.sub(lambda unsafe: quote(unsafe[0]), url.removeprefix(origin))
            if len(location) <= _LONGEST_URL:
                entry, parts = _entry("url", location, changed), hosts[origin]
                if not (parts and parts[-1].takes(entry)):
                    parts.append(_Part(spools.enter_context(SpooledTemporaryFile(1 << 20))))  # noqa: SIM115
                parts[-1].add(entry)
                dated += changed is not None
    return hosts, dated


def _entry(element: str, location: str, changed: float | None = None) -> bytes:
    date = f"<lastmod>{datetime.fromtimestamp(int(changed), UTC).isoformat()}</lastmod>" if changed else ""
    escaped = escape(location, {"'": "&apos;", '"': "&quot;"})
    return f"<{element}><loc>{escaped}</loc>{date}</{element}>\n".encode()


def _main_host(catalogue: Catalogue, origins: list[str]) -> str:
    seeds = (catalogue.destination(seed) for seed in catalogue.plan["SEEDS"])
    return next((origin for seed in seeds if seed and (origin := urls.origin_of(seed.url)) in origins), origins[0])


def _beside(path: Path, mark: str) -> Path:
    """`sitemap.xml` gives `sitemap-MARK.xml`."""
    return path.parent / re.sub(r"(?i)(?=(?:\.xml)?(?:\.gz)?$)", lambda _: f"-{mark}", path.name, count=1)


def _files(origin: str, parts: list[_Part], path: Path) -> Iterator[tuple[Path, _Part]]:
    """An index comes after its parts, so that it never names one that is not there."""
    if len(parts) == 1:
        yield path, parts[0]
        return
    index = _Part(BytesIO(), "sitemapindex")
    for number, part in enumerate(parts, 1):
        yield (place := _beside(path, str(number))), part
        index.add(_entry("sitemap", f"{origin}/{quote(place.name)}"))
    yield path, index


def _signature(first: Path) -> str:
    """An XML comment that tells this export's files from another's in the same folder. It must not contain `--`."""
    return f"{_MARK} for {quote(first.name).replace('-', '%2D')} -->"


def _write(output: OutputFile, part: _Part, signature: str) -> None:
    opening = f'<{part.root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
    packed = output.path.suffix.lower() == ".gz"
    with output.open() as raw, gzip.GzipFile("", "wb", fileobj=raw, mtime=0) if packed else nullcontext(raw) as file:
        file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{signature}\n{opening}\n'.encode())
        part.entries.seek(0)
        shutil.copyfileobj(part.entries, file)
        file.write(f"</{part.root}>\n".encode())


def _is_ours(head: bytes) -> bool:
    return _MARK.encode() in unpacked_head(head)[:100]


def _remove_earlier(first: Path, kept: set[Path]) -> None:
    for path in set(first.parent.glob(_beside(Path(glob.escape(first.name)), "*").name)) - kept:
        if path.is_file():
            with path.open("rb") as file:
                head = unpacked_head(file.read(4096))
            if _signature(first).encode() in head:
                path.unlink()


def _where_to_serve(origin: str, path: Path, parts: int) -> str:
    rest = f" and its {counted(parts, 'part')}" if parts > 1 else ""
    return printable(f"Serve {path}{rest} from {origin}/")


def _last_modified(copy: Record) -> float | None:
    stated = moment_of(copy.header("Last-Modified"))
    answered = moment_of(copy.header("Date")) or copy.fetched_at or 0
    return stated if stated and stated <= answered - _JUST_NOW else None


class Dates:
    """When each page last changed. Search engines distrust false dates, so an unknown one is left out."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._runs = catalogue, run_times(catalogue)
        self._texts: Texts | None = None

    def close(self) -> None:
        if self._texts:
            self._texts.close()

    def of(self, page: Record, past: Past) -> float | None:
        """The site's own date, unless the crawls contradict it; or else the start of the run that found the change."""
        oldest, before = self._last_change(page) if past.has_versions else (page, None)
        run = before.replaced if before else past.first_run
        if oldest is not page and not before and run > 1:
            return None  # the versions that would tell may have been thinned out
        # Reject a date after the run that first saw this text (a rebuild), or no later than the previous text's date.
        began, ended = self._runs.get(run, (None, math.inf))
        earliest = (before and _last_modified(before.record)) or _EARLIEST
        for stated in (_last_modified(oldest), past.listed):
            if stated and earliest < stated <= min(ended, page.fetched_at or 0):
                return stated
        return began if before or (page.change == "changed" and not past.has_versions) else None

    def _last_change(self, page: Record) -> tuple[Record, Version | None]:
        """The oldest copy with today's main text, and the version before it. A new footer or token is no change."""
        self._texts = self._texts or Texts(self._catalogue)
        versions, oldest = self._catalogue.versions(page), page
        with closing(self._texts.read_all((version.record for version in versions), len(versions))) as read:
            texts = ((record.title, text and text.markdown) for record, text in read)
            current = next(texts)
            for version, text in zip(versions[1:], texts, strict=True):
                if text != current:
                    return oldest, version
                oldest = version.record
        return oldest, None


def dated_pages(catalogue: Catalogue, progress: Meter) -> Generator[tuple[str, float | None], None, None]:
    """The canonical URL of each page that may be indexed, and when it last changed if that is known."""
    elsewhere = Inbound(catalogue).leading_away(CANONICAL | REFRESH)
    with closing(Dates(catalogue)) as dates, progress(indexable.count(catalogue), "Listing") as advance:
        for page in indexable.pages(catalogue):
            past = indexable.past_of(catalogue, page)
            named = unrecorded_canonicals(catalogue, page, past)
            is_copy = page.id in elsewhere or any(_is_another(catalogue, url, page) for url in named)
            if not (is_copy or _repeats_its_folder(catalogue, page, elsewhere)):
                yield page.url, dates.of(page, past)
            advance()


def _is_another(catalogue: Catalogue, url: str, page: Record) -> bool:
    end = catalogue.destination(url)
    return end is None or end.id != page.id


def _repeats_its_folder(catalogue: Catalogue, page: Record, elsewhere: dict[int, int]) -> bool:
    """`/docs/index.html`, where `/docs/` is the same page."""
    folder = catalogue.by_url(_INDEX_FILE.sub("", page.url)) if _INDEX_FILE.search(page.url) else None
    return bool(folder and (folder.state, folder.sha256) == (page.state, page.sha256) and folder.id not in elsewhere)
