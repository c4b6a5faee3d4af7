"""The report on one screen."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from rich.cells import cell_len
from rich.text import Text

from crawler_project.report.kinds import OF_LINKS, OF_PAGES
from crawler_project.report.report import Finding, Report
from crawler_project.system import screen
from crawler_project.web import urls
from crawler_project.web.text import counted, printable, shown_url, size_in_words

_LABEL = 11  # columns
_MOST_ROWS = 10  # of one section, however tall the screen
_LEAST_EXAMPLES = 3  # of broken links
_TOTALS = {"status": "Status", "type": "Types", "depth": "Depths", "host": "Hosts", "reason": "Skipped"}
_FOOTER = "In full: sitecrawl report --html FILE, --csv DIR or --json"


@dataclass
class _Section:
    """One row, and as many more as the screen has room for. A higher `weight` gets more of the room."""

    label: str
    rows: list[str]
    style: str = "bold"
    weight: float = 1.0
    shown: int = 1
    least: int = 1  # example rows to show, even if informational sections must be dropped for them


def print_report(report: Report) -> None:
    console = screen.console()
    layout = _Screen(report, max(console.width, 40) - _LABEL)
    head, sections = layout.head(), layout.sections()
    # Two blank lines, the footer, and the next prompt.
    room = min(console.height, 24 if not console.is_terminal else 60) - len(head) - 4
    _make_room(sections, room)
    _share_out(sections, room)
    lines = [*head, Text()]
    for section in sections:
        rows = section.rows[: section.shown]
        lines += [_labelled("" if index else section.label, row, section.style) for index, row in enumerate(rows)]
    for line in [*lines, Text(), Text(_FOOTER, "dim")]:
        console.print(line, no_wrap=True, overflow="ellipsis")


def _labelled(label: str, text: str, style: str = "bold") -> Text:
    return Text.assemble((label.ljust(_LABEL), style), text)


def _make_room(sections: list[_Section], room: int) -> None:
    """Drops informational sections (weight below 2) from the end, until the examples of problems fit."""
    wanted = sum(min(len(s.rows) - 1, s.least) for s in sections if s.weight >= 2)
    while len(sections) + wanted > room and sections[-1].weight < 2:
        sections.pop()


def _share_out(sections: list[_Section], room: int) -> None:
    """Hands out the spare rows one at a time: first each problem's minimum, then in proportion to weight."""
    for _ in range(room - len(sections)):
        if wanting := [section for section in sections if section.shown < len(section.rows)]:
            first = [section for section in wanting if section.weight >= 2 and section.shown <= section.least]
            min(first or wanting, key=lambda section: section.shown / section.weight).shown += 1


class _Screen:
    def __init__(self, report: Report, width: int) -> None:
        self._report, self._width = report, width
        self._origin = urls.origin_of(report.seeds[0])

    def head(self) -> list[Text]:
        report, summary = self._report, self._report.summary
        seeds = shown_url(report.seeds[0]) + (f" and {len(report.seeds) - 1:,} more" if report.seeds[1:] else "")
        ended = (summary["finished_at"] or "")[:16].replace("T", " ")
        run = f"finished {ended} UTC" if ended else f"not finished, {counted(summary['queued'], 'URL')} queued"
        if besides := report.failed_besides:  # the crawl counted them, and `Broken` does not
            run += f"; also failed: {besides:,} unlinked or unverified"
        others = summary["files"] - summary["pages"] - summary["images"]
        saved = ", ".join(map(counted, (summary["pages"], summary["images"], others), ("page", "image", "other file")))
        # One language, or none that is stated, is not worth a line of the screen.
        totals = _TOTALS | ({"language": "Languages"} if report.totals["language"][1:] else {})
        return [
            _labelled("Crawl of", seeds),
            _labelled(f"Run {summary['run']}", run, "bold" if ended else "bold yellow"),
            _labelled("Saved", f"{saved} ({size_in_words(summary['bytes'])}); {counted(summary['urls'], 'URL')} met"),
            *(_labelled(label, self._totals(name)) for name, label in totals.items()),
        ]

    def _totals(self, name: str) -> str:
        return self._joined([printable(f"{total.value}: {total.urls:,}") for total in self._report.totals_now[name]])

    def _joined(self, parts: list[str]) -> str:
        for kept in range(min(len(parts), self._width // 4), 0, -1):
            line = "   ".join(parts[:kept] + [f"+{len(parts) - kept:,} more"] * (kept < len(parts)))
            if kept == 1 or cell_len(line) <= self._width:
                return line
        return "none"

    def sections(self) -> list[_Section]:
        report = self._report
        broken = self._broken_rows()
        ages = self._ages() if broken[1:] and report.run.number > 1 else []
        broken[1:1] = ages
        sections = [
            _Section(
                "Broken", broken, "bold red" if broken[1:] else "bold", weight=4, least=_LEAST_EXAMPLES + len(ages)
            ),
            *self._mended(),
            *self._audited(),
            _Section("Redirects", self._listed(report.redirects(), self._redirect, "chain"), weight=1.5),
            _Section("Identical", self._listed(report.duplicates(), self._group, "group"), weight=1.5),
        ]
        if report.near_duplicates is not None:
            sections.append(_Section("Similar", self._listed(report.near_duplicates, self._group, "group")))
        return [
            *sections,
            _Section("Changes", self._changes(), weight=1.5),
            self._best("Largest", report.largest, lambda found: size_in_words(found["size"])),
            self._best("Slowest", report.slowest, lambda found: f"{found['elapsed']:.3f} s"),
            self._best(
                "Top pages", report.top_pages, lambda f: f"rank {f['rank']:.1f}, {counted(f['inlinks'], 'in-link')}"
            ),
        ]

    def _broken_rows(self) -> list[str]:
        """A dead host of another site takes one row, however many of its URLs are linked."""
        firsts: dict[str, Finding] = {}
        counts = Counter[str]()
        for fault in self._report.faults():
            key = self._report.dead_host(fault) or fault["url"]
            if key in firsts or len(firsts) < _MOST_ROWS:
                firsts.setdefault(key, fault)
                counts[key] += 1
        rows = [
            printable(f"{fault['reason']}: {key}, {counts[key]:,} URLs") if counts[key] > 1 else self._broken(fault)
            for key, fault in firsts.items()
        ]
        return [counted(self._report.ages.total(), "URL") if rows else "none", *rows]

    def _mended(self) -> Iterator[_Section]:
        if mended := self._report.mended:
            rows = self._listed(mended, lambda found: self._fitted(f"{{}}  {found['how']}", found["url"]), "URL")
            yield _Section("Mended", rows, "bold green", weight=2, least=0)

    def _ages(self) -> list[str]:
        ages = self._report.ages
        return [] if ages[None] else [f"{ages[True]:,} new in this run, {ages[False]:,} known before"]

    def _audited(self) -> Iterator[_Section]:
        report = self._report
        unchecked = []
        if report.unchecked:
            unchecked.append(f"{counted(report.unchecked, 'outside link')}; to check, crawl with -s CHECK_LINKS=True")
        if report.unfollowed_in_words:
            unchecked.append(f"{report.unfollowed_in_words} (FOLLOW_ACTIONS, FOLLOW_VIEWS)")
        if unchecked:
            yield _Section("Unchecked", unchecked, "bold yellow", weight=2)
        for kind in OF_LINKS:
            if (rows := self._listed(report.listed(kind.key), self._linked, "URL"))[1:]:
                yield _Section(kind.title, rows, "bold yellow" if kind.key == "unverified" else "bold red", weight=2)
        counts = ((kind.title.lower(), sum(1 for _ in report.listed(kind.key))) for kind in OF_PAGES)
        if parts := [f"{title}: {count:,}" for title, count in counts if count]:
            yield _Section("Pages", [self._joined(parts)], weight=2)

    @staticmethod
    def _listed(findings: Iterable[Any], describe: Callable[[Any], str], noun: str) -> list[str]:
        rest: Iterator[Any] = iter(findings)
        rows = list(map(describe, islice(rest, _MOST_ROWS)))
        return [counted(len(rows) + sum(1 for _ in rest), noun), *rows] if rows else ["none"]

    def _best(self, label: str, findings: list[Finding], measure: Callable[[Finding], str]) -> _Section:
        measures = [measure(found) for found in findings[: _MOST_ROWS // 2]]
        width = max(map(len, measures), default=0)
        rows = [self._fitted(f"{m:<{width}}  {{}}", f["url"]) for m, f in zip(measures, findings, strict=False)]
        return _Section(label, rows or ["none"], weight=0.5)

    def _broken(self, fault: Finding) -> str:
        problem = fault["reason"] if fault["reason"] not in (None, "http-error") else fault["status"]
        if fault["new"] and self._report.run.number > 1:
            problem = f"new {problem}"
        if not fault["referrers"]:
            return self._fitted(f"{problem}  {{}}  (a seed)", fault["url"])
        return self._linked(fault, f"{problem}  ")

    def _linked(self, found: Finding, problem: str = "") -> str:
        """The URL as it was linked, where it ends, the page, and if there is room the link's text."""
        link, others = found["links"][0], len(found["referrers"]) - 1
        way = dict.fromkeys((link["url"], found["url"]))
        form = f"{problem}{' -> '.join(['{}'] * len(way))}  on {{}}" + (f" +{others:,}" if others else "")
        line = self._fitted(form, *way, link["page"])
        text = f"  “{printable(link['text'])}”" if link["text"] else ""
        # Prefer the absolute URL if it fits, since terminals make it clickable.
        whole = f"{problem}{self._origin}{line[len(problem) :]}" if line.startswith(f"{problem}/") else line
        return next((shown for shown in (whole + text, whole, line + text) if cell_len(shown) <= self._width), line)

    def _redirect(self, found: Finding) -> str:
        remark = "loop" if found["loop"] else counted(len(found["chain"]) - 1, "hop")
        return self._fitted(f"{{}} -> {{}}  ({remark})", found["url"], found["chain"][-1])

    def _group(self, group: list[str]) -> str:
        return self._fitted("{}  {}" + (f" +{len(group) - 2:,}" if group[2:] else ""), *group[:2])

    def _changes(self) -> list[str]:
        if self._report.run.number == 1:
            return ["first run; nothing to compare with"]
        changed = self._report.findings.changed
        counts = ", ".join(f"{sum(1 for _ in changed(change)):,} {change}" for change in self._report.changes)
        examples = ((change, url) for change in reversed(self._report.changes) for url in islice(changed(change), 3))
        return [counts, *(self._fitted(f"{change}  {{}}", url) for change, url in examples)]

    def _fitted(self, form: str, *addresses: str) -> str:
        """Fills `form` with URLs: on the seed's host only their paths, and cut at the front if they are too long."""
        shown = [
            shown_url(url[len(self._origin) :] if url.startswith(self._origin + "/") else url) for url in addresses
        ]
        room = max(self._width - len(form) + 2 * len(shown), 8 * len(shown))
        shown = [text if len(text) <= room else "…" + text[-room:] for text in shown]
        while sum(map(cell_len, shown)) > room:
            longest = shown.index(max(shown, key=cell_len))
            shown[longest] = "…" + shown[longest][2:]
        return form.format(*shown)
