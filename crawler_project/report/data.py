"""The report as JSON, written piece by piece."""

from collections.abc import Iterator
from typing import Any

from crawler_project.report.kinds import AUDITED
from crawler_project.report.report import Report
from crawler_project.web.text import to_json


def json_pieces(report: Report) -> Iterator[str]:
    content = report.summary | {
        "totals": {name: {str(t.value): t.urls for t in totals} for name, totals in report.totals.items()},
        "broken": report.broken(),
        "newly_broken": report.listed("newly_broken"),
        "mended": report.listed("mended"),
        "broken_seeds": report.broken_seeds(),
        **{kind.key: report.listed(kind.key) for kind in AUDITED},
        "unchecked": report.unchecked,
        "unfollowed": report.unfollowed,
        "redirects": report.redirects(),
        "duplicates": report.duplicates(),
        "near_duplicates": report.near_duplicates,
        "largest": iter(report.largest),
        "slowest": iter(report.slowest),
        "top_pages": iter(report.top_pages),
        "folders": report.folders.listed(),
        "languages": report.languages(),
        "changes": {change: report.findings.changed(change) for change in report.changes},
    }
    yield from _pieces(content, "\n")
    yield "\n"


def _pieces(value: Any, newline: str) -> Iterator[str]:
    """A line for each key, and for each member of a streamed list."""
    inner, separator = newline + "  ", ""
    if isinstance(value, dict):
        yield "{"
        for key, member in value.items():
            yield f"{separator}{inner}{to_json(key)}: "
            yield from _pieces(member, inner)
            separator = ","
        yield f"{newline if separator else ''}}}"
    elif isinstance(value, Iterator):
        yield "["
        for member in value:
            yield separator + inner + to_json(member)
            separator = ","
        yield f"{newline if separator else ''}]"
    else:
        yield to_json(value)
