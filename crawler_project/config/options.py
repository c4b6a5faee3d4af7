"""The settings of a crawl, parsed and checked once, and what follows from them."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from scrapy.settings import BaseSettings

from crawler_project.config import addresses
from crawler_project.config import values as v
from crawler_project.config.checks import check_scrapy_settings
from crawler_project.config.seed_file import read_seeds
from crawler_project.config.sources import gather, given_settings, parsed
from crawler_project.config.table import DEFAULTS, PLAN, RECORDED, ROWS, Table, names_with
from crawler_project.config.units import remove_units
from crawler_project.errors import BadSetting
from crawler_project.extract.extractor import Reading
from crawler_project.policy import rules
from crawler_project.policy.account import Account
from crawler_project.policy.actions import ActionRule
from crawler_project.policy.traps import Budgets
from crawler_project.policy.views import ViewRule
from crawler_project.store.names import host_folder
from crawler_project.store.records import Limits, Plan
from crawler_project.store.s3.cache import checked_url, default_folder
from crawler_project.version import __version__
from crawler_project.web import urls
from crawler_project.web.media import TypeRule
from crawler_project.web.robots import product_token
from crawler_project.web.roles import SEED
from crawler_project.web.scope import Prefixes, Scope
from crawler_project.web.secrets import concealed, secret_parameters

DEFAULT_FOLDER = Path("download")
PLAIN_HEADERS = ("Accept", "Accept-Language", "Accept-Encoding", "User-Agent")  # any other may be a secret
_SESSION_HEADER = re.compile("auth|token|key|sess|cookie|jwt|secret", re.I)
_MAX_BLOOM_BITS = 4e9 * 8  # 4 GB
_PLAN, _RECORDED = names_with(PLAN), names_with(RECORDED)


@dataclass(frozen=True, repr=False)
class Options(Table):
    given: frozenset[str] = frozenset()  # the names that the user set
    no_browser: str | None = None  # why empty shells cannot be rendered, though RENDER is not set

    @classmethod
    def read(cls, settings: BaseSettings, arguments: Mapping[str, Any], *, seeds: tuple[str, ...] = ()) -> Self:
        """Completes `settings` from the spider's arguments and CONFIG. Raises BadSetting.

        `seeds` are those of `seeds_in`, if they have been read already: SEEDS_FILE may be a pipe.
        """
        gather(settings, arguments)
        remove_units(settings)
        found = {name.lower(): parsed(settings, name, row.parse) for name, row in ROWS.items()}
        found["seeds"] = seeds or seeds_in(settings)
        found["output_dir"] = folder_in(settings, arguments, found["seeds"])
        if found["screenshots"]:
            found["render"] = "always"
        elif not found["render"] and found["render_click"]:
            found["render"] = "auto"
        if found["sitemaps"] is None:
            found["sitemaps"] = found["max_depth"] is None
        given = frozenset(given_settings(settings))
        settings.set("OUTPUT_DIR", str(found["output_dir"]), settings.getpriority("OUTPUT_DIR") or 0)  # for plug-ins
        check_scrapy_settings(settings)
        options = cls(**found, given=given)
        options._check()
        return options

    def _check(self) -> None:
        if self.output_dir.parts[:1] == ("s3:",):
            raise BadSetting("OUTPUT_DIR: it is a folder on this machine. Give a bucket as STORAGE_URL.")
        if not next(path for path in (self.output_dir, *self.output_dir.absolute().parents) if _exists(path)).is_dir():
            raise BadSetting(f"OUTPUT_DIR: {self.output_dir} is a file, or lies in one.")
        if not self.autothrottle_target_concurrency:
            raise BadSetting("AUTOTHROTTLE_TARGET_CONCURRENCY: expected a number above 0.")
        bloom_bits = self.bloom_capacity * -math.log2(self.bloom_error_rate) / math.log(2)
        if bloom_bits > _MAX_BLOOM_BITS:
            raise BadSetting("BLOOM_CAPACITY: the filter would need more than 4 GB. A smaller one loses no page.")
        seed_rules = self.plan().rules
        for seed in self.seed_names():
            if cause := seed_rules.refuse(seed, 0, SEED):
                raise BadSetting(f"{cause.reason.setting}: it rules out the seed {v.shown(seed)}.")

    def is_set(self, name: str) -> bool:
        """Whether the user, or a settings module other than ours, has set `name`."""
        return name in self.given or getattr(self, name.lower()) != DEFAULTS[name]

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


def seeds_in(settings: BaseSettings) -> tuple[str, ...]:
    typed = parsed(settings, "SEEDS", addresses.seeds)
    listed = parsed(settings, "SEEDS_FILE", v.optional(read_seeds))
    return typed + (listed or ())


def folder_in(settings: BaseSettings, arguments: Mapping[str, Any], seeds: tuple[str, ...]) -> Path:
    if folder := parsed(settings, "OUTPUT_DIR", v.optional(v.path)):
        return folder
    if storage_url := parsed(settings, "STORAGE_URL", v.optional(checked_url)):
        return default_folder(storage_url)
    # scrapyd runs every job in one folder.
    return DEFAULT_FOLDER / (folder_of(seeds[0]) if "_job" in arguments and seeds else "")


def folder_of(seed: str) -> str:
    """The seed's host, and its port if it names one."""
    return host_folder("https://" + urls.host_of(urls.without_userinfo(seed)) + "/")


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:
        return False
