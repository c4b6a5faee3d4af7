"""The settings that a crawl is given and does not honour, each with a warning that says why."""

import difflib

from scrapy.settings import BaseSettings, default_settings

from crawler_project import settings as our_defaults
from crawler_project.config import browser, values
from crawler_project.config.sources import KNOWN, given_settings, is_given, is_like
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
# These count only if one of the settings beside them is on.
_DEPENDENT = {
    "RENDER_*": ("RENDER",),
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
_DEFAULTS = {
    **vars(default_settings), **vars(our_defaults), "RANDOMIZE_DOWNLOAD_DELAY": False, "CONCURRENT_REQUESTS_PER_IP": 0,
}  # fmt: skip


def ignored_settings(settings: BaseSettings) -> list[str]:
    """Every warning, for a crawl with no plug-in."""
    return [*unread_settings(settings).values(), *idle_settings(settings)]


def unread_settings(settings: BaseSettings) -> dict[str, str]:
    """The warning for each name that only a plug-in could read. Takes checked settings."""
    return {name: warning for name, value in given_settings(settings).items() if (warning := _unread(name, value))}


def _unread(name: str, value: object) -> str | None:
    if instead := next((why for pattern, why in _REPLACED.items() if is_like(name, pattern)), None):
        return None if asks_for_nothing(name, value) else f"{name} has no effect: {instead}."
    return None if name in KNOWN else no_such_setting(name)


def asks_for_nothing(name: str, value: object) -> bool:
    """Whether it is empty, or restates its default, as the settings of Scrapy projects often do."""
    default = _DEFAULTS.get(name)
    return value in (None, default) or str(value).lower() in ("", "[]", "{}", str(default).lower())


def no_such_setting(name: str) -> str:
    near = difflib.get_close_matches(name.upper(), KNOWN, n=1, cutoff=0.8)
    return f"{printable(name)} has no effect: nothing reads it." + "".join(f" Did you mean {n}?" for n in near)


def idle_settings(settings: BaseSettings) -> list[str]:
    """Warnings for what is read, but comes to nothing as the other settings stand. Takes checked settings."""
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
        return browser.mode(settings[switch]) != "off"
    return values.flag(settings[switch]) if switch.endswith("_ENABLED") else bool(settings[switch])


def _overrules(settings: BaseSettings, switch: str, name: str) -> bool:
    """Whoever turns off with `-s` what a CONFIG turns on knows that its details go too."""
    return is_given(settings, switch) and (settings.getpriority(switch) or 0) > (settings.getpriority(name) or 0)


def _without(switch: str) -> str:
    if switch == "RENDER":
        return "without RENDER=auto or RENDER=always"
    return f"without {switch}=True" if switch.endswith("_ENABLED") else f"without {switch}"
