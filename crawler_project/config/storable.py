"""Which settings a folder may remember.

No secret is written. A folder may come from anyone, so no setting that names code to run or a place to write is read
from it. Both writing and reading go through `storable`, which accepts only the names that it knows to be safe.
"""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from crawler_project.config import addresses, values
from crawler_project.config.files import recipe_table
from crawler_project.config.options import PLAIN_HEADERS
from crawler_project.config.sources import asks_for_nothing, is_like
from crawler_project.config.table import NOT_STORED, ONE_START, ROWS, names_with
from crawler_project.errors import BadSetting
from crawler_project.store.last_settings import LastSettings
from crawler_project.web import urls
from crawler_project.web.secrets import without_secret_parameters

_SAFE = frozenset({
    *(name for name, row in ROWS.items() if not row.traits & (ONE_START | NOT_STORED)),
    # Scrapy's own
    "COOKIES_ENABLED", "REFERER_ENABLED", "HTTPPROXY_ENABLED", "HTTPPROXY_AUTH_ENCODING",
    "CLOSESPIDER_ERRORCOUNT", "CLOSESPIDER_ITEMCOUNT", "CLOSESPIDER_PAGECOUNT", "CLOSESPIDER_PAGECOUNT_NO_ITEM",
    "CLOSESPIDER_TIMEOUT", "CLOSESPIDER_TIMEOUT_NO_ITEM", "MEMUSAGE_ENABLED", "MEMUSAGE_LIMIT_MB",
    "MEMUSAGE_WARNING_MB", "MEMUSAGE_CHECK_INTERVAL_SECONDS", "CONCURRENT_ITEMS", "SCRAPER_SLOT_MAX_ACTIVE_SIZE",
    "REACTOR_THREADPOOL_MAXSIZE",
})  # fmt: skip
# These apply to a single invocation. They are not stored, and the next run does not warn that they are missing.
_OF_ONE_START = (
    *names_with(ONE_START),
    "LOG_*", "STATS_DUMP", "*_DEBUG", "FEED_*", "BOT_NAME", "JOBDIR", "TELNETCONSOLE_*", "REMOTE_CONTROL_*",
)  # fmt: skip
_DATABASE = re.compile(r"(postgres(?:ql)?://)(?:([^:@/?]*)(?::[^@/?]*)?(@))?([^@?]*)(?:\?([^@]*))?")
_PLAIN_PARAMETERS = ("host", "port", "user", "dbname", "sslmode", "connect_timeout", "application_name")

Split = tuple[Any, str | None]  # the part of a value that may be stored, and a description of the part that may not


def _seeds(value: Any) -> Split:
    seeds = list(addresses.seeds(value))
    plain = list(map(urls.without_userinfo, seeds))
    what = "the password" if plain != seeds else "the token"
    plain = list(map(without_secret_parameters, plain))
    return plain, f"{what} in SEEDS" if plain != seeds else None


def _headers(value: Any) -> Split:
    given = values.headers(value)
    private = [name for name in given if name not in PLAIN_HEADERS]
    plain = {name: content for name, content in given.items() if name not in private}
    return plain, f"{' and '.join(private)} in DEFAULT_REQUEST_HEADERS" if private else None


def _database(value: Any) -> Split:
    if not (match := _DATABASE.fullmatch(values.database(value))):
        return None, "DATABASE_URL"  # there is no telling where its password ends
    query = "&".join(pair for pair in (match[5] or "").split("&") if pair.partition("=")[0] in _PLAIN_PARAMETERS)
    plain = "".join(filter(None, match.groups()[:4])) + (f"?{query}" if query else "")
    return plain, "the credentials in DATABASE_URL" if plain != value else None


def _file(value: Any) -> Split:
    return str(values.path(value).absolute()), None


def _table(value: Any) -> Split:
    return values.table(value), None


_SPLITS: dict[str, Callable[[Any], Split]] = {
    "SEEDS": _seeds,
    "INCLUDE_PREFIXES": lambda value: (list(map(str, addresses.included(value))), None),
    "EXCLUDE_PREFIXES": lambda value: (list(map(str, addresses.excluded(value))), None),
    "DEFAULT_REQUEST_HEADERS": _headers,
    "DATABASE_URL": _database,
    "SEEDS_FILE": _file,
    "COOKIES_FILE": _file,
    "EXTRACT": _table,
    "RECORDS": lambda value: (recipe_table(value), None),
}


def is_of_one_start(name: str) -> bool:
    return any(is_like(name, pattern) for pattern in _OF_ONE_START)


def storable(given: Mapping[str, Any]) -> LastSettings:
    """Raises BadSetting."""
    last = LastSettings({}, {})
    for name, value in given.items():
        if is_of_one_start(name) or _is_unset(name, value):
            continue
        kept, missing = _split(name, value) if name in _SAFE else (None, name)
        if not _is_unset(name, kept):
            last.settings[name] = json.loads(json.dumps(kept, default=_as_json))
        if missing and not asks_for_nothing(name, value):
            last.left_out[name] = missing
    return last


def _split(name: str, value: Any) -> Split:
    try:
        return _SPLITS[name](value) if name in _SPLITS else (value, None)
    except ValueError as error:
        raise BadSetting(f"{name}: {error}.") from None


def _is_unset(name: str, value: Any) -> bool:
    if isinstance(value, str):
        value = None if value.strip().lower() == "none" and name.endswith(("_FILE", "_URL")) else value.strip()
    is_empty = isinstance(value, str | Mapping | list | tuple) and not value
    return value is None or (is_empty and name != "RETRY_HTTP_CODES")  # there, empty means "retry no status"


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, set | frozenset) else str(value)
