"""The kinds of finding in an audit. Every form of the report, and `--fail-on`, goes by this table."""

from collections.abc import Iterator
from typing import NamedTuple

from crawler_project.config.values import shown
from crawler_project.errors import BadSetting
from crawler_project.report.report import Report

_LINKED = {"url": "url", "links": "links"}
_EXPLAINED = {"url": "url", "problem": "text", "links": "links"}
_USED = {"url": "url", "referrers": "urls"}

FOUND = 4  # the exit status


class Kind(NamedTuple):
    key: str  # in the JSON, and the name of its CSV file
    title: str
    note: str
    columns: dict[str, str]  # as in `tables.Table`


BROKEN = Kind(
    "broken", "Broken", "Links and assets that do not work, with every page that refers to them.",
    {"url": "url", "status": "code", "problem": "text", "kind": "text", "links": "links", "age": "age"},
)  # fmt: skip
OF_LINKS = (
    Kind("anchors", "Anchors", "Links to a place that the page does not have.", _LINKED),
    Kind("soft_404", "Soft 404", "Pages that are not there, though the server does not say so.", _EXPLAINED),
    Kind("malformed", "Malformed", "Links that are no valid URL, as they are written.", _LINKED),
    Kind("unverified", "Unverified", "The other side refused to say whether these work.", _EXPLAINED),
)
OF_PAGES = (
    Kind("missing_titles", "No title", "Pages without a title.", {"url": "url"}),
    Kind("repeated_titles", "Same title", "Different pages with one title.", {"title": "text", "pages": "urls"}),
    Kind("missing_descriptions", "No description", "Pages without a meta description.", {"url": "url"}),
    Kind(
        "repeated_descriptions", "Same description", "Different pages with one meta description.",
        {"description": "text", "pages": "urls"},
    ),
    Kind("missing_alt", "No alt", "Images without an alt attribute. An empty one will do for an ornament.", _USED),
    Kind("mixed_content", "Mixed content", "What https pages load over http.", _USED),
    Kind(
        "canonicals", "Bad canonical", "Canonical URLs that are broken, redirect, or are not to be indexed.",
        {"url": "url", "problem": "text", "referrers": "urls"},
    ),
    Kind(
        "sitemap_broken", "Broken in sitemap", "What a sitemap lists, and does not work.",
        {"url": "url", "problem": "text", "referrers": "urls"},
    ),
    Kind("orphans", "Orphans", "Pages that a sitemap lists, and no page links to.", _USED),
    Kind(
        "unfinished", "Not whole", "Pages of which the browser may have missed a part.",
        {"url": "url", "problem": "text"},
    ),
)  # fmt: skip
AUDITED = (*OF_LINKS, *OF_PAGES)
KEYS = (
    "broken", "newly_broken", "broken_seeds", *(kind.key for kind in AUDITED), "unchecked", "redirects", "duplicates",
    "near_duplicates", "changes",
)  # fmt: skip


def parse_keys(given: list[str], *, quick: bool) -> list[str]:
    keys = list(dict.fromkeys(key.strip() for text in given for key in text.split(",")))
    if unknown := [key for key in keys if key not in KEYS]:
        raise BadSetting(f"--fail-on: {shown(unknown[0])} is no finding. Choose from: {', '.join(KEYS)}.")
    if quick and "near_duplicates" in keys:
        raise BadSetting("--fail-on: --quick leaves out near_duplicates.")
    return keys


def failures(report: Report, keys: list[str]) -> Iterator[str]:
    for key in keys:
        if count := _count(report, key):
            yield f"{key} ({count:,})"


def _count(report: Report, key: str) -> int:
    if key == "unchecked":
        return report.unchecked
    if key == "changes":
        return sum(1 for change in report.changes for _ in report.findings.changed(change))
    return sum(1 for _ in report.listed(key))
