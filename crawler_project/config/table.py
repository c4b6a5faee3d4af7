"""Every setting, one row each: its default, its parser, and how it is treated. docs/settings.md explains them."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, fields
from enum import Flag, auto
from pathlib import Path
from typing import Any, NamedTuple

from crawler_project.config import addresses, browser, login, notify
from crawler_project.config import values as v
from crawler_project.config.cookie_file import CookieFile, read_cookies
from crawler_project.store.s3.cache import checked_url
from crawler_project.version import __version__
from crawler_project.web.scope import Prefix
from crawler_project.web.selectors import Query, compile_fields

LAZY_ATTRIBUTES = (
    "data-src", "data-srcset", "data-original", "data-original-src", "data-lazy", "data-lazy-src", "data-lazy-srcset",
    "data-lazyload", "data-actualsrc", "data-echo", "data-bg", "data-background", "data-background-image",
    "data-poster", "lazy-src", "lay-src", "file", "zoomfile",
)  # fmt: skip
TRACKING_PARAMETERS = (
    "utm_*", "gclid", "gbraid", "wbraid", "dclid", "fbclid", "msclkid", "yclid", "mc_cid", "mc_eid", "_ga", "_gl",
    "_hsenc", "_hsmi", "igshid", "spm", "spm_id_from", "hmsr", "hmpl", "hmcu", "hmkw", "hmci", "bd_vid",
)  # fmt: skip
SESSION_PARAMETERS = ("phpsessid", "jsessionid", "aspsessionid*", "oscsid")


class Trait(Flag):
    """A setting with no trait is read by the crawl and the shell, and the folder remembers it."""

    PLAN = auto()  # the workers of a crawl must agree on it, and the catalogue records it of each run
    RECORDED = auto()  # workers may differ; recorded for readers, and so that a change reopens the URLs it refused
    ONE_START = auto()  # it applies to a single invocation, so the folder does not remember it
    NOT_STORED = auto()  # the folder notes only that it was given: it is a secret, or names code to run
    NO_SHELL = auto()  # the shell does not read it
    FOR_ALL = auto()  # every command reads it


PLAN, RECORDED, ONE_START, NOT_STORED, NO_SHELL, FOR_ALL = Trait


class Row(NamedTuple):
    default: Any
    parse: Callable[[Any], Any]
    traits: Trait
    read_by: tuple[str, ...]  # the commands that read it, beside `crawl`


def row(default: Any, parse: Callable[[Any], Any], traits: Trait | None = None, read_by: tuple[str, ...] = ()) -> Any:
    return field(metadata={"row": Row(default, parse, traits or Trait(0), read_by)})


def _as_given(value: Any) -> Any:
    """For a setting that Scrapy or a command parses when it needs it."""
    return value


def _added_to(built_in: tuple[str, ...], parse: Callable[[Any], tuple[str, ...]] = v.words) -> Callable[[Any], Any]:
    return lambda value: tuple(dict.fromkeys(built_in + parse(value)))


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


_DEFAULT_TYPES = ["text/html", "image/*", "text/css", "text/javascript", "font/*"]
_ASKING = ("ask", "serve", "app", "mcp")
_READING_TEXT = (
    "search", "ask", "mcp", "diff", "serve", "report", "export markdown", "export jsonl", "export llms",
    "export chunks", "export mirror", "export epub", "export zim",
)  # fmt: skip
Patterns = tuple[re.Pattern[str], ...]


@dataclass(frozen=True, repr=False)
class Table:
    """Each field is the setting of its name, parsed."""

    # What to crawl, and where to keep it
    config: Any = row(None, _as_given, ONE_START | FOR_ALL)
    seeds: tuple[str, ...] = row(None, addresses.seeds)  # those of SEEDS_FILE too; they may hold a password
    seeds_file: Any = row(None, _as_given)
    output_dir: Path = row(None, v.optional(v.path), ONE_START | FOR_ALL)  # unset: see `load.folder_in`
    database_url: str | None = row(None, v.optional(v.database), FOR_ALL)
    storage_url: str | None = row(None, v.optional(checked_url), ONE_START | FOR_ALL)
    max_depth: int | None = row(None, v.optional(v.count), PLAN)
    max_pages: int | None = row(None, v.optional(v.count), NO_SHELL)
    max_bytes: int | None = row(None, v.optional(v.size), NO_SHELL)
    max_time: float | None = row(None, v.optional(v.seconds), NO_SHELL)
    shared_limits: bool = row(False, v.flag, NO_SHELL)
    include_prefixes: tuple[Prefix, ...] = row(None, addresses.included, PLAN)
    exclude_prefixes: tuple[Prefix, ...] = row(None, addresses.excluded, PLAN)
    exclude_patterns: Patterns = row(None, v.patterns, PLAN)
    accept_type: tuple[str, ...] = row(_DEFAULT_TYPES, v.media_types, PLAN | NO_SHELL)
    offsite_assets: bool = row(True, v.flag, PLAN)
    follow_actions: bool | Patterns = row(False, _all_none_or_patterns, PLAN | NO_SHELL)
    follow_views: bool | Patterns = row(False, _all_none_or_patterns, PLAN | NO_SHELL)
    check_links: bool = row(False, v.flag, PLAN)
    check_previews: bool | None = row(None, v.optional(v.flag))  # unset: as CHECK_LINKS
    sitemaps: bool = row(None, v.optional(v.flag), PLAN | NO_SHELL)  # unset: on, unless MAX_DEPTH is set
    warc: bool = row(False, v.flag, NO_SHELL)

    # Refreshing
    deltafetch_enabled: bool = row(False, v.flag, NO_SHELL)
    deltafetch_reset: bool = row(False, v.flag, ONE_START | NO_SHELL)
    deltafetch_depth: int = row(1, v.count, NO_SHELL)
    keep_versions: int = row(5, v.count, NO_SHELL)
    allow_same_answer: bool = row(False, v.flag, RECORDED | ONE_START | NO_SHELL)
    diff_ignore: Patterns = row(None, v.patterns, RECORDED | NO_SHELL, ("diff", "serve"))
    notify: tuple[Any, ...] = row(None, notify.services, NOT_STORED | NO_SHELL, ("app",))

    # Reading pages
    lazy_attributes: tuple[str, ...] = row(None, _added_to(LAZY_ATTRIBUTES, v.attributes), PLAN)
    tracking_parameters: tuple[str, ...] = row(None, _added_to(TRACKING_PARAMETERS), PLAN)
    session_parameters: tuple[str, ...] = row(None, _added_to(SESSION_PARAMETERS), PLAN)
    extract: dict[str, Query] = row(None, queries, read_by=("export jsonl",))
    records: Any = row(None, _as_given, NO_SHELL, ("export records",))
    content_selector: str | None = row(None, v.optional(v.selector), RECORDED | NO_SHELL, _READING_TEXT)
    chunk_size: Any = row(2000, _as_given, NOT_STORED, (*_ASKING, "export chunks"))
    embedding_model: Any = row(None, _as_given, NOT_STORED, _ASKING)

    # The browser
    render: str | None = row(None, browser.mode, RECORDED)
    render_browser: str | None = row(None, v.optional(v.text), NOT_STORED, ("app",))  # unset: see `browser.find`
    render_wait_for: str | None = row(None, v.optional(browser.selector))
    render_click: str | None = row("off", browser.click, RECORDED)
    render_timeout: float = row(20, v.duration)
    render_tabs: int = row(4, v.positive)
    render_sandbox: bool = row(True, v.flag, NOT_STORED, ("app",))
    screenshots: bool = row(False, v.flag)

    # Manners
    user_agent: str = row(f"sitecrawl/{__version__} (site crawler; Scrapy)", v.text)
    robotstxt_obey: bool = row(True, v.flag, PLAN)
    robotstxt_user_agent: str | None = row(None, v.optional(v.text))
    concurrent_requests: int = row(64, v.positive)
    concurrent_requests_per_domain: int = row(4, v.positive)
    download_delay: float = row(0.1, v.seconds)
    download_delay_jitter: float = row(0, v.number)
    download_slots: dict[str, dict[str, float]] = row({}, _slots)
    autothrottle_enabled: bool = row(False, v.flag)
    autothrottle_start_delay: float = row(5.0, v.seconds)
    autothrottle_max_delay: float = row(60.0, v.seconds)
    autothrottle_target_concurrency: float = row(1.0, v.number)
    retry_enabled: bool = row(True, v.flag)
    retry_times: int = row(3, v.count)
    retry_http_codes: frozenset[int] = row([500, 502, 503, 504, 522, 524, 408, 429], v.statuses)
    outage_wait: float = row(120, v.seconds, NO_SHELL)
    max_host_wait: float = row(900, v.seconds, NO_SHELL)
    redirect_max_times: int = row(20, v.count)

    # Signing in
    login_url: str | None = row(None, v.optional(login.form_url))
    login_user: str | None = row(None, login.as_written)
    login_pass: str | None = row(None, login.as_written, ONE_START)  # unset: the environment's, or a prompt
    signed_in: str | Query | None = row(None, v.optional(login.marker))  # unset: learnt from the pages
    cookies_file: CookieFile | None = row(None, v.optional(read_cookies))
    default_request_headers: dict[str, str] = row({}, v.headers)
    httpauth_user: str | None = row("", v.optional(v.text), NOT_STORED)
    httpauth_pass: str | None = row("", lambda value: None if value is None else str(value), NOT_STORED)
    httpauth_domain: str | None = row(None, v.optional(v.text))

    # Guards
    allow_private_addresses: bool | None = row(None, v.optional(v.flag), PLAN | NO_SHELL)  # unset: if a seed is one
    download_verify_certificates: bool = row(True, v.flag, RECORDED)
    download_timeout: float = row(60, v.seconds)
    download_maxsize: int = row(128 * 2**20, v.size, PLAN)
    urllength_limit: int = row(8192, v.count, PLAN)
    max_links_per_page: int = row(100_000, v.count, RECORDED)
    max_robots_size: int = row(2 * 2**20, v.size)
    max_sitemap_size: int = row(64 * 2**20, v.size, RECORDED | NO_SHELL)
    max_path_repeats: int = row(4, v.count, PLAN)
    max_link_chain: int = row(20_000, v.count, PLAN)
    max_query_variants: int = row(100_000, v.count, PLAN | NO_SHELL)
    max_query_repeats: int = row(200, v.count, NO_SHELL)
    max_url_family: int = row(5_000_000, v.count, PLAN | NO_SHELL)
    telnetconsole_enabled: Any = row(False, _as_given, ONE_START)
    remote_control_enabled: Any = row(False, _as_given, ONE_START)

    # The dupefilter
    bloom_capacity: int = row(2_000_000, v.positive, NO_SHELL)
    bloom_error_rate: float = row(0.02, v.rate, NO_SHELL)

    # Output
    log_level: Any = row("INFO", _as_given, ONE_START | FOR_ALL)
    logstats_interval: Any = row(10, _as_given, ONE_START)
    feed_export_encoding: Any = row("utf-8", _as_given, ONE_START)


ROWS: dict[str, Row] = {column.name.upper(): column.metadata["row"] for column in fields(Table)}
DEFAULTS = {name: found.default for name, found in ROWS.items()}


def names_with(traits: Trait) -> list[str]:
    """The settings that have any of these."""
    return [name for name, found in ROWS.items() if found.traits & traits]
