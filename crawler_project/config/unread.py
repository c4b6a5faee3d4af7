"""Warnings for the settings that a crawl, or another command, is given and does not read."""

import difflib
import logging
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from crawler_project.config import browser, values
from crawler_project.config.plug_ins import Watch, plug_ins
from crawler_project.config.sources import FROM_CONFIG, KNOWN, asks_for_nothing, given_settings, is_given, is_like
from crawler_project.config.storable import is_of_one_start, storable
from crawler_project.config.table import FOR_ALL, NO_SHELL, ROWS, names_with
from crawler_project.errors import BadSetting
from crawler_project.store.last_settings import LastSettings, read_last
from crawler_project.web.text import printable

_OWN_RESOLVER = "the crawl looks up host names itself"
_OWN_CLIENT = "the crawl has its own HTTP client"
# Only components of Scrapy's that the crawl replaces, or never starts, read these. The first match counts.
_REPLACED = {
    "JOBDIR": "the crawl resumes from OUTPUT_DIR",
    "DEPTH_LIMIT": "use MAX_DEPTH",
    "DEPTH_PRIORITY": "the crawl is always breadth-first",
    "DEPTH_STATS_VERBOSE": "the report counts files by depth",
    "SCHEDULER*": "the frontier is the catalogue; DATABASE_URL shares it among workers",
    "DUPEFILTER_*": "use TRACKING_PARAMETERS or EXCLUDE_PATTERNS",
    "CONCURRENT_REQUESTS_PER_IP": "use CONCURRENT_REQUESTS_PER_DOMAIN",
    "RANDOMIZE_DOWNLOAD_DELAY": "use DOWNLOAD_DELAY_JITTER",
    "AUTOTHROTTLE_DEBUG": "LOG_LEVEL=DEBUG gives a line for each URL",
    "DEFAULT_DROPITEM_LOG_LEVEL": "LOG_LEVEL=DEBUG gives a line for each URL",
    "DELTAFETCH_DIR": "what is stored is known from OUTPUT_DIR",
    "IMAGES_*": "images are saved in OUTPUT_DIR",
    "FILES_*": "files are saved in OUTPUT_DIR",
    "ALLOWED_DOMAINS": "use INCLUDE_PREFIXES",
    "START_URLS": "use SEEDS",
    "REDIRECT_ENABLED": "redirects are recorded and followed within the scope; use EXCLUDE_PREFIXES",
    "METAREFRESH_*": "a page with a meta refresh is kept, and its target is followed",
    "*_PRIORITY_ADJUST": "the frontier decides the order",
    "RETRY_EXCEPTIONS": "every passing fault is retried; use RETRY_TIMES",
    "RETRY_GIVE_UP_LOG_LEVEL": "the summary and the report list what failed",
    "HTTPERROR_*": "every status is recorded, and no error page is saved",
    "REFERRER_POLIC*": "the policy is strict-origin-when-cross-origin; REFERER_ENABLED=False sends none",
    "ROBOTSTXT_PARSER": "the crawl reads robots.txt itself",
    "COMPRESSION_ENABLED": "set Accept-Encoding in DEFAULT_REQUEST_HEADERS",
    "DOWNLOAD_WARNSIZE": "use DOWNLOAD_MAXSIZE; the report lists the largest files",
    "DOWNLOAD_FAIL_ON_DATALOSS": "a body that is cut short is never saved",
    "DNS*": _OWN_RESOLVER,
    "TWISTED_DNS_RESOLVER": _OWN_RESOLVER,
    **dict.fromkeys(
        ("DOWNLOADER", "DOWNLOADER_CLIENT*", "DOWNLOAD_TLS_*", "DOWNLOAD_BIND_ADDRESS", "HTTP2_*", "HTTPX_*"),
        _OWN_CLIENT,
    ),
    "FTP_*": "only http and https are crawled",
    "PERIODIC_LOG_*": "it needs Scrapy's PeriodicLog in EXTENSIONS",
    **dict.fromkeys(
        ("MAIL_*", "STATSMAILER_RCPTS", "CRAWLSPIDER_*", "DEFAULT_ITEM_CLASS", "EDITOR", "TEMPLATES_DIR",
         "NEWSPIDER_MODULE", "SPIDER_CONTRACTS*", "FORCE_CRAWLER_PROCESS"),
        "no part of this crawl reads it",
    ),
}  # fmt: skip
# Each key has an effect only if one of the settings in its value is on.
_DEPENDENT = {
    "RENDER_*": ("RENDER", "LOGIN_URL"),  # a form may need the browser too
    "AUTOTHROTTLE_*": ("AUTOTHROTTLE_ENABLED",),
    "DELTAFETCH_*": ("DELTAFETCH_ENABLED",),
    "RETRY_*": ("RETRY_ENABLED",),
    "COOKIES_*": ("COOKIES_ENABLED",),
    "HTTPAUTH_DOMAIN": ("HTTPAUTH_USER", "HTTPAUTH_PASS"),
    "HTTPCACHE_*": ("HTTPCACHE_ENABLED",),
    "HTTPPROXY_*": ("HTTPPROXY_ENABLED",),
    "MEMUSAGE_*": ("MEMUSAGE_ENABLED",),
    "TELNETCONSOLE_*": ("TELNETCONSOLE_ENABLED",),
    "REMOTE_CONTROL_*": ("REMOTE_CONTROL_ENABLED",),
    "LOG_FILE_APPEND": ("LOG_FILE",),
    **dict.fromkeys(("FEED_*", "AWS_*", "GCS_*"), ("FEEDS", "FEED_URI")),
}

logger = logging.getLogger(__name__)

_READ_BY_ALL = (*names_with(FOR_ALL), "LOG_ENABLED")
_READ_BY = {name: row.read_by for name, row in ROWS.items() if row.read_by}
_CHOOSE_PAGES = ("SEEDS", "SEEDS_FILE", "INCLUDE_PREFIXES", "EXCLUDE_PREFIXES", "EXCLUDE_PATTERNS", "MAX_DEPTH")
_ONLY = "--only PATTERN keeps to some of the pages"
# The shell fetches with Scrapy's own components, so it reads most settings.
_NOT_IN_THE_SHELL = (*names_with(NO_SHELL), "JOBDIR", "HTTPCACHE_ENABLED", "FEEDS", "ITEM_PIPELINES")


def unread_settings(settings: BaseSettings) -> dict[str, str]:
    """The warning for each name that only a plug-in could read. Takes checked settings."""
    return {name: warning for name, value in given_settings(settings).items() if (warning := _unread(name, value))}


def _unread(name: str, value: object) -> str | None:
    if instead := next((why for pattern, why in _REPLACED.items() if is_like(name, pattern)), None):
        return None if asks_for_nothing(name, value) else f"{name} has no effect: {instead}."
    return None if name in KNOWN else no_such_setting(name)


def no_such_setting(name: str) -> str:
    longer = sorted(known for known in KNOWN if known.startswith(f"{name.upper()}_"))
    near = difflib.get_close_matches(name.upper(), KNOWN, n=1, cutoff=0.8) or [" or ".join(longer)] * (
        0 < len(longer) < 3
    )
    return f"{printable(name)} has no effect: nothing reads it." + "".join(f" Did you mean {n}?" for n in near)


def idle_settings(settings: BaseSettings) -> list[str]:
    """Warnings for settings that have no effect because another setting is off. Takes checked settings."""
    given = [name for name, value in given_settings(settings).items() if value and not asks_for_nothing(name, value)]
    warnings = [
        f"{name} has no effect {_without(switches[0])}."
        for name in given
        for pattern, switches in _DEPENDENT.items()
        if is_like(name, pattern) and name not in switches and not _unread(name, settings[name])
        if not any(_is_on(settings, switch) or _overrules(settings, switch, name) for switch in switches)
    ]
    slots = settings.getdict("DOWNLOAD_SLOTS").values()
    for key in sorted({key for slot in slots for key in slot} - {"concurrency", "delay"}):
        warnings.append(f"DOWNLOAD_SLOTS: {values.shown(key)} has no effect; a slot takes concurrency and delay.")
    return warnings


def _is_on(settings: BaseSettings, switch: str) -> bool:
    if switch == "RENDER":
        return browser.mode(settings[switch]) != "off" or values.flag(settings["SCREENSHOTS"])
    return values.flag(settings[switch]) if switch.endswith("_ENABLED") else bool(settings[switch])


def _overrules(settings: BaseSettings, switch: str, name: str) -> bool:
    """Whether `switch` was given at a higher priority than `name`, as `-s` over CONFIG. That needs no warning."""
    return is_given(settings, switch) and (settings.getpriority(switch) or 0) > (settings.getpriority(name) or 0)


def _without(switch: str) -> str:
    if switch == "RENDER":
        return "with RENDER=off"
    return f"without {switch}=True" if switch.endswith("_ENABLED") else f"without {switch}"


def refuse_unread(settings: BaseSettings, arguments: Container[str]) -> None:
    """Raises BadSetting for a setting that nothing reads, since the user may be relying on it to limit the crawl."""
    if (unread := unread_settings(settings)) and not plug_ins(settings):
        for name, warning in unread.items():
            # scrapyd sets JOBDIR, and the crawl does what that asks for in any case.
            if name != "JOBDIR" and not (name in arguments and _is_in_a_feed(settings, name)):
                raise BadSetting(warning)


def _is_in_a_feed(settings: BaseSettings, argument: str) -> bool:
    return f"%({argument})".lower() in str(settings.getdict("FEEDS")).lower()


class UnreadWarnings:
    """In a crawl with plug-ins, warns of the settings that no plug-in has read.

    Known names are checked once the components are built, and other names at the end of the crawl.

    `arguments` are the spider's. They are its attributes too, so there is no telling whether a plug-in reads them.
    """

    def __init__(self, crawler: Crawler, warnings: dict[str, str], arguments: Container[str]) -> None:
        self._waiting, self._watch = dict(warnings), None
        for name in warnings:
            if name not in KNOWN and name in arguments:
                del self._waiting[name]
        if self._waiting:
            self._watch = Watch(crawler.settings, self._waiting)
            crawler.signals.connect(self._opened, signals.engine_started)

    def _opened(self) -> None:
        self._warn([name for name in self._waiting if name in KNOWN])

    def finish(self) -> None:
        self._warn(list(self._waiting))

    def _warn(self, names: list[str]) -> None:
        for name in names:
            warning = self._waiting.pop(name)
            if not (self._watch and name in self._watch.read):
                logger.warning("%s", warning)


def unread_by(command: str, settings: BaseSettings, folder: Path) -> Iterator[str]:
    """Warnings for the settings that `command` ignores. CONFIG's share one line, as they may be meant for the crawl."""
    unread = {
        name: value
        for name, value in given_settings(settings).items()
        if name not in _READ_BY_ALL and command not in _READ_BY.get(name, ()) and value not in (None, "")
    }
    in_config = [name for name in unread if settings.getpriority(name) == FROM_CONFIG]
    for name in unread:
        if name not in in_config:
            yield (
                f"{name} has no effect on `{command}`: {_hint(name, command)}."
                if name in KNOWN
                else no_such_setting(name)
            )
    last = _last_settings(folder) if in_config else None
    if names := [name for name in in_config if not _served_elsewhere(name, unread[name], last)]:
        only = f"; {_ONLY}" if _takes_only(command, names) else ""
        yield printable(f"`{command}` does not read CONFIG's {', '.join(names)}{only}.")


def _takes_only(command: str, names: Sequence[str]) -> bool:
    return command.startswith(("ask", "select", "export")) and any(name in _CHOOSE_PAGES for name in names)


def _hint(name: str, command: str) -> str:
    if _takes_only(command, [name]):
        return _ONLY
    if (name, command) == ("KEEP_VERSIONS", "prune"):
        return "use --versions N"
    if name in _READ_BY:
        return "it is for " + ", ".join(f"`{reader}`" for reader in _READ_BY[name])
    return "it is a setting of the crawl"


def _last_settings(folder: Path) -> LastSettings | None:
    with suppress(BadSetting):
        return read_last(folder)
    return None


def _served_elsewhere(name: str, value: Any, last: LastSettings | None) -> bool:
    """Whether a setting in CONFIG needs no warning: the folder was crawled with it, or another command reads it."""
    if name in _READ_BY or is_of_one_start(name) or (last and name in last.left_out):
        return True
    with suppress(BadSetting):
        now, then = storable({name: value}), last.settings if last else {}
        if name in now.settings:
            return now.settings[name] == then.get(name) if name in _CHOOSE_PAGES else name in then
        return not now.left_out  # it is empty
    return False


def unread_by_shell(settings: BaseSettings) -> Iterator[str]:
    """Crawl-only settings from CONFIG get no warning, since the shell is where a crawl's CONFIG is tried out."""
    for name in given_settings(settings):
        if name in _NOT_IN_THE_SHELL and settings.getpriority(name) != FROM_CONFIG:
            yield f"{name} has no effect on `shell`, which opens one page and saves nothing."
    if not plug_ins(settings):
        yield from (warning for name, warning in unread_settings(settings).items() if name not in KNOWN)
