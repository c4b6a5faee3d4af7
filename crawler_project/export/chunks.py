"""A line of JSON for every passage, ready for a vector store."""

import re
from collections.abc import Iterable
from pathlib import Path

from crawler_project.export.destination import OutputFile
from crawler_project.export.outcome import Exported
from crawler_project.search.passages import Passage
from crawler_project.store.meter import Meter
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.web.text import to_json

_FIELDS = ("id", "url", "link", "title", "headings", "text", "page")
_OUR_START = re.compile(rb'\{"id": "[0-9a-f]{32}", "url": "')


def export_chunks(catalogue: Catalogue, dest: Path, progress: Meter, *, passages: Iterable[Passage]) -> Exported:
    """`passages` are those of the catalogue. They show their own progress."""
    output, count = OutputFile(dest / "chunks.jsonl" if dest.is_dir() else dest, catalogue.folder, _is_ours), 0
    with output.open() as file:
        for passage in passages:
            file.write(to_json({name: getattr(passage, name) for name in _FIELDS}).encode() + b"\n")
            count += 1
    return Exported(count, "passage", output.path, len(catalogue.damaged))


def _is_ours(head: bytes) -> bool:
    return bool(_OUR_START.match(head))
