"""A line of JSON for every URL that the crawl knows."""

import json
from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from crawler_project.export.destination import OutputFile
from crawler_project.export.outcome import Exported
from crawler_project.records.pages import on_pages
from crawler_project.records.work import read_fields
from crawler_project.search.pagerank import link_analysis
from crawler_project.store.meter import Meter, no_progress
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.corpus import title_of
from crawler_project.store.texts.reader import Texts
from crawler_project.text.model import MainText
from crawler_project.web.selectors import Query
from crawler_project.web.text import iso_time, to_json

_AS_STORED = (
    "url", "state", "reason", "detail", "status", "location", "content_type", "depth", "path", "size", "sha256",
    "title", "run", "change",
)  # fmt: skip


def export_jsonl(
    catalogue: Catalogue, dest: Path, progress: Meter = no_progress, *, text: bool = False,
    extract: Mapping[str, Query] | None = None,
) -> Exported:  # fmt: skip
    """With `text`, each page and document also has its Markdown. `extract` takes the place of the crawl's EXTRACT."""
    output = OutputFile(dest / "urls.jsonl" if dest.is_dir() else dest, catalogue.folder, _is_ours)
    scores, count = link_analysis(catalogue), 0
    url_of = lru_cache(1024)(lambda row_id: row_id and (row := catalogue.by_id(row_id)) and row.url)
    with (
        output.open() as file,
        progress(catalogue.count(), "Writing") as advance,
        closing(_records(catalogue, extract)) as records,
        closing(_with_texts(catalogue, records) if text else ((record, None) for record in records)) as rows,
    ):
        for record, found in rows:
            rank, inlinks = scores.get(record.id, (0.0, 0))
            line = _line(record) | {"referrer": url_of(record.parent), "rank": rank, "inlinks": inlinks}
            file.write(to_json(line | _text_fields(record, found) if found else line).encode() + b"\n")
            count += 1
            advance()
    return Exported(count, "line", output.path, len(catalogue.damaged) if text or extract else 0)


def _records(catalogue: Catalogue, extract: Mapping[str, Query] | None) -> Generator[Record, None, None]:
    if extract is None:
        yield from catalogue.records()
        return
    with closing(on_pages(catalogue, catalogue.records(), catalogue.count(), read_fields, extract)) as pages:
        yield from (replace(record, fields=json.dumps(fields or {})) for record, fields in pages)


def _with_texts(
    catalogue: Catalogue, records: Iterable[Record]
) -> Generator[tuple[Record, MainText | None], None, None]:
    with Texts(catalogue) as texts:
        yield from texts.read_all(records, catalogue.count())


def _text_fields(record: Record, text: MainText) -> dict[str, Any]:
    return {"title": title_of(record, text), **text.facts, "text_problem": text.problem, "markdown": text.markdown}


def _is_ours(head: bytes) -> bool:
    """A feed of items starts with `url` too, but has no `state`."""
    return head.startswith(b'{"url": "') and b'", "state": "' in head


def _line(record: Record) -> dict[str, Any]:
    return {name: getattr(record, name) for name in _AS_STORED} | {
        "fetched_at": iso_time(record.fetched_at),
        "elapsed": record.elapsed and round(record.elapsed, 4),
        "noindex": bool(record.noindex),
        "fields": json.loads(record.fields or "{}"),
    }
