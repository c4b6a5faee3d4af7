"""The report as one HTML page. The tables are embedded as JSON, and a script draws one screenful at a time."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256
from itertools import islice
from typing import Any, NamedTuple

from markupsafe import Markup

from crawler_project.export.templates import read_static, template
from crawler_project.report.kinds import AUDITED
from crawler_project.report.page_words import HEADINGS, script_words
from crawler_project.report.report import NOT_STATED, Report
from crawler_project.report.sources import Spot
from crawler_project.report.tables import Table, tables
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.readers.findings import Total
from crawler_project.web.language import deferred, gettext, ngettext
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.text import to_json

MAX_ROWS = 250_000  # of one table; a browser takes seconds to load more
_ROWS_AT_ONCE = 500
_BARS = 8
_PAGES_REREAD = 300  # for each table
_LINES_SHOWN = 10
_ONLY_IF_FOUND = {kind.key for kind in AUDITED} | {"mended"}
_CHARTS = {
    "status": deferred("Answers by status"), "type": deferred("Saved files by type"),
    "depth": deferred("Saved files by depth"), "state": deferred("URLs by state"), "host": deferred("Requests by host"),
    "reason": deferred("Skipped, by reason"), "language": deferred("Pages by language"),
}  # fmt: skip
_BESIDES = deferred("unlinked or unverified")
_TONES = {"2": "good", "saved": "good", "3": "note", "redirect": "note", "4": "bad", "5": "bad"}
_TONES |= {"checked": "good", "broken": "bad"} | dict.fromkeys(("skipped", "queued", _BESIDES), "quiet")

_FAILED = ("broken", "gone", "failed")


class Bar(NamedTuple):
    label: str
    hint: str
    urls: int
    tone: str


def is_report(head: bytes) -> bool:
    return b'<meta name="generator" content="sitecrawl">' in head


def html_pieces(report: Report, *, root: str | None = None) -> Iterator[str]:
    """A page that is served links to the saved copies and the server's other pages, which lie under `root`."""
    script = read_static(__package__, "page.js")
    shown = [_with_lines(report, table) for table in tables(report)]
    if report.run.number == 1:  # it has nothing to be compared with
        shown = [_without_age(table) for table in shown if table.name != "changes"]
    totals = report.totals_now | {"state": _states(report)}
    if all(total.value == NOT_STATED for total in totals["language"]):
        del totals["language"]
    pieces = template(__package__, "page.html").generate(
        summary=report.summary,
        root=root,
        tree=report.folders.drawn(),
        newly_broken=report.ages[True] if report.run.number > 1 else 0,
        mended=len(report.mended),
        unchecked=report.unchecked,
        unfollowed=report.unfollowed_in_words,
        charts={gettext(title): _bars(name, totals[name]) for name, title in _CHARTS.items() if name in totals},
        style=Markup(read_static(__package__, "page.css")),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        # With no `<` in it, the data cannot end its script element.
        data=(Markup(piece.replace("<", "\\u003c")) for piece in _data(shown, report.spellings)),
    )
    return (report.shown(str(piece)) for piece in pieces)


def _with_lines(report: Report, table: Table) -> Table:
    """Adds source line numbers to each link. That rereads the pages, so only the first `_PAGES_REREAD` get them."""
    if "links" not in table.columns:
        return table
    at, rows, named = list(table.columns).index("links"), list(table.rows), defaultdict[str, set[str]](set)
    for row in rows:
        for page, _, linked in row[at]:
            if page in named or len(named) < _PAGES_REREAD:
                named[page].add(linked or row[0])
    spots = {(page, url): report.source(page).spots(url) for page, urls in named.items() for url in urls}
    for row in rows:
        row[at][:] = [
            (page, text, linked, _place(report.file_of(page), spots.get((page, linked or row[0]), []), text))
            for page, text, linked in row[at]
        ]
    return table._replace(rows=rows)


def _place(file: str | None, spots: list[Spot], text: str | None) -> str | None:
    """Of those links that have this text."""
    spots = [spot for spot in spots if spot.text in (text, "")] or spots
    lines = list(dict.fromkeys(str(spot.line) for spot in spots))
    numbers = ", ".join(lines[:_LINES_SHOWN]) + "…" * (len(lines) > _LINES_SHOWN)
    where = ngettext("line %(numbers)s", "lines %(numbers)s", len(lines), numbers=numbers)
    where += " " + gettext("(%(count)s times)", count=len(spots)) if spots[1:] else ""
    return ", ".join(filter(None, [file, where])) if spots else None


def _without_age(table: Table) -> Table:
    if "age" not in table.columns:
        return table
    return table._replace(columns=dict(list(table.columns.items())[:-1]), rows=(row[:-1] for row in table.rows))


def _states(report: Report) -> list[Total]:
    """Totals by state. Failed URLs are split into those in the Broken table, and the unlinked or unverified rest."""
    states = [total for total in report.totals["state"] if total.value not in _FAILED]
    states += [Total("broken", report.ages.total(), 0), Total(_BESIDES, report.failed_besides, 0)]
    return sorted((total for total in states if total.urls > 0), key=lambda total: -total.urls)


def _bars(name: str, totals: list[Total]) -> list[Bar]:
    if name == "status" and len(totals) > _BARS:
        totals = sorted(totals, key=lambda total: -total.urls)
    head, rest = (totals, []) if len(totals) <= _BARS else (totals[: _BARS - 1], totals[_BARS - 1 :])
    bars = [_bar(name, total) for total in head]
    if rest:
        others = gettext("%(count)s others", count=len(rest))
        label = f"{rest[0].value}–{rest[-1].value}" if name == "depth" else others
        bars.append(Bar(label, label, sum(total.urls for total in rest), "quiet"))
    return bars


def _bar(name: str, total: Total) -> Bar:
    label = str(total.value)
    if name == "reason":
        reason = Reason(label)
        return Bar(label, str(Cause(reason, reason.setting)), total.urls, "quiet")
    shown = gettext(label) if name == "state" or label == NOT_STATED else label
    return Bar(shown, shown, total.urls, _TONES.get({"status": label[0], "state": label}.get(name, ""), ""))


def _data(shown: list[Table], spellings: dict[str, str]) -> Iterator[str]:
    """The tables as JSON. One broken link may be on every page, so lists hold indexes into a `pool` of strings."""
    pool: dict[str, int] = {}

    def member(value: Any) -> Any:
        if isinstance(value, tuple):
            return [pool.setdefault(text, len(pool)) if text else None for text in value]
        return pool.setdefault(value, len(pool))

    def cell(value: Any) -> Any:
        return list(map(member, value)) if isinstance(value, list) else value

    yield '{"tables": ['
    for number, table in enumerate(shown):
        about: dict[str, Any] = {"name": table.name, "title": table.title, "note": table.note, "columns": table.columns}
        about["headings"] = [gettext(HEADINGS[name]) for name in table.columns]
        about["optional"] = table.name in _ONLY_IF_FOUND
        yield f'{"," if number else ""}{{"about": {to_json(about)}, "rows": [\n'
        rows, separator = iter(table.rows), ""
        has_list = not {"urls", "path", "links"}.isdisjoint(table.columns.values())
        kept = islice(rows, MAX_ROWS)
        while some := [list(map(cell, row)) if has_list else row for row in islice(kept, _ROWS_AT_ONCE)]:
            yield f"{separator}{to_json(some)[1:-1]}\n"
            separator = ","
        yield f'], "omitted": {sum(1 for _ in rows)}}}'
    yield f'], "words": {to_json(script_words())},'
    yield f'"spellings": {to_json(list(spellings.items()))}, "pool": {to_json(list(pool))}}}'


def html_report(catalogue: Catalogue, *, root: str | None = None) -> str:
    """One self-contained page. Its style and script are inline, and it loads nothing."""
    return "".join(html_pieces(Report(catalogue), root=root))
