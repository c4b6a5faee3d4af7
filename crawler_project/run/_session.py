"""Notices when a signed-in crawl has lost its session, so that no refusal is taken for the page.

No one answer proves a loss: a page may be forbidden, or simply look different. So an answer that may be a refusal is
only suspect, and pages that are known to have been signed in, the witnesses, are asked for again.
"""

import asyncio
import logging
import re
import time
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from scrapy import Request
from scrapy.http import Response

from crawler_project.content._sign_in import DATA, SHORT_DATA, Traits, traits_of, traits_of_data
from crawler_project.errors import CrawlError
from crawler_project.net.errors import Aborted
from crawler_project.net.headers import as_pairs
from crawler_project.net.ticket import Purpose, Ticket
from crawler_project.run._findings import Findings, location_of
from crawler_project.run._login import Login, html_of, next_hop
from crawler_project.run.crawl import Crawl
from crawler_project.run.tickets import Visit
from crawler_project.store.body import Body
from crawler_project.store.captures import Capture
from crawler_project.store.frontier import _memory
from crawler_project.store.records import State, Task
from crawler_project.web import urls
from crawler_project.web.encoding import decode_html
from crawler_project.web.media import HTML
from crawler_project.web.reasons import Reason, Refusal
from crawler_project.web.roles import SITEMAP
from crawler_project.web.text import shown_url

logger = logging.getLogger(__name__)

_WITNESSES = 3  # also the pages that must share a phrase before its loss means anything
_MOST_TRIES = 6  # of one URL; more, and it is this URL that ends the session
_MOST_HOPS = 5
_FEW_PHRASES = 40  # on the page of an identity provider
_SIGN_IN_URL = re.compile(
    r"log[-_]?[io]n|sign[-_]?[io]n|\b(?:o?auth\w*|sso|cas|saml\w*|passport|idp|adfs|oidc|sessions?/new)\b", re.I
)
_NAME_BOX = re.compile(r"""<input\b[^<>]{0,300}\b(?:name|autocomplete)=["']?(?:user|e?mail|login|identifier)""", re.I)


class _Witness(NamedTuple):
    url: str
    traits: Traits
    is_rendered: bool
    is_fresh: bool  # this process has seen it; else it is a saved copy, and the site may have changed since


class _Check(NamedTuple):
    started: float
    task: asyncio.Task[str | None]  # how the loss shows, if the session is lost


@dataclass(slots=True)
class _Site:
    """What the signed-in pages of one host are like."""

    witnesses: deque[_Witness] = field(default_factory=lambda: deque(maxlen=_WITNESSES))
    first: _Witness | None = None
    pages: set[str] = field(default_factory=set)  # the first few, to tell whether there have been enough
    common: frozenset[str] = frozenset()  # the phrases that all of them have
    shows_sign_out: bool = False
    forms: int = 0  # the fewest that any has, as in a sidebar
    check: _Check | None = None

    def learn(self, witness: _Witness) -> None:
        traits = witness.traits
        self.common = self.common & traits.phrases if self.pages else traits.phrases
        self.forms = min(self.forms, traits.forms) if self.pages else traits.forms
        self.shows_sign_out |= traits.is_signed_in
        if len(self.pages) < _WITNESSES:
            self.pages.add(witness.url)
        if witness.is_fresh and (traits.is_signed_in or not self.shows_sign_out):
            self.first = self.first or witness
            self.witnesses.append(witness)

    def doubts(self, traits: Traits) -> bool:
        if traits.is_signed_in:
            return False
        lacks_phrases = len(self.pages) == _WITNESSES and not self.common <= traits.phrases
        has_more_forms = bool(self.pages) and traits.forms > self.forms
        return traits.is_refusal or self.shows_sign_out or has_more_forms or lacks_phrases


def is_watched(crawl: Crawl, task: Task) -> bool:
    return crawl.rules.actions.signed_in and task.roles != SITEMAP and crawl.rules.scope.scope.has_host(task.host)


class Session:
    """Reads SIGNED_IN."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl, self._options, self._sites = crawl, crawl.options, dict[str, _Site]()
        self._login = (
            Login(crawl.options, crawl.door, crawl.worker, crawl.download) if crawl.options.login_url else None
        )
        self._signed_in_at, self._has_had_a_page = 0.0, False  # since then

    async def sign_in(self) -> None:
        """If there is a form to do it by. No task is handed out meanwhile, nor after a failure."""
        if not self._login:
            return
        self._crawl._is_signing_in = True
        try:
            await self._login.sign_in()
        except CrawlError as error:
            self._crawl.worker.fail(error)
        except Aborted:  # if the crawl goes on all the same, its next refusal brings another try
            self._has_had_a_page, self._crawl._is_signing_in = True, False
        else:
            if self._crawl.answers:
                self._crawl.answers._forget()  # or a page's calls would be refused as they were without a session
            self._signed_in_at, self._has_had_a_page, self._crawl._is_signing_in = time.monotonic(), False, False
            self._crawl.wake()

    async def vouches_for(self, visit: Visit, found: Findings) -> bool:
        """Whether the answer is the URL's own. If not, the visit has been given its outcome."""
        task, seen, answered = visit.task, found._seen.capture, time.monotonic()
        if not is_watched(self._crawl, task):
            return True
        site, traits = await self._site(task), await self._traits(seen)
        is_the_form = bool(traits and traits.is_refusal and self._is_for_signing_in(task.url) and not task.hops)
        is_suspect = (task.path or not is_the_form) and self._is_suspect(task, seen, traits, site)
        loss = self._crawl._signed_out.get(task.host)
        if is_suspect and not (loss or self._is_outdated(visit)):
            loss = await self._loss(site, task, seen, traits, answered)
        if loss or (is_suspect and self._is_outdated(visit)):
            await self._recover(visit, loss or "")
        elif traits and not self._crawl.rules.is_page(task.url, task.roles):
            visit.conclude(State.SKIPPED, Refusal(Reason.NOT_ASSET), seen.media_type)
        elif is_the_form:
            visit.skip(Refusal(Reason.VIEW, "a sign-in form"))
        elif traits and traits.is_refusal:
            # If even the good pages offer to sign in, then the crawl may never have been signed in.
            is_doubtful = not site.shows_sign_out and any(witness.traits.offers_sign_in for witness in site.witnesses)
            visit.conclude(State.FAILED if is_doubtful else State.BROKEN, Refusal(Reason.REFUSAL))
        else:
            self._has_had_a_page |= seen.status < 300
            if traits and not traits.leads_to:
                site.learn(_Witness(task.href or task.url, traits, bool(found.dom), True))
        return not visit.outcome

    def _is_outdated(self, visit: Visit) -> bool:
        """Whether it was asked for with the session before this one."""
        return self._crawl._is_signing_in or visit.presented < self._signed_in_at

    async def _traits(self, capture: Capture) -> Traits | None:
        is_page = capture.media_type in HTML
        if not (is_page or (capture.media_type in DATA and capture.body.size < SHORT_DATA)):
            return None
        text = decode_html(capture.body.read(), capture.header("Content-Type"), capture.url)
        return await self._traits_of_page(text, capture.url) if is_page else traits_of_data(text)

    async def _traits_of_page(self, html: str, url: str) -> Traits:
        """A page that only leads on to a sign-in form is a refusal."""
        traits = traits_of(html, self._options.signed_in)
        target = urls.resolve(traits.leads_to, url) if traits.leads_to else None
        is_gate = target and target.startswith(urls.WEB) and await self._ends_at_a_form(target, or_a_box=False)
        return traits._replace(is_refusal=True) if is_gate else traits

    async def _site(self, task: Task) -> _Site:
        if task.host not in self._sites:
            site = _Site(shows_sign_out=bool(self._options.signed_in))
            for witness in await self._saved_near(task, itself=True):
                site.learn(witness)
            self._sites.setdefault(task.host, site)
        return self._sites[task.host]

    async def _saved_near(self, task: Task, *, itself: bool) -> list[_Witness]:
        """Pages that earlier processes saved. Those next to a private page are likely to be private too."""
        worker, bodies, witnesses = self._crawl.worker, self._crawl.bodies, []
        for page in await worker.in_store(_memory.saved_near, worker.db, task, _WITNESSES, itself):
            # An earlier release may have saved the answer to an action.
            is_safe = not self._crawl.rules.actions.refuse(page.url)
            if is_safe and (body := await bodies._off_reactor(0, bodies.read, page.path, page.sha256)) is not None:
                traits = traits_of(decode_html(body, page.content_type, page.url), self._options.signed_in)
                witnesses += [] if traits.is_refusal else [_Witness(page.url, traits, page.is_rendered, False)]
        return witnesses

    def _is_for_signing_in(self, url: str) -> bool:
        login = self._options.login_url or ""
        return url == login or url.partition("?")[0] == login or bool(_SIGN_IN_URL.search(url.partition("://")[2]))

    def _is_suspect(self, task: Task, capture: Capture, traits: Traits | None, site: _Site) -> bool:
        if location := location_of(capture):
            target = urls.resolve(location, capture.url) or ""
            may_be_a_gate = capture.status not in (301, 308) or task.path or self._is_for_signing_in(target)
            return bool(may_be_a_gate) and target != f"{task.url}/"
        if capture.status == 404:  # some sites hide that a private page exists
            return bool(site.witnesses and (task.path or site.shows_sign_out or site.common))
        return capture.status in (401, 403) or bool(traits and site.doubts(traits))

    async def _loss(self, site: _Site, task: Task, capture: Capture, traits: Traits | None, since: float) -> str | None:
        """How it shows that the session is lost, if it is. One check serves all the answers that came before it."""
        while True:
            if not site.check or (site.check.task.done() and site.check.started < since):
                site.check = _Check(
                    time.monotonic(), asyncio.create_task(self._ask_witnesses(site, task, capture, traits))
                )
            check = site.check
            loss = await asyncio.shield(check.task)
            if check.started >= since or (loss and check.started > self._signed_in_at):
                return loss

    async def _ask_witnesses(self, site: _Site, task: Task, capture: Capture, traits: Traits | None) -> str | None:
        fresh = {witness.url: witness for witness in [*reversed(site.witnesses), site.first] if witness}
        saved = [witness for witness in await self._saved_near(task, itself=False) if witness.url not in fresh]
        # Without a sign of being signed in, a page that still works may only be a public one.
        is_firm = bool(traits and traits.is_refusal) or capture.status in (401, 403) or not traits
        is_firm &= capture.status != 404 or bool(task.path)
        witnesses = [*fresh.values()][: _WITNESSES + 1 if is_firm else 1] + (
            saved if not fresh or (task.path and is_firm) else []
        )
        if not witnesses:
            return await self._loss_at_the_start(task, capture, traits)
        losses = []
        for witness in witnesses:
            now = await self._look_at(witness)
            if isinstance(now, Traits) and now.is_signed_in:
                return None
            if loss := now if isinstance(now, str) else now and _loss_in(witness, now, site):
                losses.append(f"{shown_url(witness.url)} was a page, and now {loss}")
                if witness.is_fresh or witness.traits.is_signed_in:
                    return losses[-1]
        return losses[0] if len(losses) >= min(2, len(witnesses)) else None

    async def _loss_at_the_start(self, task: Task, capture: Capture, traits: Traits | None) -> str | None:
        """With no other page to go by, only a form counts, or what the user has said."""
        target = urls.resolve(location_of(capture), capture.url) if location_of(capture) else None
        if target and self._is_for_signing_in(target) and await self._ends_at_a_form(target):
            return f"{shown_url(task.url)} redirects to a sign-in form"
        if traits and traits.is_refusal:
            return f"{shown_url(task.url)} asks to sign in"
        if traits and self._options.signed_in:
            return f"{shown_url(task.url)} lacks what SIGNED_IN names"
        return f"{shown_url(task.url)} answers {capture.status}" if task.path and capture.status in (401, 403) else None

    async def _look_at(self, witness: _Witness) -> Traits | str | None:
        """What it is like now, or how it is refused. None if that cannot be told."""
        response = await self._fetch(witness.url)
        if response is None:
            return None
        if response.status in (401, 403) or (response.status == 404 and witness.is_fresh):
            return f"answers {response.status}"
        if target := next_hop(response):
            # Single sign-on may renew a session in a round of redirects.
            may_be_a_gate = witness.is_fresh or response.status not in (301, 308) or self._is_for_signing_in(target)
            return "redirects to a sign-in form" if may_be_a_gate and await self._ends_at_a_form(target) else None
        if response.status != 200:
            return None
        html = html_of(response)
        if witness.is_rendered and (renderer := self._crawl.renderer) and self._crawl.answers:
            self._crawl.answers._forget()  # or its calls would be answered as they were when it was signed in
            capture = Capture(response.url, 200, as_pairs(response.headers), HTML[0], Body.of(response.body))
            dom = (await renderer.render(witness.url, capture, self._crawl.rules.scope.scope.__contains__)).dom
            html = dom.decode() if dom else ""
        if not html or (witness.is_rendered and not self._crawl.renderer):
            return None
        return (len(html) < SHORT_DATA and html.startswith("{") and traits_of_data(html)) or (
            await self._traits_of_page(html, response.url)
        )

    async def _ends_at_a_form(self, url: str, *, or_a_box: bool = True) -> bool:
        """`or_a_box` counts a page that has one beside its content."""
        for _ in range(_MOST_HOPS):
            response = None if self._crawl.rules.actions.refuse_load(url) else await self._fetch(url)
            if response is None:
                break
            if not (target := next_hop(response)):
                traits = traits_of(html := html_of(response), self._options.signed_in)
                asks = traits.is_refusal or response.status in (401, 403) or self._is_for_signing_in(url)
                # An identity provider at another host may ask for the name first.
                is_elsewhere = not self._crawl.rules.scope.scope.has_host(urls.host_of(url))
                asks |= is_elsewhere and len(traits.phrases) < _FEW_PHRASES and bool(_NAME_BOX.search(html))
                return (asks or (or_a_box and traits.forms > 0)) and not traits.is_signed_in
            url = target
        return self._is_for_signing_in(url)

    async def _fetch(self, url: str) -> Response | None:
        meta = dict.fromkeys(("errand", "verbatim_url", "dont_redirect", "dont_cache"), True)
        Ticket(Purpose.SESSION, request := Request(url.partition("#")[0], meta=meta))
        try:
            return await self._crawl.download(request)
        except (Aborted, CrawlError):
            raise
        except Exception:  # a rule, robots.txt or the network
            return None

    async def _recover(self, visit: Visit, loss: str) -> None:
        """Signs in again, or stops asking the host. The URL goes back to the frontier."""
        task = visit.task
        if not self._login:
            self._crawl._signed_out.setdefault(task.host, loss)
            return visit.put_back()
        if not self._is_outdated(visit):
            if not (self._has_had_a_page or self._login.is_borrowed):
                self._crawl.worker.fail(self._login.failure(f"the site took the form, but {loss}"))
                return visit.put_back()
            logger.info("The session has ended: %s.", loss)
            await self.sign_in()
        if task.attempts < _MOST_TRIES:
            return visit.put_back(attempts=task.attempts + 1)
        return visit.conclude(State.FAILED, Refusal(Reason.REFUSAL, "the session ended at each try"))


def _loss_in(witness: _Witness, now: Traits, site: _Site) -> str | None:
    before = witness.traits
    if now.is_refusal or now.forms > before.forms:
        return "asks to sign in"
    if before.is_signed_in or (now.offers_sign_in and not before.offers_sign_in):
        return "is not signed in"
    # A new design also takes away what all pages had, but it leaves each its own text.
    own = before.phrases - site.common
    has_lost_its_text = len(own & now.phrases) * 2 <= len(own)
    has_lost_the_rest = len(site.pages) == _WITNESSES and not site.common <= now.phrases
    return "lacks what every page had" if has_lost_the_rest and (witness.is_fresh or has_lost_its_text) else None
