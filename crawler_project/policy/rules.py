"""The rules that decide about a URL before it is requested. The first in each list that objects gives the reason.

`Rules.refuse` asks those on the URL itself, and `Rules.refuse_link` those on one page's link to it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from crawler_project.policy.actions import ActionRule, has_token
from crawler_project.policy.applications import Application, applications
from crawler_project.policy.titles import is_a_title
from crawler_project.policy.views import ViewRule
from crawler_project.web import urls
from crawler_project.web.links import Control, Links
from crawler_project.web.reasons import OUTSIDE, Cause, Reason
from crawler_project.web.roles import GUESS, LISTED, LOADED, PAGE, REDIRECT, REFRESH, SEED, SITEMAP
from crawler_project.web.scope import Prefixes, Scope

_LONGEST_ORIGIN = len("https://") + 254 + len(":65535")
HIDDEN_EMAIL = "/cdn-cgi/l/email-protection"  # Cloudflare's script turns such a link into `mailto:`


@dataclass(frozen=True)
class FormRule:
    """Only http and https, at a sane length."""

    max_length: int

    def refuse(self, url: str, depth: int, roles: int) -> Cause | None:
        if not url.startswith(urls.WEB):
            return Cause(Reason.INVALID if url.startswith("invalid:") else Reason.SCHEME)
        if len(url) > _LONGEST_ORIGIN and not 0 < url.find("/", 8) <= _LONGEST_ORIGIN:
            return Cause(Reason.INVALID, "no host has so long a name")
        if url.endswith(HIDDEN_EMAIL):
            return Cause(Reason.SCHEME, "an e-mail address that Cloudflare hides")
        # `Links` truncates an overlong URL and adds "…". That URL stays refused even if the limit is raised later.
        return Cause(Reason.URL_LENGTH) if 0 < self.max_length < len(url) or url.endswith("…") else None


@dataclass(frozen=True)
class ExcludeRule:
    prefixes: Prefixes
    patterns: Sequence[re.Pattern[str]]

    def refuse(self, url: str, depth: int, roles: int) -> Cause | None:
        if self.prefixes.by_site and (prefix := self.prefixes.match(url)):
            return Cause(Reason.EXCLUDED_PREFIX, str(prefix))
        for pattern in self.patterns:
            if urls.is_chosen(url, [pattern]):
                return Cause(Reason.EXCLUDED_PATTERN, pattern.pattern)
        return None


@dataclass(frozen=True)
class ScopeRule:
    scope: Scope
    offsite_assets: bool

    def refuse(self, url: str, depth: int, roles: int) -> Cause | None:
        if roles & (SEED | SITEMAP):
            return None
        if roles & LOADED:
            allowed = self.offsite_assets or self.scope.has_host(urls.host_of(url))
            return None if allowed else Cause(Reason.OFFSITE_ASSET)
        return None if url in self.scope else Cause(Reason.SCOPE)


@dataclass(frozen=True)
class DepthRule:
    max_depth: int | None

    def refuse(self, url: str, depth: int, roles: int) -> Cause | None:
        return Cause(Reason.DEPTH) if self.max_depth is not None and depth > self.max_depth else None


@dataclass(frozen=True)
class TrapRule:
    """Crawler traps that show in a single URL. Those that need counts over many URLs are in `traps`."""

    max_repeats: int
    max_chain: int

    def refuse(self, url: str, depth: int, roles: int) -> Cause | None:
        if 0 < self.max_chain < depth:
            return Cause(Reason.CHAIN)
        if self.max_repeats and not roles & SEED and url.count("/") > self.max_repeats + 3:
            # Numbers and hash digits repeat in legitimate paths: /0/0/0/0/0/tile.png.
            folders = [s for s in url.partition("?")[0].split("/")[3:-1] if not s.isdigit()]
            if len(folders) - len(set(folders)) > self.max_repeats:
                return Cause(Reason.NESTING)
        return None


class Link(NamedTuple):
    url: str
    roles: int
    page: Links  # all that the linking page links to
    is_local: bool  # it stays on the page's host
    known: Application | None  # what made the page, if the link is local
    from_seed: bool


@dataclass(frozen=True)
class Rules:
    form: FormRule
    exclude: ExcludeRule
    scope: ScopeRule
    depth: DepthRule
    traps: TrapRule
    check_links: bool
    actions: ActionRule
    views: ViewRule

    def refuse(self, url: str, depth: int, roles: int) -> Cause | None:
        """The first rule's objection, or None if the URL may be requested."""
        for rule in (self.form, self.exclude, self.scope, self.depth, self.traps):
            if cause := rule.refuse(url, depth, roles):
                return None if self.check_links and cause.reason in OUTSIDE else cause
        return None

    def refuse_link(self, url: str, roles: int, links: Links, *, from_seed: bool) -> Cause | None:
        """Whether one of a page's `links` is an action or a view. Another link to the same URL may be neither."""
        if roles & (SEED | SITEMAP) or (links.kinds[url] & LISTED and not self.actions.signed_in):
            return None
        is_local = urls.host_of(url) == urls.host_of(links.source)
        known = applications()[links.application] if links.application and is_local else None
        link = Link(url, roles, links, is_local, known, from_seed)
        for rule in _ON_ASSETS if roles & LOADED else _ON_PAGES:
            if cause := rule(self, link):
                return cause
        return None

    def only_checks(self, url: str, roles: int) -> bool:
        """Whether the URL is requested only to learn if it works."""
        cause = self.refuse_place(url, roles) if self.check_links else None
        return cause is not None and cause.reason in OUTSIDE

    def refuse_place(self, url: str, roles: int) -> Cause | None:
        return self.form.refuse(url, 0, roles) or self.exclude.refuse(url, 0, roles) or self.scope.refuse(url, 0, roles)

    def is_page(self, url: str, roles: int) -> bool:
        """Whether HTML at this URL is one of the crawl's pages, not an asset's error page."""
        return bool(roles & SEED or (roles & PAGE and (roles == PAGE or url in self.scope.scope)))


def _known_action(rules: Rules, link: Link) -> Cause | None:
    what = link.known and link.known.action_at(link.url)
    return Cause(Reason.ACTS, what) if what and not rules.actions.lets_through(link.url) else None


def _known_view(rules: Rules, link: Link) -> Cause | None:
    """An application's own word for a URL comes before any guess from its verbs."""
    return _view(rules, link) if link.known else None


def _action(rules: Rules, link: Link) -> Cause | None:
    url, page, known = link.url, link.page, link.known
    control = page.controls.get(url) or Control(page.texts.get(url, ""))
    if known and known.is_article(url) and not control.sign:
        return None
    control = control._replace(is_page=True) if known and known.view_at(url) else control
    ours = rules.scope.scope.has_host(urls.host_of(url))
    cause = rules.actions.refuse(url, control, ours=ours, in_app=page.offers_sign_out)
    is_by_its_words = cause and not (control.sign or rules.actions.signed_in or has_token(url))
    return None if is_by_its_words and is_a_title(url, page) else cause


def _view(rules: Rules, link: Link) -> Cause | None:
    if not link.is_local or link.page.kinds[link.url] & (LISTED | REDIRECT | REFRESH):
        return None
    return rules.views.refuse(link.url, link.page, link.known, from_the_top=link.from_seed)


def _acting_load(rules: Rules, link: Link) -> Cause | None:
    return rules.actions.refuse_guess(link.url) if link.roles == GUESS else rules.actions.refuse_load(link.url)


def _load_of_an_index(rules: Rules, link: Link) -> Cause | None:
    return rules.views.refuse_load(link.url, link.page, link.known)


_ON_PAGES = (_known_action, _known_view, _action, _view)
_ON_ASSETS = (_known_action, _acting_load, _load_of_an_index)
