"""The parsed settings of a crawl, and what follows from them. `load` reads them from Scrapy's settings."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from crawler_project.config.table import DEFAULTS, PLAN, RECORDED, ROWS, Table, names_with
from crawler_project.extract.extractor import Reading
from crawler_project.policy import rules
from crawler_project.policy.account import Account
from crawler_project.policy.actions import ActionRule
from crawler_project.policy.traps import Budgets
from crawler_project.policy.views import ViewRule
from crawler_project.store.names import host_folder
from crawler_project.store.records import Limits, Plan
from crawler_project.version import __version__
from crawler_project.web import urls
from crawler_project.web.media import TypeRule
from crawler_project.web.robots import product_token
from crawler_project.web.scope import Prefixes, Scope
from crawler_project.web.secrets import concealed, secret_parameters

PLAIN_HEADERS = ("Accept", "Accept-Language", "Accept-Encoding", "User-Agent")  # any other may be a secret
_SESSION_HEADER = re.compile("auth|token|key|sess|cookie|jwt|secret", re.I)
_PLAN, _RECORDED = names_with(PLAN), names_with(RECORDED)


@dataclass(frozen=True, repr=False)
class Options(Table):
    given: frozenset[str] = frozenset()  # the names that the user set
    no_browser: str | None = None  # why empty shells cannot be rendered, though RENDER is not set

    @classmethod
    def of_plan(cls, plan: Mapping[str, Any]) -> Self:
        """The options of a past run, as far as its catalogue records them."""
        return cls(**{name.lower(): row.parse(plan.get(name, row.default)) for name, row in ROWS.items()})

    def is_set(self, name: str) -> bool:
        """Whether the user, or a settings module other than ours, has set `name`."""
        return name in self._set_names

    @cached_property
    def _set_names(self) -> frozenset[str]:
        return self.given | {name for name, default in DEFAULTS.items() if getattr(self, name.lower()) != default}

    @property
    def runs_all_scripts(self) -> bool:
        return self.render in ("auto", "always")

    @property
    def retries(self) -> int:
        return self.retry_times if self.retry_enabled else 0

    @property
    def agent(self) -> str:
        """The crawler's name in robots.txt and robots directives."""
        return product_token(self.robotstxt_user_agent or self.user_agent)

    def reading(self) -> Reading:
        previews = self.check_links if self.check_previews is None else self.check_previews
        return Reading(
            self.lazy_attributes, self.agent, self.max_sitemap_size, signed_in=self.has_session, previews=previews
        )

    @cached_property
    def has_session(self) -> bool:
        has_secret_header = any(name not in PLAIN_HEADERS for name in self.default_request_headers)
        has_password = self.httpauth_user or self.httpauth_pass or any("@" in urls.host_of(seed) for seed in self.seeds)
        has_secret = has_password or has_secret_header or self._seeds_with_secrets
        return bool(self.cookies_file or self.login_url or self.signed_in or has_secret)

    @cached_property
    def _seeds_with_secrets(self) -> list[str]:
        return [concealed(seed) for seed in self.seeds if secret_parameters(seed)]

    @cached_property
    def session_may_end(self) -> bool:
        """Whether the session can expire without an error. Basic auth cannot: a rejected password gets a 401."""
        headers = self.default_request_headers.items()
        has_token = any(_SESSION_HEADER.search(name) and not value.startswith("Basic ") for name, value in headers)
        return bool(self.cookies_file or self.login_url or has_token)

    def identity(self) -> urls.Identity:
        return urls.Identity(self.tracking_parameters, self.session_parameters, self._seeds_with_secrets)

    def seed_names(self) -> dict[str, str]:
        """Each seed's identity, and its spelling. Neither has its secrets, which `Credentials` puts back."""
        named = zip(map(self.identity(), self.seeds), self.seeds, strict=True)
        return {name + (urls.route_of(seed) if self.render != "off" else ""): href for (name, href), seed in named}

    def plan(self) -> Plan:
        seeds = list(self.seed_names())
        description = {"SEEDS": sorted(seeds)} | {name: self._described(name, sorted) for name in _PLAN}
        recorded = {name: self._described(name, list) for name in _RECORDED}
        recorded |= {"signed in": self.has_session, "release": __version__}
        scope = Scope(seeds, self.include_prefixes)
        return Plan(
            rules.Rules(
                rules.FormRule(self.urllength_limit),
                rules.ExcludeRule(Prefixes(self.exclude_prefixes), self.exclude_patterns),
                rules.ScopeRule(scope, self.offsite_assets),
                rules.DepthRule(self.max_depth),
                rules.TrapRule(self.max_path_repeats, self.max_link_chain),
                self.check_links,
                ActionRule(self.follow_actions, Account(seeds, scope) if self.has_session else None),
                ViewRule(self.follow_views, TypeRule(self.accept_type)),
            ),
            Budgets(self.max_query_variants, self.max_url_family),
            description,
            self.redirect_max_times,
            only_new=self.deltafetch_enabled and not self.deltafetch_reset,
            settings={"SEEDS": seeds} | recorded,  # in their order
            versions=self.keep_versions,
            allow_same_answer=self.allow_same_answer,
            may_be_cut_short=bool(self.max_bytes or self.max_time),
            shared_limits=Limits(self.max_pages, self.max_bytes) if self.shared_limits else None,
        )

    def _described(self, name: str, arrange: Callable[[Iterable[str]], list[str]]) -> Any:
        """A value as JSON can hold it."""
        value = getattr(self, name.lower())
        if not isinstance(value, tuple):
            return value
        if all(isinstance(item, str) for item in value):
            return list(value)
        return arrange(item.pattern if isinstance(item, re.Pattern) else str(item) for item in value)


def folder_of(seed: str) -> str:
    """The seed's host, and its port if it names one."""
    return host_folder("https://" + urls.host_of(urls.without_userinfo(seed)) + "/")
