"""`--fail-on`: the findings that are to fail a build."""

from collections.abc import Iterator

from crawler_project.config.values import shown
from crawler_project.errors import BadSetting
from crawler_project.report.kinds import AUDITED
from crawler_project.report.report import Report

FOUND = 4  # the exit status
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
