"""An audit on the terminal. URLs and places are never cut, so that they can be clicked and searched for."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from crawler_project.report.faults import KINDS, Fault
from crawler_project.web.text import counted, printable, shown_url

_PLACES = 5  # of one URL
_URLS = {"error": 200, "warning": 20}  # of one kind
_HEADINGS = {"broken": "Broken links", "anchors": "Missing anchors", "soft_404": "Soft 404s"}
_STYLES = {"error": "bold red", "warning": "bold yellow"}


def listing(faults: list[Fault]) -> Iterator[tuple[str, str]]:
    """Lines with their styles. The site's own faults come first."""
    sections: dict[str, dict[str, list[Fault]]] = defaultdict(lambda: defaultdict(list))
    for fault in sorted(faults, key=lambda fault: fault.is_outside):
        if fault.level != "note":
            heading = _HEADINGS.get(fault.kind, KINDS[fault.kind].title)
            heading += " to other sites" * (fault.is_outside and fault.kind == "broken")
            sections[heading][fault.dead_host or fault.url].append(fault)
    for heading, groups in sections.items():
        level = next(iter(groups.values()))[0].level
        yield heading, _STYLES[level]
        for group in list(groups.values())[: _URLS[level]]:
            yield from _group(group)
        if len(groups) > _URLS[level]:
            yield f"  and {len(groups) - _URLS[level]:,} more", "dim"
        yield "", ""
    if notes := Counter(KINDS[fault.kind].title.lower() for fault in faults if fault.level == "note"):
        yield "Notes: " + ", ".join(f"{title} {count:,}" for title, count in notes.items()), ""


def _group(group: list[Fault]) -> Iterator[tuple[str, str]]:
    first, pages = group[0], counted(len({fault.page for fault in group}), "page")
    if first.dead_host and (count := len({fault.url for fault in group})) > 1:
        yield f"  {printable(first.dead_host)}  {printable(first.problem)}: {count:,} URLs on {pages}", "bold"
        return
    yield f"  {shown_url(first.url)}  {printable(first.problem)}", "bold"
    for fault in group[:_PLACES]:
        yield f"    {_place(fault)}" + (f"  “{printable(fault.text)}”" if fault.text else ""), ""
    if group[_PLACES:]:
        yield f"    and {len(group) - _PLACES:,} more; {len(group):,} in all, on {pages}", "dim"


def _place(fault: Fault) -> str:
    if fault.file:
        return printable(fault.file) + (f":{fault.line}:{fault.column}" if fault.line else "")
    return shown_url(fault.page) + (f"  line {fault.line}" if fault.line else "")
