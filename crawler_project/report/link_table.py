"""Every link of the crawl, as a table that is read while it is written."""

from functools import cache

from crawler_project.report.report import Report
from crawler_project.report.tables import Table
from crawler_project.web import roles

_KINDS = {
    roles.PAGE: "link", roles.ASSET: "asset", roles.SITEMAP: "sitemap", roles.LISTED: "listed",
    roles.CANONICAL: "canonical", roles.REFRESH: "refresh",
}  # fmt: skip
_COLUMNS = {
    "source": "url", "target": "url", "kind": "text", "text": "text", "fragments": "text", "state": "text",
    "status": "code",
}  # fmt: skip


def link_table(report: Report) -> Table:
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
