"""Keeps bot checks, login walls and error pages from being saved as the real page. classify/ recognises them."""

from crawler_project.classify import bot_check, judge
from crawler_project.classify.error_page import data_says_error, says_error
from crawler_project.classify.judge import Judgement, Shown
from crawler_project.crawling.crawl import Crawl
from crawler_project.crawling.findings import has_content, location_of
from crawler_project.crawling.visit import Findings, Visit
from crawler_project.extract.fingerprints import words_of
from crawler_project.store.captures import Capture
from crawler_project.store.names import DOM_TYPE, dom_name
from crawler_project.store.records import Outcome, State, Task, header
from crawler_project.web import urls
from crawler_project.web.encoding import decode_html
from crawler_project.web.media import HTML
from crawler_project.web.patterns import lazy
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.roles import DATA, SITEMAP
from crawler_project.web.text import printable

# Cheap tests that spare most pages a closer look.
_MOST_LINKS = 12  # a page with more text links than this is not taken for a bot check
_SMALL = 5000  # bytes, of a bare error message
_STAMP = lazy(rb"(?=[!-~]*\d)[!-~]++")  # a word with a digit
_TEMPORARY = (302, 303, 307)


class HoldBack:
    """Reads ALLOW_SAME_ANSWER."""

    def __init__(self, crawl: Crawl) -> None:
        self._bodies, self._accepts_all = crawl.bodies, crawl.options.allow_same_answer
        self._worker = crawl.worker

    async def stop_at_bot_check(self, visit: Visit, found: Findings) -> Findings | Outcome:
        task, capture, body = visit.task, found.capture, found.capture.body
        is_accepted = capture.status == 200 and (self._accepts_all or body.sha256 == task.sha256)
        if is_accepted or task.roles == SITEMAP or len(found.links.texts) > _MOST_LINKS:
            return found
        is_readable = (capture.media_type in HTML or capture.status >= 400) and body.size <= bot_check.LARGEST
        name = bot_check.bot_check_in(capture.status, capture.headers, body.read() if is_readable else b"")
        return visit.outcome_for(State.FAILED, Cause(Reason.BOT_CHECK, printable(name))) if name else found

    async def stop_at_stand_in(self, visit: Visit, found: Findings) -> Findings | Outcome:
        """Holds back an error page, a login wall and the like. An accepted page may still pin the earlier copy."""
        judgement = await self._judge(visit.task, found)
        if self._accepts_all:
            return found._replace(loses_text=judgement.loses_text or bool(judgement.stands_in))
        if judgement.stands_in:
            return _held_back(visit.task, found, judgement, visit.elapsed)
        if judgement.loses_text or judgement.swap:
            return found._replace(loses_text=judgement.loses_text, swap=judgement.swap)
        return found

    async def _judge(self, task: Task, found: Findings) -> Judgement:
        served, seen = found.capture, found.seen.capture
        if not has_content(served.status):
            return _judge_redirect(task, served) if task.path else Judgement()
        if task.roles == SITEMAP:
            return Judgement()
        is_unchanged = seen.body.sha256 == (task.dom_sha256 if found.dom else task.sha256) and task.path
        if is_unchanged:
            return Judgement()
        if served.media_type not in HTML:
            return _judge_data(task, served) if task.path else Judgement()
        title = found.seen.facts.title
        if not task.path:
            is_untold = not title or task.hops  # at the end of a redirect, a notice may have any title
            may_be_one = says_error(title or "") or (is_untold and seen.body.size < _SMALL)
            return judge.judge_first(task.url, _shown(seen, title)) if may_be_one else Judgement()
        if task.content_type not in HTML:
            # A page may replace data that a script fetched from the same URL.
            return Judgement() if task.roles & DATA else judge.judge_file(_shown(seen, title))
        return await self._judge_change(task, found)

    async def _judge_change(self, task: Task, found: Findings) -> Judgement:
        if task.dom_sha256:
            path, digest, content_type = dom_name(task.url), task.dom_sha256, DOM_TYPE
        else:
            path, digest, content_type = task.path or "", task.sha256 or "", header(task.headers, "Content-Type")
        saved = await self._bodies.off_reactor(task.size or 0, self._bodies.read_current, path, digest)
        seen = found.seen
        # Any answer is better than a damaged file. And many sites change only a time or a token.
        if saved is None or not _lacks_words(saved, seen.capture.body.read()):
            return Judgement()
        old = Shown.of(decode_html(saved, content_type, task.url), task.title)
        trouble = await self._trouble(found) if task.dom_sha256 else None
        return judge.judge_change(task.url, old, _shown(seen.capture, seen.facts.title), trouble=trouble)

    async def _trouble(self, found: Findings) -> str | None:
        """What went wrong during rendering, if anything, that could explain missing text."""
        if (note := found.facts.problem) and note.reason in (Reason.UNRENDERED, Reason.CALL_FAILED, Reason.UNSENT):
            return f"its call to {note.detail} was not sent" if note.reason == Reason.UNSENT else note.detail
        # Only a new refusal counts: many apps ask who the user is, and are refused on every visit.
        refused = {found.links.name_of(url): size for url, size in found.refused}
        known = await self._worker.look_up(list(refused))
        for url, size in refused.items():
            if url not in known or (known[url].path and known[url].size != size):
                return f"its request for {url.partition('?')[0][:200]} was refused"
        return None


def _lacks_words(old: bytes, new: bytes) -> bool:
    """Whether `new` lost a word that has no digit. A quick test before the slower `judge_change`."""
    return any(not _STAMP.fullmatch(word) for word in set(words_of(old)).difference(words_of(new)))


def _held_back(task: Task, found: Findings, judgement: Judgement, elapsed: float | None) -> Outcome:
    """The saved copy and its links stay. A page that is gone keeps its fingerprint, in case all others say the same."""
    status, detail = found.capture.status, printable(judgement.stands_in or "")
    if judgement.is_gone:
        return Outcome(task, State.GONE, Cause(Reason.SOFT_404, detail), status, elapsed, answer=found.answer)
    return Outcome(task, State.FAILED, Cause(Reason.HELD_BACK, detail), status, elapsed)


def _shown(capture: Capture, title: str | None) -> Shown:
    return Shown.of(decode_html(capture.body.read(), capture.header("Content-Type"), capture.url), title)


def _judge_data(task: Task, capture: Capture) -> Judgement:
    size = capture.body.size
    if task.size and not size:
        return Judgement("it is empty")
    has_failed = size < min(_SMALL, task.size or 0) and data_says_error(capture.body.read())
    return Judgement("its data tells of an error" if has_failed else None)


def _judge_redirect(task: Task, capture: Capture) -> Judgement:
    target = urls.resolve(location_of(capture), capture.url) if capture.status in _TEMPORARY else None
    return judge.judge_redirect(task.url, target) if target and target.startswith(urls.WEB) else Judgement()
