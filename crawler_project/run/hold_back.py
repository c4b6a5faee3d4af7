"""Keeps an answer that is not the page from taking the page's place. classify/ is the judge."""

from crawler_project.classify import bot_check, judge
from crawler_project.classify.error_page import is_error_url, says_error
from crawler_project.classify.judge import Shown, Verdict
from crawler_project.policy.account import is_sign_in_url
from crawler_project.run._findings import Findings, has_content, location_of
from crawler_project.run.crawl import Crawl
from crawler_project.store.captures import Capture
from crawler_project.store.names import dom_name
from crawler_project.store.records import Outcome, State, Task, header
from crawler_project.web import urls
from crawler_project.web.encoding import decode_html
from crawler_project.web.media import HTML
from crawler_project.web.reasons import Reason, Refusal
from crawler_project.web.roles import DATA, SITEMAP
from crawler_project.web.text import printable

# Most pages show by these that they need no closer look.
_MOST_LINKS = 12  # with words, on a bot check
_SMALL = 5000  # bytes, of an error message that has no title, or that may be larger than the page that it replaces
_TEMPORARY = (302, 303, 307)


class HoldBack:
    """Reads ALLOW_SAME_ANSWER."""

    def __init__(self, crawl: Crawl) -> None:
        self._bodies, self._accepts_all = crawl.bodies, crawl.options.allow_same_answer

    def bot_check(self, task: Task, found: Findings) -> Refusal | None:
        """Ask before rendering, so that the check's scripts never run."""
        capture, body = found.capture, found.capture.body
        is_accepted = capture.status == 200 and (self._accepts_all or body.sha256 == task.sha256)
        if is_accepted or task.roles == SITEMAP or len(found.links.texts) > _MOST_LINKS:
            return None
        is_readable = (capture.media_type in HTML or capture.status >= 400) and body.size <= bot_check.LARGEST
        name = bot_check.bot_check_in(capture.status, capture.headers, body.read() if is_readable else b"")
        return Refusal(Reason.BOT_CHECK, printable(name)) if name else None

    async def judge(self, task: Task, found: Findings) -> Verdict:
        verdict = await self._verdict(task, found)
        return Verdict(loses_text=verdict.loses_text) if self._accepts_all else verdict

    async def _verdict(self, task: Task, found: Findings) -> Verdict:
        served, seen = found.capture, found._seen.capture
        if not has_content(served.status):
            return _judge_redirect(task, served) if task.path else Verdict()
        if task.roles == SITEMAP or (seen.body.sha256 == (task.dom_sha256 if found.dom else task.sha256) and task.path):
            return Verdict()
        if served.media_type not in HTML:
            return Verdict("it is empty" if task.size and not served.body.size else None)
        title = found._seen.facts.title
        if not task.path:
            may_be_one = says_error(title) if title else seen.body.size < _SMALL
            return judge.judge_first(task.url, _shown(seen, title)) if may_be_one else Verdict()
        if task.content_type not in HTML:
            # What a script got there gives way to the page.
            return Verdict() if task.roles & DATA else judge.judge_file(_shown(seen, title))
        has_grown = title == task.title and seen.body.size >= max(task.size or 0, _SMALL) and not task.dom_sha256
        if has_grown or not (old := await self._saved(task)):
            return Verdict()
        return judge.judge_change(old, _shown(seen, title), trouble=_trouble(found) if task.dom_sha256 else None)

    async def _saved(self, task: Task) -> Shown | None:
        """None if its file is damaged, when any answer is better."""
        if task.dom_sha256:
            path, digest, content_type = dom_name(task.url), task.dom_sha256, "text/html; charset=utf-8"
        else:
            path, digest, content_type = task.path or "", task.sha256 or "", header(task.headers, "Content-Type")
        body = await self._bodies._off_reactor(task.size or 0, self._bodies.read_current, path, digest)
        return None if body is None else Shown.of(decode_html(body, content_type, task.url), task.title)


def held_back(task: Task, found: Findings, verdict: Verdict, elapsed: float | None) -> Outcome:
    """The saved copy and its links stay. A page that is gone keeps its fingerprint, in case all others say the same."""
    status, detail = found.capture.status, printable(verdict.stands_in or "")
    if verdict.is_gone:
        return Outcome(task, State.GONE, Refusal(Reason.SOFT_404, detail), status, elapsed, answer=found.answer)
    return Outcome(task, State.FAILED, Refusal(Reason.HELD_BACK, detail), status, elapsed)


def _shown(capture: Capture, title: str | None) -> Shown:
    return Shown.of(decode_html(capture.body.read(), capture.header("Content-Type"), capture.url), title)


def _trouble(found: Findings) -> str | None:
    note = found.facts.problem
    if note and note.reason in (Reason.UNRENDERED, Reason.UNSENT):
        return note.detail if note.reason == Reason.UNRENDERED else f"its POST to {note.detail} was not sent"
    return "one of its requests was refused" if found.was_refused else None


def _judge_redirect(task: Task, capture: Capture) -> Verdict:
    """A saved page that now leads to a sign-in form or an error has not moved."""
    target = urls.resolve(location_of(capture), capture.url) if capture.status in _TEMPORARY else None
    if not (target and target.startswith(urls.WEB)):
        return Verdict()
    place = target.partition("?")[0]
    is_gate = is_sign_in_url(target) and not is_sign_in_url(task.url)
    return Verdict(f"it redirects to {place[:200]}" if is_gate or is_error_url(place) else None)
