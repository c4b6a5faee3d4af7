"""The settings of a crawl, parsed and checked once. Each field is the setting of its name."""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from scrapy.settings import BaseSettings
from scrapy.settings.default_settings import RETRY_HTTP_CODES

from crawler_project import settings as defaults
from crawler_project.config import addresses, browser, login
from crawler_project.config import values as v
from crawler_project.config.checks import check_scrapy_settings
from crawler_project.config.cookie_file import CookieFile, read_cookies
from crawler_project.config.seed_file import read_seeds
from crawler_project.config.sources import gather, is_given, parsed
from crawler_project.config.units import remove_units
from crawler_project.errors import BadSetting
from crawler_project.extract.extractor import Reading
from crawler_project.policy import rules
from crawler_project.policy.account import Account
from crawler_project.policy.actions import ActionRule
from crawler_project.policy.traps import Budgets
from crawler_project.policy.views import ViewRule
from crawler_project.store.backends.folder import check_not_in_export
from crawler_project.store.names import host_folder
from crawler_project.store.records import Limits, Plan
from crawler_project.store.s3.cache import attach, checked_url, default_folder, url_of
from crawler_project.version import __version__
from crawler_project.web import urls
from crawler_project.web.media import TypeRule
from crawler_project.web.robots import product_token
from crawler_project.web.roles import SEED
from crawler_project.web.scope import Prefix, Prefixes, Scope
from crawler_project.web.secrets import concealed, secret_parameters
from crawler_project.web.selectors import Query, compile_fields

DEFAULT_FOLDER = Path("download")
LAZY_ATTRIBUTES = (
    "data-src", "data-srcset", "data-original", "data-original-src", "data-lazy", "data-lazy-src", "data-lazy-srcset",
    "data-lazyload", "data-actualsrc", "data-echo", "data-bg", "data-background", "data-background-image",
    "data-poster", "lazy-src", "lay-src",
)  # fmt: skip
TRACKING_PARAMETERS = (
    "utm_*", "gclid", "gbraid", "wbraid", "dclid", "fbclid", "msclkid", "yclid", "mc_cid", "mc_eid", "_ga", "_gl",
    "_hsenc", "_hsmi", "igshid", "spm", "spm_id_from", "hmsr", "hmpl", "hmcu", "hmkw", "hmci", "bd_vid",
)  # fmt: skip
SESSION_PARAMETERS = ("phpsessid", "jsessionid", "aspsessionid*", "sid", "sessid", "sessionid", "session_id", "oscsid")
PLAIN_HEADERS = ("Accept", "Accept-Language", "Accept-Encoding", "User-Agent")  # any other may be a secret
_SESSION_HEADER = re.compile("auth|token|key|sess|cookie|jwt|secret", re.I)
_MAX_BLOOM_BITS = 4e9 * 8
# What the workers of one crawl must agree on, and the catalogue records of each run.
_PLAN = (
    "max_depth", "include_prefixes", "exclude_prefixes", "accept_type", "offsite_assets", "sitemaps",
    "lazy_attributes", "tracking_parameters", "session_parameters", "robotstxt_obey", "allow_private_addresses",
    "download_maxsize", "urllength_limit", "max_path_repeats", "max_link_chain", "max_query_variants",
    "max_url_family", "check_links",
)  # fmt: skip
# Recorded too, so that readers know them, and a change in the middle of a run reaches the URLs that they refused.
_RECORDED = (
    "max_sitemap_size",
    "max_links_per_page",
    "download_verify_certificates",
    "allow_same_answer",
    "content_selector",
    "render",
    "render_click",
)


def _setting(parse: Callable[[Any], Any], default: Any = MISSING) -> Any:
    """A field that is new since the first release needs a default, for programs that build their own options."""
    return field(default=default, metadata={"parse": parse})


def _added_to(built_in: tuple[str, ...], parse: Callable[[Any], tuple[str, ...]] = v.words) -> Any:
    return _setting(lambda value: tuple(dict.fromkeys(built_in + parse(value))))


def queries(value: Any) -> dict[str, Query]:
    return compile_fields(v.table(value))


def _all_none_or_patterns(value: Any) -> bool | tuple[re.Pattern[str], ...]:
    with suppress(ValueError):
        return v.flag(value)
    return v.patterns(value) or False


def _slots(value: Any) -> dict[str, dict[str, float]]:
    limits: dict[str, Callable[[Any], float]] = {"concurrency": v.positive, "delay": v.number}
    return {
        host: {name: limits[name](limit) for name, limit in v.table(slot).items() if name in limits}
        for host, slot in v.table(value).items()
    }


@dataclass(frozen=True, repr=False)
class Options:
    seeds: tuple[str, ...] = _setting(addresses.seeds)  # those of SEEDS_FILE too; they may hold a password
    output_dir: Path = _setting(v.optional(v.path))
    database_url: str | None = _setting(v.optional(v.database))
    max_depth: int | None = _setting(v.optional(v.count))
    max_pages: int | None = _setting(v.optional(v.count))
    include_prefixes: tuple[Prefix, ...] = _setting(addresses.included)
    exclude_prefixes: tuple[Prefix, ...] = _setting(addresses.excluded)
    exclude_patterns: tuple[re.Pattern[str], ...] = _setting(v.patterns)
    accept_type: tuple[str, ...] = _setting(v.media_types)
    offsite_assets: bool = _setting(v.flag)
    sitemaps: bool = _setting(v.optional(v.flag))
    extract: dict[str, Query] = _setting(queries)
    deltafetch_enabled: bool = _setting(v.flag)
    deltafetch_reset: bool = _setting(v.flag)
    deltafetch_depth: int = _setting(v.count)

    lazy_attributes: tuple[str, ...] = _added_to(LAZY_ATTRIBUTES, v.attributes)
    tracking_parameters: tuple[str, ...] = _added_to(TRACKING_PARAMETERS)
    session_parameters: tuple[str, ...] = _added_to(SESSION_PARAMETERS)

    user_agent: str = _setting(v.text)
    robotstxt_obey: bool = _setting(v.flag)
    robotstxt_user_agent: str | None = _setting(v.optional(v.text))
    concurrent_requests: int = _setting(v.positive)
    concurrent_requests_per_domain: int = _setting(v.positive)
    download_delay: float = _setting(v.seconds)
    download_delay_jitter: float = _setting(v.number)
    download_slots: dict[str, dict[str, float]] = _setting(_slots)
    autothrottle_enabled: bool = _setting(v.flag)
    autothrottle_start_delay: float = _setting(v.seconds)
    autothrottle_max_delay: float = _setting(v.seconds)
    autothrottle_target_concurrency: float = _setting(v.number)
    retry_enabled: bool = _setting(v.flag)
    retry_times: int = _setting(v.count)
    outage_wait: float = _setting(v.seconds)
    max_host_wait: float = _setting(v.seconds)
    redirect_max_times: int = _setting(v.count)

    cookies_file: CookieFile | None = _setting(v.optional(read_cookies))
    default_request_headers: dict[str, str] = _setting(v.headers)
    httpauth_user: str | None = _setting(v.optional(v.text))
    httpauth_pass: str | None = _setting(lambda value: None if value is None else str(value))
    httpauth_domain: str | None = _setting(v.optional(v.text))

    allow_private_addresses: bool | None = _setting(v.optional(v.flag))
    download_verify_certificates: bool = _setting(v.flag)
    download_timeout: float = _setting(v.seconds)
    download_maxsize: int = _setting(v.size)
    urllength_limit: int = _setting(v.count)
    max_links_per_page: int = _setting(v.count)
    max_robots_size: int = _setting(v.size)
    max_sitemap_size: int = _setting(v.size)
    max_path_repeats: int = _setting(v.count)
    max_link_chain: int = _setting(v.count)
    max_query_variants: int = _setting(v.count)
    max_url_family: int = _setting(v.count)

    bloom_capacity: int = _setting(v.positive)
    bloom_error_rate: float = _setting(v.rate)

    retry_http_codes: frozenset[int] = _setting(v.statuses, frozenset(RETRY_HTTP_CODES))
    content_selector: str | None = _setting(v.optional(v.selector), None)
    render: str = _setting(browser.mode, defaults.RENDER)
    render_browser: str | None = _setting(v.optional(v.text), None)
    render_wait_for: str | None = _setting(v.optional(browser.selector), None)
    render_timeout: float = _setting(v.duration, defaults.RENDER_TIMEOUT)
    render_tabs: int = _setting(v.positive, defaults.RENDER_TABS)
    render_sandbox: bool = _setting(v.flag, defaults.RENDER_SANDBOX)
    warc: bool = _setting(v.flag, defaults.WARC)
    keep_versions: int = _setting(v.count, defaults.KEEP_VERSIONS)
    allow_same_answer: bool = _setting(v.flag, defaults.ALLOW_SAME_ANSWER)
    max_query_repeats: int = _setting(v.count, defaults.MAX_QUERY_REPEATS)
    check_links: bool = _setting(v.flag, defaults.CHECK_LINKS)
    max_bytes: int | None = _setting(v.optional(v.size), None)
    max_time: float | None = _setting(v.optional(v.seconds), None)

    given: frozenset[str] = frozenset()  # the names that the user set

    follow_actions: bool | tuple[re.Pattern[str], ...] = _setting(_all_none_or_patterns, False)
    follow_views: bool | tuple[re.Pattern[str], ...] = _setting(_all_none_or_patterns, False)
    login_url: str | None = _setting(v.optional(login.form_url), None)
    login_user: str | None = _setting(login.as_written, None)
    login_pass: str | None = _setting(login.as_written, None)
    signed_in: str | Query | None = _setting(v.optional(login.marker), None)
    screenshots: bool = _setting(v.flag, defaults.SCREENSHOTS)
    render_click: str | None = _setting(browser.click, None)
    diff_ignore: tuple[re.Pattern[str], ...] = _setting(v.patterns, ())
    storage_url: str | None = _setting(v.optional(checked_url), None)
    check_previews: bool | None = _setting(v.optional(v.flag), None)
    shared_limits: bool = _setting(v.flag, defaults.SHARED_LIMITS)

    @classmethod
    def read(
        cls,
        settings: BaseSettings,
        arguments: Mapping[str, Any],
        *,
        need_seeds: bool = True,
        seeds: tuple[str, ...] = (),
    ) -> Self:
        """Completes `settings` from the spider's arguments and CONFIG. Raises BadSetting.

        `seeds` are those of `seeds_in`, if they have been read already: SEEDS_FILE may be a pipe.
        """
        gather(settings, arguments)
        remove_units(settings)
        given = {f.name: parsed(settings, f.name.upper(), f.metadata["parse"]) for f in fields(cls) if f.metadata}
        given["given"] = frozenset(name for name in map(str, settings) if is_given(settings, name))
        given["seeds"] = seeds or seeds_in(settings)
        if need_seeds and not given["seeds"]:
            raise BadSetting("SEEDS: give a URL to start from, as in -s SEEDS=https://example.com/, or SEEDS_FILE.")
        if given["screenshots"]:
            given["render"] = "always"
        if given["render"] != "off" and need_seeds:
            given["render_browser"] = browser.find(given["render_browser"])
        if given["sitemaps"] is None:
            given["sitemaps"] = given["max_depth"] is None
        given["output_dir"] = folder_in(settings, arguments, given["seeds"])
        settings.set("OUTPUT_DIR", str(given["output_dir"]), settings.getpriority("OUTPUT_DIR") or 0)  # for plug-ins
        check_scrapy_settings(settings)
        options = cls(**given)
        options._check()
        if need_seeds:
            options = replace(
                options, login_pass=login.password(options.login_url, options.login_user, options.login_pass)
            )
        if need_seeds:
            check_not_in_export(options.output_dir)
            options.attach()
        return options

    def attach(self) -> None:
        """A folder may come from anyone, so it is the user who must name the bucket to write to."""
        if self.storage_url:
            attach(self.storage_url, self.database_url, self.output_dir, create=True)
        elif url := url_of(self.output_dir):
            raise BadSetting(f"STORAGE_URL: {self.output_dir} is the cache of {v.shown(url)}, so this must name it.")

    def _check(self) -> None:
        if self.output_dir.parts[:1] == ("s3:",):
            raise BadSetting("OUTPUT_DIR: it is a folder on this machine. Give a bucket as STORAGE_URL.")
        if not next(path for path in (self.output_dir, *self.output_dir.absolute().parents) if _exists(path)).is_dir():
            raise BadSetting(f"OUTPUT_DIR: {self.output_dir} is a file, or lies in one.")
        if not self.autothrottle_target_concurrency:
            raise BadSetting("AUTOTHROTTLE_TARGET_CONCURRENCY: expected a number above 0.")
        if self.bloom_capacity * -math.log2(self.bloom_error_rate) / math.log(2) > _MAX_BLOOM_BITS:
            raise BadSetting("BLOOM_CAPACITY: the filter would need more than 4 GB. A smaller one loses no page.")
        seed_rules = self.plan().rules
        for seed in self.seed_names():
            if cause := seed_rules.refuse(seed, 0, SEED):
                raise BadSetting(f"{cause.reason.setting}: it rules out the seed {v.shown(seed)}.")

    def is_set(self, name: str) -> bool:
        """By the user, or by a settings module other than ours."""
        return name in self.given or getattr(self, name.lower()) != getattr(defaults, name)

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
        """Whether the site may come to take us for a visitor. A password that it no longer takes gets a plain 401."""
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
        description = {"SEEDS": sorted(seeds)} | {name.upper(): getattr(self, name) for name in _PLAN}
        description["INCLUDE_PREFIXES"] = sorted(map(str, self.include_prefixes))
        description["EXCLUDE_PREFIXES"] = sorted(map(str, self.exclude_prefixes))
        description["EXCLUDE_PATTERNS"] = sorted(pattern.pattern for pattern in self.exclude_patterns)
        for name, choice in (("FOLLOW_ACTIONS", self.follow_actions), ("FOLLOW_VIEWS", self.follow_views)):
            description[name] = choice if isinstance(choice, bool) else sorted(pattern.pattern for pattern in choice)
        recorded = {name.upper(): getattr(self, name) for name in _RECORDED} | {"signed in": self.has_session}
        recorded["release"] = __version__
        recorded["DIFF_IGNORE"] = [pattern.pattern for pattern in self.diff_ignore]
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
            assets_first=bool(self.max_bytes or self.max_time),
            shared_limits=Limits(self.max_pages, self.max_bytes) if self.shared_limits else None,
        )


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
