"""An audit's findings, one for each place that has to be mended."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crawler_project.report.kinds import AUDITED, BROKEN, Kind
from crawler_project.report.report import Report
from crawler_project.report.rows import Finding
from crawler_project.report.sources import Spot
from crawler_project.web.roles import ASSET, CANONICAL, NO_ALT, PAGE

# `sitemap_broken` is left out, so that nothing in `broken` is reported twice.
KINDS = {kind.key: kind for kind in (BROKEN, *AUDITED) if kind.key != "sitemap_broken"}
_LEVELS = dict.fromkeys(("broken", "anchors", "soft_404", "malformed"), "error") | {"mixed_content": "warning"}
_WRITTEN_AS = {"missing_alt": NO_ALT, "canonicals": CANONICAL, "mixed_content": ASSET}
_PROBLEMS = {"anchors": "no such anchor", "malformed": "not a valid URL", "mixed_content": "loaded over http"}


class Fault(NamedTuple):
    kind: str  # a key of the report
    level: str  # error, warning or note
    url: str
    problem: str
    page: str  # the page that needs the fix
    file: str | None = None  # the page's, if a folder was audited
    line: int | None = None  # None if the source does not show it, as when a script made the link
    column: int | None = None
    text: str = ""  # the link's
    is_outside: bool = False  # the URL is another site's
    dead_host: str | None = None  # the external host, if the fault is that it is down


def level_of(key: str) -> str:
    return _LEVELS.get(key, "note")


def faults(report: Report) -> list[Fault]:
    """The gravest kinds first, and in each the site's own URLs. Each page is read once."""
    stated = [one for kind in KINDS.values() for one in _of_kind(report, kind)]
    by_page = defaultdict(list)
    for number, (fault, _) in enumerate(stated):
        by_page[fault.page].append(number)
    spots = {number: _spots(report, *stated[number]) for numbers in by_page.values() for number in numbers}
    return [
        fault._replace(
            url=report.shown(fault.url), page=report.shown(fault.page), file=report.file_of(fault.page),
            line=spot.line, column=spot.column, text=spot.text if spot.line else fault.text,
        )
        for number, (fault, _) in enumerate(stated)
        for spot in spots[number] or [Spot()]
    ]  # fmt: skip


def _of_kind(report: Report, kind: Kind) -> Iterator[tuple[Fault, str | None]]:
    """Each with the URL that its page names, if the fault is in a link."""
    for found in report.faults() if kind is BROKEN else report.listed(kind.key):
        problem = found.get("problem") or _PROBLEMS.get(kind.key) or kind.title.lower()
        if shared := found.get("title") or found.get("description"):
            problem += f": {shared}"
        fault = Fault(kind.key, level_of(kind.key), found["url"], problem, "")
        fault = fault._replace(is_outside=report.is_outside(fault.url), dead_host=report.dead_host(found))
        for page, named, text in _places(kind, found):
            yield fault._replace(url=fault.url if named else page, page=page, text=text or ""), named


def _places(kind: Kind, found: Finding) -> Iterable[tuple[str, str | None, str | None]]:
    if found.get("links"):
        texts = {(link["page"], link["url"]): link["text"] for link in found["links"]}  # `_spots` finds each wording
        return ((*link, text) for link, text in texts.items())
    if found.get("referrers") and kind.key != "orphans":
        return ((page, found["url"], None) for page in found["referrers"])
    return ((page, None, None) for page in found.get("pages", [found["url"]]))


def _spots(report: Report, fault: Fault, named: str | None) -> list[Spot]:
    if named:
        return report.source(fault.page).spots(named, _WRITTEN_AS.get(fault.kind, PAGE | ASSET))
    if fault.kind.startswith("repeated_"):
        return [report.source(fault.page).spot_of(fault.kind.removeprefix("repeated_")[:-1])]
    return [Spot(1, 1)]  # the fault concerns the whole page
