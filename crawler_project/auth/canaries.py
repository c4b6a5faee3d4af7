"""Canary pages: pages that were signed in, and that are requested again to learn whether the session still holds."""

import asyncio
import re
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from scrapy import Request
from scrapy.http import Response

from crawler_project.auth.login import html_of, next_hop
from crawler_project.classify.login_wall import DATA, SHORT_DATA, Traits, traits_of, traits_of_data
from crawler_project.classify.wording import Wording
from crawler_project.crawling.crawl import Crawl
from crawler_project.crawling.findings import location_of
from crawler_project.errors import CrawlError
from crawler_project.net.context import Purpose, RequestContext
from crawler_project.net.errors import Aborted
from crawler_project.net.faults import is_passing
from crawler_project.net.messages import as_pairs
from crawler_project.net.probes import PROBE_META
from crawler_project.policy.account import is_sign_in_url
from crawler_project.store.body import Body
from crawler_project.store.captures import Capture
from crawler_project.store.frontier import memory
from crawler_project.store.records import Task
from crawler_project.web import urls
from crawler_project.web.encoding import decode_html
from crawler_project.web.links import Control
from crawler_project.web.media import HTML
from crawler_project.web.text import shown_url

_CANARIES = 3  # also the pages that must share a phrase before its loss means anything
_MOST_HOPS = 5
_FEW_PHRASES = 40  # on the page of an identity provider
_NAME_BOX = re.compile(r"""<input\b[^<>]{0,300}\b(?:name|autocomplete)=["']?(?:user|e?mail|login|identifier)""", re.I)


class Canary(NamedTuple):
    url: str
    traits: Traits
    is_rendered: bool
    is_fresh: bool  # this process has seen it; else it is a saved copy, and the site may have changed since


class Status(NamedTuple):
    """The result of a session check. Neither field is set if the check was inconclusive."""

    loss: str | None = None  # the evidence that the session is lost, as text
    is_proved: bool = False  # a page has shown that the session holds


@dataclass(slots=True)
class SignedInHost:
    """What the signed-in pages of one host are like."""

    host: str
    recent: deque[Canary] = field(default_factory=lambda: deque(maxlen=_CANARIES))
    first: Canary | None = None
    private: Canary | None = None  # a page that shows us more than it shows an anonymous visitor
    pages: set[str] = field(default_factory=set)  # the first few, to tell whether there have been enough
    common: frozenset[str] = frozenset()  # the phrases that all of them have
    shows_sign_out: bool = False
    forms: int = 0  # the fewest password fields on any page; a sidebar may put one on all
    visitors_pages: int = 0  # pages seen since the first one that offered to sign in

    check: asyncio.Task[Status] | None = None  # the latest
    checked_at: float = 0.0  # when that began
    proved_at: float = 0.0  # the latest time at which the session is known to have held
    next_proof: asyncio.Task[str | None] | None = None

    def learn(self, canary: Canary) -> None:
        traits = canary.traits
        self.common = self.common & traits.phrases if self.pages else traits.phrases
        self.forms = min(self.forms, traits.forms) if self.pages else traits.forms
        self.shows_sign_out |= traits.is_signed_in
        if len(self.pages) < _CANARIES:
            self.pages.add(canary.url)
        if canary.is_fresh and (traits.is_signed_in or not self.shows_sign_out):
            self.first = self.first or canary
            self.recent.append(canary)

    def doubts(self, traits: Traits) -> bool:
        if traits.is_signed_in:
            return False
        has_more_forms = bool(self.pages) and traits.forms > self.forms
        return traits.is_login_wall or self.shows_sign_out or has_more_forms or self.lacks_common(traits)

    def lacks_common(self, traits: Traits) -> bool:
        return len(self.pages) == _CANARIES and not self.common <= traits.phrases

    def fresh(self) -> list[Canary]:
        """The canaries that this process has seen, the most informative first."""
        return list(
            {canary.url: canary for canary in (self.private, *reversed(self.recent), self.first) if canary}.values()
        )


class Canaries:
    """Reads SIGNED_IN."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl, self._marker, self._sites = crawl, crawl.options.signed_in, dict[str, SignedInHost]()

    async def site(self, host: str, task: Task) -> SignedInHost:
        if host not in self._sites:
            site = SignedInHost(host, shows_sign_out=bool(self._marker))
            for canary in await self._saved_near(site, task, itself=True):
                site.learn(canary)
            self._sites.setdefault(host, site)
        return self._sites[host]

    def is_form(self, url: str) -> bool:
        login = self._crawl.options.login_url or ""
        return login in (url, url.partition("?")[0]) or is_sign_in_url(url)

    async def traits_of(self, capture: Capture) -> Traits | None:
        """None unless the response is HTML, or short data that denies access."""
        is_page = capture.media_type in HTML
        if not (is_page or (capture.media_type in DATA and capture.body.size < SHORT_DATA)):
            return None
        text = _text_of(capture)
        return await self._traits_of_page(text, capture.url) if is_page else traits_of_data(text)

    async def ask(self, site: SignedInHost, task: Task, suspect: Capture | None, traits: Traits | None) -> Status:
        """`suspect` is the answer that raised the doubt, with its `traits`. Without one, the check is a routine."""
        canaries = await self._chosen(site, task, suspect, traits)
        losses = []
        for canary in canaries:
            now = await self._look_at(canary)
            if isinstance(now, Traits) and now.is_signed_in:
                return Status(is_proved=True)
            if loss := now if isinstance(now, str) else now and _loss_in(canary, now, site):
                losses.append(f"{shown_url(canary.url)} was a page, and now {loss}")
                if canary.is_fresh or canary.traits.is_signed_in:
                    return Status(losses[-1])
        if losses and len(losses) >= min(2, len(canaries)):
            return Status(losses[0])
        if suspect and not canaries and (loss := await self._loss_at_the_start(task, suspect, traits)):
            return Status(loss)
        is_visitors_page = traits and not traits.is_signed_in and task.path
        return Status(await self._loss_in_own_copy(site, task) if is_visitors_page else None)

    async def _chosen(
        self, site: SignedInHost, task: Task, suspect: Capture | None, traits: Traits | None
    ) -> list[Canary]:
        fresh = site.fresh()
        # A canary that still works may only be a public page. So when the suspicion is strong, all are requested.
        is_firm = suspect is not None and (not traits or traits.is_login_wall)
        is_firm &= not (suspect and suspect.status == 404 and not task.path)
        if fresh and not (task.path and is_firm):
            return fresh if is_firm else fresh[:1]
        urls_of_fresh = {canary.url for canary in fresh}
        saved = await self._saved_near(site, task, itself=False)
        return fresh + [canary for canary in saved if canary.url not in urls_of_fresh]

    async def _loss_in_own_copy(self, site: SignedInHost, task: Task) -> str | None:
        """The last resort when no canary has decided: the page's saved copy was signed in, and now the page is not."""
        nearest = (await self._saved_near(site, task, itself=True))[:1]
        was_signed_in = any(copy.url in (task.url, task.href) and copy.traits.is_signed_in for copy in nearest)
        return f"{shown_url(task.url)} was signed in, and now is not" if was_signed_in else None

    async def _loss_at_the_start(self, task: Task, capture: Capture, traits: Traits | None) -> str | None:
        """With no canary yet, a loss shows only by a login wall, a missing SIGNED_IN, or a saved page's 401 or 403."""
        target = urls.resolve(location_of(capture), capture.url) if location_of(capture) else None
        if target and self.is_form(target) and await self._ends_at_a_form(target):
            return f"{shown_url(task.url)} redirects to a sign-in form"
        if traits and traits.is_login_wall:
            return f"{shown_url(task.url)} asks to sign in"
        if traits and self._marker:
            return f"{shown_url(task.url)} lacks what SIGNED_IN names"
        return f"{shown_url(task.url)} answers {capture.status}" if task.path and capture.status in (401, 403) else None

    async def session_matters(self, site: SignedInHost, task: Task) -> bool:
        """Whether some page gives us more than it gives a visitor. That proves a session which no page shows."""
        for canary in [] if site.private else site.fresh() + await self._saved_near(site, task, itself=False):
            if await self._is_private(canary.url, None):
                site.private = canary._replace(is_fresh=True)
                break
        return site.private is not None

    async def look_for_a_visitor(self, site: SignedInHost, page: Canary, served: Capture) -> None:
        """Notices a session that ended before the crawl: pages offer to sign in, and a visitor gets the same."""
        never_signed_in = self._crawl.never_signed_in
        if not (site.shows_sign_out or site.private) and (page.traits.offers_sign_in or site.visitors_pages):
            site.visitors_pages += 1
            if (number := site.visitors_pages) > _CANARIES and number.bit_count() > 1:  # then only at powers of 2
                return
            if await self._is_private(page.url, _text_of(served)):
                site.private = page
            elif number == 1 and site.first and site.first != page and await self._is_private(site.first.url, None):
                site.private = site.first
            else:
                never_signed_in.setdefault(site.host, page.url)
        if site.shows_sign_out or site.private:
            never_signed_in.pop(site.host, None)

    async def _is_private(self, url: str, html: str | None) -> bool:
        """Whether the page shows us more than it shows a visitor. `html` is our response, if already fetched."""
        ours = Wording.of(html) if html else await self._wording(url, Purpose.SESSION)
        theirs = await self._wording(url, Purpose.VISITOR) if ours else None
        if not (ours and theirs and ours.words_beyond(theirs)):
            return False
        # A box of "popular now" differs between any two answers. So both are asked again, to learn by how much.
        ours_too, theirs_too = [await self._wording(url, who) for who in (Purpose.SESSION, Purpose.VISITOR)]
        if not (ours_too and theirs_too):
            return False
        noise = max(ours.words_beyond(ours_too), theirs.words_beyond(theirs_too))
        return ((ours.words & ours_too.words) - (theirs.words | theirs_too.words)).total() > noise

    async def _wording(self, url: str, purpose: Purpose) -> Wording | None:
        """The page's words: empty unless the status is 200, and None if the request failed or should be retried."""
        response = await self._fetch(url, purpose)
        if response is None or is_passing(response, self._crawl.options.retry_http_codes):
            return None
        return Wording.of(html_of(response) if response.status == 200 else "")

    async def _saved_near(self, site: SignedInHost, task: Task, *, itself: bool) -> list[Canary]:
        """Pages that earlier processes saved. Those next to a private page are likely to be private too."""
        worker, bodies, canaries = self._crawl.worker, self._crawl.bodies, []
        near = task._replace(host=site.host)
        for page in await worker.in_store(memory.saved_near, worker.db, near, _CANARIES, itself):
            # An earlier release may have saved the answer to an action.
            is_safe = not self._crawl.rules.actions.refuse(page.url, Control())
            if is_safe and (body := await bodies.off_reactor(0, bodies.read, page.path, page.sha256)) is not None:
                traits = traits_of(decode_html(body, page.content_type, page.url), self._marker)
                canaries += [] if traits.is_login_wall else [Canary(page.url, traits, page.is_rendered, False)]
        return canaries

    async def _look_at(self, canary: Canary) -> Traits | str | None:
        """Requests a canary again. Gives its traits, or how access was denied, or None if that cannot be told."""
        response = await self._fetch(canary.url)
        if response is None:
            return None
        if response.status in (401, 403) or (response.status == 404 and canary.is_fresh):
            return f"answers {response.status}"
        if target := next_hop(response):
            # Single sign-on may renew a session in a round of redirects.
            may_be_a_gate = canary.is_fresh or response.status not in (301, 308) or self.is_form(target)
            return "redirects to a sign-in form" if may_be_a_gate and await self._ends_at_a_form(target) else None
        html = html_of(response) if response.status == 200 else ""
        if html and canary.is_rendered and not traits_of(html, self._marker).is_signed_in:
            html = await self._rendered(canary.url, response)
        if len(html) < SHORT_DATA and html.startswith("{") and (cause := traits_of_data(html)):
            return cause
        return await self._traits_of_page(html, response.url) if html else None

    async def _rendered(self, url: str, response: Response) -> str:
        if not ((renderer := self._crawl.renderer) and self._crawl.answers):
            return ""
        self._crawl.answers.forget_data()  # cached responses to its calls would still look signed in
        capture = Capture(response.url, 200, as_pairs(response.headers), HTML[0], Body.of(response.body))
        dom = (await renderer.render(renderer.address_of(url), capture, self._crawl.rules.scope.scope.__contains__)).dom
        return dom.decode() if dom else ""

    async def _traits_of_page(self, html: str, url: str) -> Traits:
        """A page that only redirects to a sign-in form counts as a login wall."""
        traits = traits_of(html, self._marker)
        target = urls.resolve(traits.leads_to, url) if traits.leads_to else None
        is_gate = target and target.startswith(urls.WEB) and await self._ends_at_a_form(target, or_a_box=False)
        return traits._replace(is_login_wall=True) if is_gate else traits

    async def _ends_at_a_form(self, url: str, *, or_a_box: bool = True) -> bool:
        """Whether `url` leads to a sign-in form. With `or_a_box`, a password field beside other content counts too."""
        for _ in range(_MOST_HOPS):
            response = None if self._crawl.rules.actions.refuse_load(url) else await self._fetch(url)
            if response is None:
                break
            if not (target := next_hop(response)):
                traits = traits_of(html := html_of(response), self._marker)
                asks = traits.is_login_wall or response.status in (401, 403) or self.is_form(url)
                # An identity provider at another host may ask for the name first.
                is_elsewhere = not self._crawl.rules.scope.scope.has_host(urls.host_of(url))
                asks |= is_elsewhere and len(traits.phrases) < _FEW_PHRASES and bool(_NAME_BOX.search(html))
                return (asks or (or_a_box and traits.forms > 0)) and not traits.is_signed_in
            url = target
        return self.is_form(url)

    async def _fetch(self, url: str, purpose: Purpose = Purpose.SESSION) -> Response | None:
        meta = dict(PROBE_META)
        RequestContext(purpose, request := Request(url.partition("#")[0], meta=meta))
        try:
            return await self._crawl.download(request)
        except (Aborted, CrawlError):
            raise
        except Exception:  # a rule, robots.txt or the network
            return None


def _text_of(capture: Capture) -> str:
    return decode_html(capture.body.read(), capture.header("Content-Type"), capture.url)


def _loss_in(canary: Canary, now: Traits, site: SignedInHost) -> str | None:
    before = canary.traits
    if now.is_login_wall or now.forms > before.forms:
        return "asks to sign in"
    if before.is_signed_in or (now.offers_sign_in and not before.offers_sign_in):
        return "is not signed in"
    # A new design also takes away what all pages had, but it leaves each its own text.
    own = before.phrases - site.common
    has_lost_its_text = len(own & now.phrases) * 2 <= len(own)
    return "lacks what every page had" if site.lacks_common(now) and (canary.is_fresh or has_lost_its_text) else None
