"""Sizes and times with units become plain numbers, which is all that Scrapy and plug-ins can read."""

import re
from collections.abc import Callable
from inspect import unwrap
from typing import Any

from scrapy.settings import BaseSettings

from crawler_project.config import values
from crawler_project.config.sources import parsed
from crawler_project.config.table import ROWS

# Scrapy's own settings. Ours show their unit by their parser in the table.
_SIZES = (
    "DOWNLOAD_WARNSIZE", "SCRAPER_SLOT_MAX_ACTIVE_SIZE", "HTTP2_MAX_FRAME_SIZE", "REMOTE_CONTROL_OUTPUT_MAX_BYTES",
    "REMOTE_CONTROL_TRACEBACK_MAX_BYTES",
)  # fmt: skip
_MEBIBYTES = ("MEMUSAGE_LIMIT_MB", "MEMUSAGE_WARNING_MB")
_TIMES = (
    "DNS_TIMEOUT", "CLOSESPIDER_TIMEOUT", "LOGSTATS_INTERVAL", "MEMUSAGE_CHECK_INTERVAL_SECONDS",
    "REMOTE_CONTROL_TIMEOUT_DEFAULT", "REMOTE_CONTROL_TIMEOUT_MAX",
)  # fmt: skip
_WHOLE_SECONDS = ("CLOSESPIDER_TIMEOUT_NO_ITEM", "HTTPCACHE_EXPIRATION_SECS", "METAREFRESH_MAXDELAY")
_OF_UNITS = (values.size, values.seconds, values.duration)
_HAS_UNIT = re.compile(r"[0-9].*[^\W\d]\s*$")


def _whole(amount: float) -> int:
    """Scrapy reads these settings as integers. A positive amount never rounds to 0, which would turn the limit off."""
    return max(round(amount), int(amount > 0))


_PARSERS: dict[str, Callable[[Any], float]] = {
    **{name: row.parse for name, row in ROWS.items() if unwrap(row.parse) in _OF_UNITS},
    **dict.fromkeys(_SIZES, values.size),
    **dict.fromkeys(_MEBIBYTES, lambda value: _whole(values.size(value) / 2**20)),
    **dict.fromkeys(_TIMES, values.seconds),
    **dict.fromkeys(_WHOLE_SECONDS, lambda value: _whole(values.seconds(value))),
}


def remove_units(settings: BaseSettings) -> None:
    """Raises BadSetting."""
    for name, parse in _PARSERS.items():
        if isinstance(value := settings.get(name), str) and _HAS_UNIT.search(value):
            settings.set(name, parsed(settings, name, parse), settings.getpriority(name) or 0)
    if slots := parsed(settings, "DOWNLOAD_SLOTS", _slots):
        settings.set("DOWNLOAD_SLOTS", slots, settings.getpriority("DOWNLOAD_SLOTS") or 0)


def _slots(value: Any) -> dict[str, dict[str, Any]]:
    return {
        host: {name: values.seconds(limit) if name == "delay" else limit for name, limit in values.table(slot).items()}
        for host, slot in values.table(value).items()
    }
