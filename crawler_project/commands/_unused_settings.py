"""The settings that a command is given and does not read, though a crawl would."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from scrapy.settings import BaseSettings

from crawler_project.config.plug_ins import plug_ins
from crawler_project.config.sources import FROM_CONFIG, KNOWN, given_settings
from crawler_project.config.storable import is_of_one_start, storable
from crawler_project.config.unread import no_such_setting, unread_settings
from crawler_project.errors import BadSetting
from crawler_project.store.last_settings import LastSettings, read_last
from crawler_project.web.text import printable

_READ_BY_ALL = ("OUTPUT_DIR", "DATABASE_URL", "CONFIG", "LOG_ENABLED", "LOG_LEVEL")
_READ_BY = {
    "CONTENT_SELECTOR": ("search", "diff", "serve", "report", "export markdown", "export jsonl"),
    "EXTRACT": ("export jsonl",),
    "RECORDS": ("export records",),
}
_CHOOSE_PAGES = ("SEEDS", "SEEDS_FILE", "INCLUDE_PREFIXES", "EXCLUDE_PREFIXES", "EXCLUDE_PATTERNS", "MAX_DEPTH")
_ONLY = "--only PATTERN keeps to some of the pages"
# The shell fetches with Scrapy's own components, so it reads most settings.
_NOT_IN_THE_SHELL = (
    "MAX_PAGES", "MAX_BYTES", "MAX_TIME", "ACCEPT_TYPE", "SITEMAPS", "RECORDS", "CONTENT_SELECTOR", "WARC",
    "DELTAFETCH_ENABLED", "DELTAFETCH_RESET", "DELTAFETCH_DEPTH", "KEEP_VERSIONS", "ALLOW_SAME_ANSWER", "OUTAGE_WAIT",
    "MAX_HOST_WAIT", "MAX_SITEMAP_SIZE", "MAX_QUERY_VARIANTS", "MAX_QUERY_REPEATS", "MAX_URL_FAMILY", "BLOOM_CAPACITY",
    "BLOOM_ERROR_RATE", "FOLLOW_ACTIONS", "FOLLOW_VIEWS",
    "ALLOW_PRIVATE_ADDRESSES", "JOBDIR", "HTTPCACHE_ENABLED", "FEEDS", "ITEM_PIPELINES",
)  # fmt: skip


def unread_by(command: str, settings: BaseSettings, folder: Path) -> Iterator[str]:
    """A line for each one that was typed, and one for all of CONFIG's, which may be there for the crawl."""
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
    return command.startswith(("select", "export")) and any(name in _CHOOSE_PAGES for name in names)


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
    """Whether the folder was crawled with it, or it is there for another command."""
    if name in _READ_BY or is_of_one_start(name) or (last and name in last.left_out):
        return True
    with suppress(BadSetting):
        now, then = storable({name: value}), last.settings if last else {}
        if name in now.settings:
            return now.settings[name] == then.get(name) if name in _CHOOSE_PAGES else name in then
        return not now.left_out  # it is empty
    return False


def unread_by_shell(settings: BaseSettings) -> Iterator[str]:
    """CONFIG's settings for a crawl are no surprise here: the shell is where they are tried."""
    for name in given_settings(settings):
        if name in _NOT_IN_THE_SHELL and settings.getpriority(name) != FROM_CONFIG:
            yield f"{name} has no effect on `shell`, which opens one page and saves nothing."
    if not plug_ins(settings):
        yield from (warning for name, warning in unread_settings(settings).items() if name not in KNOWN)
