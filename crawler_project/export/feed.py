"""The latest runs' changes as an Atom feed (RFC 4287)."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from uuid import NAMESPACE_URL, uuid5

from lxml import etree
from lxml.builder import E

from crawler_project.export.destination import OutputFile
from crawler_project.export.templates import template
from crawler_project.history.changes import Change
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.readers.runs import Run, caveat, runs
from crawler_project.web.text import iso_time, printable, shown_url

_RUNS = 10
_ENOUGH = 500  # entries, after which no earlier run is added
_MOST_LINES = 60  # of an entry
_GENERATOR = b"<generator>sitecrawl</generator>"
_START = b'<?xml version="1.0" encoding="utf-8"?>\n<feed xmlns="http://www.w3.org/2005/Atom">\n' + _GENERATOR + b"\n"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_feed(catalogue: Catalogue, dest: Path, changes_in: Callable[[int], Iterable[Change]]) -> int:
    """Gives the number of entries. The first run has none: it is what the others are compared with."""
    every, seed = runs(catalogue), catalogue.plan["SEEDS"][0]
    about = (
        E.id(_id(every[-1], "")),
        E.title(_text(f"Changes at {shown_url(seed)}")),
        E.updated(_time(every[0])),
        E.author(E.name("sitecrawl")),
        E.link(href=seed),
    )
    written = 0
    with OutputFile(dest, catalogue.folder, lambda head: _GENERATOR in head).open() as file:
        file.writelines([_START, *map(_xml, about)])
        for run in every[:-1][:_RUNS]:
            for entry in _entries(catalogue, run, changes_in(run.id)):
                file.write(_xml(entry))
                written += 1
            if written >= _ENOUGH:
                break
        file.write(b"</feed>\n")
    return written


def _entries(catalogue: Catalogue, run: Run, changes: Iterable[Change]) -> Iterator[etree._Element]:
    if run.fetched_nothing:  # an empty feed would read as "nothing changed"
        content = E.content(caveat(catalogue, run) or "")
        yield _entry(run, "failed", "The site could not be checked", catalogue.plan["SEEDS"][0], content)
    body = template(__package__, "feed_entry.html")
    for change in changes:
        title = f"{change.change.capitalize()}: {printable(change.title or '') or shown_url(change.url)}"
        content = E.content(_text(body.render(change=change, most=_MOST_LINES)), type="html")
        yield _entry(run, change.url, title, change.url, content)


def _entry(run: Run, name: str, title: str, url: str, content: etree._Element) -> etree._Element:
    return E.entry(
        E.id(_id(run, name)), E.title(_text(title), type="text"), E.updated(_time(run)), E.link(href=url), content
    )


def _id(run: Run, name: str) -> str:
    """A stable id for the feed or an entry. The run's start time keeps two crawls of one site apart."""
    return uuid5(NAMESPACE_URL, f"{run.id} {run.started_at:.3f} {name}").urn


def _time(run: Run) -> str:
    return iso_time(run.finished_at or run.started_at) or ""


def _text(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)


def _xml(element: etree._Element) -> bytes:
    return bytes(etree.tostring(element, encoding="utf-8", pretty_print=True))
