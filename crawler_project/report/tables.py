"""The report's findings as tables, for the HTML page and the CSV files."""

from collections.abc import Iterable
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

from crawler_project.report.kinds import AUDITED, BROKEN, Kind
from crawler_project.report.report import TOP, Finding, Report
from crawler_project.web import roles
from crawler_project.web.language import gettext

_KINDS = {
    roles.PAGE: "link", roles.ASSET: "asset", roles.SITEMAP: "sitemap", roles.LISTED: "listed",
    roles.CANONICAL: "canonical", roles.REFRESH: "refresh", roles.GUESS: "guess",
}  # fmt: skip
_COLUMNS = {
    "source": "url", "target": "url", "kind": "text", "text": "text", "fragments": "text", "state": "text",
    "status": "code",
}  # fmt: skip


class Table(NamedTuple):
    """`rows` is read once.

    A column is text, code, age, number, size, seconds, url, a list of URLs (urls or path), or links: a list of the
    page, the link's text, and the URL that it names if that is not the row's.
    """

    name: str
    title: str
    note: str
    columns: dict[str, str]
    rows: Iterable[tuple[Any, ...]]


def tables(report: Report) -> list[Table]:
    changes = ((change, url) for change in report.changes for url in report.findings.changed(change))
    found = [
        _audited(BROKEN, map(_with_age, report.faults())),
        _of(
            report.mended, "mended", gettext("Mended"), gettext("What was broken before the latest run."),
            url="url", how="text",
        ),
        *(_audited(kind, report.listed(kind.key)) for kind in AUDITED),
        _of(
            map(_redirect, report.redirects()), "redirects", gettext("Redirects"),
            gettext("Each chain, from the URL that is linked."),
            url="url", status="code", hops="number", leads_to="path", ends="text",
        ),
        _groups(
            report.duplicates(), "duplicates", gettext("Identical"), gettext("Pages that are the same, byte for byte."),
        ),
        _groups(
            report.near_duplicates or [], "near_duplicates", gettext("Similar"),
            gettext("Pages with nearly the same main text."),
        ),
        Table(
            "changes", gettext("Changes"),
            gettext("What the latest run found, against the runs before it."),
            {"change": "text", "url": "url"}, changes,
        ),
        _of(
            report.top_pages, "top_pages", gettext("Top pages"),
            gettext("The %(top)s with the highest PageRank; the average page has 1.", top=TOP),
            url="url", title="text", rank="number", inlinks="number",
        ),
        _of(
            report.largest, "largest", gettext("Largest"),
            gettext("The %(top)s largest files.", top=TOP),
            url="url", content_type="text", size="size",
        ),
        _of(
            report.slowest, "slowest", gettext("Slowest"),
            gettext("The %(top)s slowest answers.", top=TOP),
            url="url", status="code", elapsed="seconds",
        ),
        _all_urls(report),
    ]  # fmt: skip
    return [table for table in found if table.name != "near_duplicates" or report.near_duplicates is not None]


def _audited(kind: Kind, findings: Iterable[Finding]) -> Table:
    rows = (tuple(_links(found) if name == "links" else found[name] for name in kind.columns) for found in findings)
    return Table(kind.key, gettext(kind.title), gettext(kind.note), kind.columns, rows)


def _with_age(found: Finding) -> Finding:
    return found | {"age": "new" if found["new"] else found["since"] and f"known since {found['since'][:10]}"}


def _links(found: Finding) -> list[tuple[str, str | None, str | None]]:
    return [
        (link["page"], link["text"], None if link["url"] == found["url"] else link["url"]) for link in found["links"]
    ]


def _of(findings: Iterable[Finding], name: str, title: str, note: str, /, **columns: str) -> Table:
    return Table(name, title, note, columns, map(itemgetter(*columns), findings))


def _redirect(found: Finding) -> Finding:
    return found | {"status": found["statuses"][0], "hops": len(found["chain"]) - 1, "leads_to": found["chain"][1:]}


def _groups(groups: Iterable[list[str]], name: str, title: str, note: str) -> Table:
    rows = ((number, len(group), group) for number, group in enumerate(groups, 1))
    return Table(name, title, note, {"group": "code", "pages": "number", "urls": "urls"}, rows)


def _all_urls(report: Report) -> Table:
    columns = {
        "url": "url", "title": "text", "state": "text", "reason": "text", "status": "code", "content_type": "text",
        "depth": "number", "size": "size", "language": "text",
    }  # fmt: skip
    rows = report.findings.columns(list(columns))
    return Table("urls", gettext("All URLs"), gettext("Every URL that the crawl has met."), columns, rows)


def link_table(report: Report) -> Table:
    """Every link of the crawl. The rows are read while they are written."""
    rows = (
        (source, target, _in_words(kind), text, fragments and fragments.strip("\n").replace("\n", " "), *outcome)
        for source, target, kind, text, fragments, *outcome in report.structure.links()
    )
    return Table("links", "", "", _COLUMNS, rows)


@cache
def _in_words(kind: int) -> str:
    """A redirect's other bits are the roles of its source, and PAGE is implied by the last three kinds."""
    if kind & roles.REDIRECT:
        return "redirect"
    if kind & (roles.LISTED | roles.CANONICAL | roles.REFRESH) and not kind & roles.ENDORSED:
        kind &= ~roles.PAGE
    return " ".join(word for bit, word in _KINDS.items() if kind & bit)
