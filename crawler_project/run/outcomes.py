"""From a task's findings to its outcome, and to the item of a body that is kept."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime

from crawler_project.items import SavedFile
from crawler_project.net.faults import status_refusal
from crawler_project.run.reader import Findings, has_content, location_of
from crawler_project.store.captures import Capture
from crawler_project.store.names import file_name
from crawler_project.store.records import Outcome, State, Task
from crawler_project.web import urls
from crawler_project.web.reasons import NOTES, Reason, Refusal
from crawler_project.web.roles import SITEMAP
from crawler_project.web.text import as_lines


def outcome_of(task: Task, found: Findings, elapsed: float | None, *, kept: bool) -> Outcome:
    """As it stands before any file is written."""
    capture, links = found.capture, found.links
    # An error page says nothing of the links of the copy that is kept.
    kinds = links.kinds if capture.status < 400 or not task.path else None
    outcome = Outcome(
        task, *_verdict(task, found, kept), capture.status, elapsed, capture.media_type or None, links=kinds,
        answer=found.answer if kept or not capture.media_type else None, texts=links.texts, read_as=found.read_as,
        has_stored_links=links.are_stored,
        fragments={url: as_lines(names) for url, names in links.fragments.items() if names},
    )  # fmt: skip
    if outcome.state != State.REDIRECT:
        return outcome
    target = next(iter(links.kinds))
    spelling = urls.without_userinfo(urls.resolve(location_of(capture), capture.url) or "").partition("#")[0]
    return replace(outcome, location=target, href=spelling if target == task.url else None)


def _verdict(task: Task, found: Findings, kept: bool) -> tuple[State, Refusal | None]:
    capture, status = found.capture, found.capture.status
    if has_content(status):
        return _of_content(task, found, kept)
    if location_of(capture):
        if not found.links.kinds:
            return State.BROKEN, Refusal(Reason.INVALID, "it redirects to a script or to data")
        return State.REDIRECT, Refusal(Reason.SETS_COOKIE) if capture.values("Set-Cookie") else None
    if status in (204, 205):
        return State.SKIPPED, Refusal(Reason.NO_CONTENT)
    if task.roles == SITEMAP:
        return State.SKIPPED, Refusal(Reason.NO_SITEMAP, status_refusal(status).detail)
    return State.FAILED if status >= 500 else State.BROKEN, status_refusal(status)


def _of_content(task: Task, found: Findings, kept: bool) -> tuple[State, Refusal | None]:
    if found.facts.problem:
        return State.READ if kept or found.facts.problem.reason in NOTES else State.SKIPPED, found.facts.problem
    if task.roles == SITEMAP and not found.links.kinds:
        return State.SKIPPED, Refusal(Reason.NO_SITEMAP)
    if found.links.overflowed:
        return State.READ, Refusal(Reason.LINK_COUNT)
    return State.READ, None if kept or task.roles & SITEMAP else Refusal(Reason.TYPE, found.capture.media_type)


def item_of(task: Task, capture: Capture, title: str | None, fields: Iterable[str]) -> SavedFile:
    return SavedFile(
        url=task.url,
        status=capture.status,
        content_type=capture.media_type,
        depth=task.depth,
        path=file_name(task.url, capture.media_type),
        size=capture.body.size,
        sha256=capture.body.sha256,
        title=title,
        fetched_at=datetime.now(UTC).isoformat(timespec="milliseconds"),
        fields={name: [] for name in fields},
    )
