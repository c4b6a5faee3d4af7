"""Notices when a signed-in crawl has lost its session, so that a login wall is not saved as the page.

No single response proves the loss: a page may be forbidden, or simply look different. So a suspect response triggers
new requests for canary pages, which were seen signed in before. An image or a script's data cannot show whether the
session held, so it is saved only after a later page has proved that.
"""

import asyncio
import logging
import time

from crawler_project.auth.canaries import Canaries, Canary, SignedInHost, Status
from crawler_project.auth.login import Login
from crawler_project.classify.error_page import says_not_found
from crawler_project.classify.login_wall import Traits
from crawler_project.crawling.crawl import Crawl
from crawler_project.crawling.findings import has_content, location_of
from crawler_project.crawling.media_types import Wants
from crawler_project.crawling.visit import Findings, Visit
from crawler_project.errors import CrawlError
from crawler_project.net.errors import Aborted
from crawler_project.store.captures import Capture
from crawler_project.store.records import Outcome, State, Task
from crawler_project.web import urls
from crawler_project.web.cookies import site_of_url
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.roles import LOADED, SITEMAP

logger = logging.getLogger(__name__)

_MOST_TRIES = 6  # for one URL; after that, this URL itself is taken to end the session
# The crawl's next page proves the session at no extra cost. Responses wait for it this many seconds, or until this many
# are waiting. Then a canary is requested.
_PATIENCE, _MOST_WAITING = 5.0, 100
_TICK = 0.05  # seconds
_UNPROVED = "it answers as a missing page, and nothing shows that you are signed in; renew the session first"


def watched_host(crawl: Crawl, task: Task) -> str | None:
    """The host whose session the response depends on. For an asset on img.example.com, that is its page's host."""
    if not crawl.rules.actions.signed_in or task.roles == SITEMAP:
        return None
    scope, page = crawl.rules.scope.scope, task.referrer or ""
    if scope.has_host(task.host):
        return task.host
    shares_cookies = task.roles & LOADED and page and site_of_url(page) == site_of_url(task.url)
    return urls.host_of(page) if shares_cookies and scope.has_host(urls.host_of(page)) else None


class Session:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl, self._options, self._canaries = crawl, crawl.options, Canaries(crawl)
        self._login = (
            Login(crawl.options, crawl.admission, crawl.worker, crawl.download) if crawl.options.login_url else None
        )
        self._signed_in_at, self._has_had_a_page = 0.0, False  # time of the last sign-in; whether a page came since
        self._wants = Wants(crawl.options, crawl.rules)
        self._waiting = 0  # responses that wait for proof of the session

    async def sign_in(self) -> None:
        """Signs in if LOGIN_URL is set. No task is handed out meanwhile, nor after a failure."""
        if not self._login:
            return
        self._crawl.is_signing_in = True
        try:
            await self._login.sign_in()
        except CrawlError as error:
            self._crawl.worker.fail(error)
        except Aborted:  # if the crawl goes on anyway, the next login wall triggers another try
            self._has_had_a_page, self._crawl.is_signing_in = True, False
        else:
            if self._crawl.answers:
                self._crawl.answers.forget()  # cached responses to scripts' calls date from before the sign-in
            self._signed_in_at, self._has_had_a_page, self._crawl.is_signing_in = time.monotonic(), False, False
            self._crawl.wake()

    async def check(self, visit: Visit, found: Findings) -> Findings | Outcome:
        """Gives `found` back if the response is the URL's real content, or else the outcome that ends the visit."""
        task, seen, answered = visit.task, found.seen.capture, time.monotonic()
        if not (host := watched_host(self._crawl, task)):
            return found
        site, traits = await self._canaries.site(host, task), await self._canaries.traits_of(seen)
        is_the_form = bool(traits and traits.is_login_wall and self._canaries.is_form(task.url) and not task.hops)
        has_vanished = bool(task.path) and _is_missing(found)
        is_suspect = has_vanished or bool((task.path or not is_the_form) and self._is_suspect(task, seen, traits, site))
        status = Status(self._crawl.signed_out.get(host))
        if is_suspect and not (status.loss or self._is_outdated(visit)):
            status = await self._ask(site, task, seen, traits, answered)
        if status.loss or (is_suspect and self._is_outdated(visit)):
            return await self._recover(visit, site, status.loss or "")
        if has_vanished and not await self._may_be_gone(site, task, status):
            return visit.outcome_for(State.FAILED, Cause(Reason.HELD_BACK, _UNPROVED))
        if traits and not self._crawl.rules.is_page(task.url, task.roles):
            state, cause = self._wants.verdict_on(task, seen.media_type, Cause(Reason.NOT_ASSET))
            return visit.outcome_for(state, cause, seen.media_type)
        if is_the_form:
            return visit.outcome_for(State.SKIPPED, Cause(Reason.VIEW, "a sign-in form"))
        if traits and traits.is_login_wall:
            # If even the good pages offer to sign in, then the crawl may never have been signed in.
            is_known_member = site.shows_sign_out or site.private
            is_doubtful = not is_known_member and any(canary.traits.offers_sign_in for canary in site.recent)
            return visit.outcome_for(State.FAILED if is_doubtful else State.BROKEN, Cause(Reason.LOGIN_WALL))
        return await self._accept(site, visit, found, traits, answered) if has_content(seen.status) else found

    async def _accept(
        self, site: SignedInHost, visit: Visit, found: Findings, traits: Traits | None, answered: float
    ) -> Findings | Outcome:
        """Learns from a response that is no login wall. One that cannot show the session waits for proof of it."""
        task, self._has_had_a_page = visit.task, True
        if traits and not (traits.leads_to or _is_missing(found)):
            site.learn(canary := Canary(task.href or task.url, traits, bool(found.dom), True))
            if traits.is_signed_in or not (site.shows_sign_out or found.refused):
                site.proved_at = max(site.proved_at, visit.presented)
            if self._options.session_may_end:
                await self._canaries.look_for_a_visitor(site, canary, found.capture)
        is_unchanged = found.seen.capture.body.sha256 == (task.dom_sha256 if found.dom else task.sha256)
        if self._options.session_may_end and (not traits or found.has_called) and not is_unchanged:
            loss = await self._until_proved(site, visit, answered)
            if loss or self._is_outdated(visit):
                return await self._recover(visit, site, loss or "")
        return found

    def _is_outdated(self, visit: Visit) -> bool:
        """Whether the request was sent with an earlier session, or a new sign-in is under way."""
        return self._crawl.is_signing_in or visit.presented < self._signed_in_at

    def _is_suspect(self, task: Task, capture: Capture, traits: Traits | None, site: SignedInHost) -> bool:
        if location := location_of(capture):
            target = urls.resolve(location, capture.url) or ""
            may_be_a_gate = capture.status not in (301, 308) or task.path or self._canaries.is_form(target)
            return bool(may_be_a_gate) and target != f"{task.url}/"
        if capture.status == 404:  # some sites hide that a private page exists
            return bool(site.recent and (site.shows_sign_out or site.common))
        return capture.status in (401, 403) or bool(traits and site.doubts(traits))

    async def _may_be_gone(self, site: SignedInHost, task: Task, status: Status) -> bool:
        """Whether to believe that a saved page is gone. A site may answer 404 for all that a visitor may not see."""
        is_trusted = status.is_proved or self._options.allow_same_answer or not self._options.session_may_end
        return is_trusted or await self._canaries.session_matters(site, task)

    async def _ask(
        self, site: SignedInHost, task: Task, suspect: Capture | None, traits: Traits | None, since: float
    ) -> Status:
        """Asks the canaries. One check serves all the answers that came before it."""
        while True:
            if not site.check or (site.check.done() and site.checked_at < since):
                site.checked_at = time.monotonic()
                site.check = asyncio.create_task(self._canaries.ask(site, task, suspect, traits))
            started = site.checked_at
            status = await asyncio.shield(site.check)
            self._has_had_a_page |= status.is_proved and started > self._signed_in_at  # a canary is a page too
            if not status.loss:
                site.proved_at = max(site.proved_at, started)
            if started >= since or (status.loss and started > self._signed_in_at):
                return status

    async def _until_proved(self, site: SignedInHost, visit: Visit, since: float) -> str | None:
        """Waits for proof that the session held after `since`. If it is lost instead, gives the evidence as text."""
        self._waiting += 1
        try:
            while site.proved_at < since and not self._is_outdated(visit):
                if not site.next_proof or site.next_proof.done():
                    site.next_proof = asyncio.create_task(self._next_proof(site, visit))
                if loss := await asyncio.shield(site.next_proof):
                    return loss
            return None
        finally:
            self._waiting -= 1

    async def _next_proof(self, site: SignedInHost, visit: Visit) -> str | None:
        proved_at, deadline = site.proved_at, time.monotonic() + _PATIENCE
        while True:
            await asyncio.sleep(_TICK)
            loss, now = self._crawl.signed_out.get(site.host), time.monotonic()
            if loss or site.proved_at > proved_at or self._is_outdated(visit):
                return loss
            is_quiet = self._waiting >= len(self._crawl.visits) and now > visit.host.pace.not_before() + _TICK
            if is_quiet or now > deadline or self._waiting >= _MOST_WAITING:
                return (await self._ask(site, visit.task, None, None, now)).loss

    async def _recover(self, visit: Visit, site: SignedInHost, loss: str) -> Outcome:
        """Signs in again, or stops asking the host. The URL goes back to the frontier."""
        task = visit.task
        if not self._login:
            for host in (site.host, task.host):
                self._crawl.signed_out.setdefault(host, loss)
            return Outcome(task)
        if not self._is_outdated(visit):
            if not (self._has_had_a_page or self._login.is_borrowed):
                self._crawl.worker.fail(self._login.failure(f"the site took the form, but {loss}"))
                return Outcome(task)
            logger.info("The session has ended: %s.", loss)
            await self.sign_in()
        if task.attempts < _MOST_TRIES:
            return Outcome(task, attempts=task.attempts + 1)
        return visit.outcome_for(State.FAILED, Cause(Reason.LOGIN_WALL, "the session ended at each try"))


def _is_missing(found: Findings) -> bool:
    return found.capture.status in (404, 410) or says_not_found(found.seen.facts.title or "")
