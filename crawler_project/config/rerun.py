"""A crawl that is given only its folder runs again with that folder's last settings."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from scrapy.settings import BaseSettings

from crawler_project import settings as defaults
from crawler_project._system import console
from crawler_project.config import options, values
from crawler_project.config.options import Options
from crawler_project.config.sources import REMEMBERED, gather, given_settings, is_given, parsed
from crawler_project.config.storable import storable
from crawler_project.errors import BadSetting
from crawler_project.store._objects.cache import attach, checked_url
from crawler_project.store.last_settings import LastSettings, last_plan, read_last
from crawler_project.web.text import printable

_HEADERS = "DEFAULT_REQUEST_HEADERS"
_LONGEST_SHOWN = 200  # characters of one value
_BUILT_IN = {
    "LAZY_ATTRIBUTES": options.LAZY_ATTRIBUTES,
    "TRACKING_PARAMETERS": options.TRACKING_PARAMETERS,
    "SESSION_PARAMETERS": options.SESSION_PARAMETERS,
}


@dataclass
class Recalled:
    earlier: LastSettings | None = None  # the folder's file, as it was found
    note: str | None = None  # what was taken from it
    warning: str | None = None
    left_out: dict[str, str] = field(default_factory=dict)  # and not given now

    def to_store(self, settings: BaseSettings) -> LastSettings:
        """What was left out stays on record, so that every later run says so too."""
        now = storable(given_settings(settings))
        return LastSettings(now.settings, self.left_out | now.left_out)


def read_options(settings: BaseSettings, arguments: Mapping[str, Any]) -> tuple[Options, Recalled]:
    """`Options.read`, with the folder's last settings if no seeds are given, and else with only its fields."""
    gather(settings, arguments)
    folder = parsed(settings, "OUTPUT_DIR", values.optional(values.path))
    has_seeds = any(values.optional(bool)(settings.get(name)) for name in ("SEEDS", "SEEDS_FILE"))
    if not has_seeds and (storage_url := parsed(settings, "STORAGE_URL", values.optional(checked_url))):
        folder = attach(storage_url, parsed(settings, "DATABASE_URL", values.optional(values.database)), folder)
    recalled = _recall(settings, folder) if folder and not has_seeds else None
    try:
        read = Options.read(settings, arguments)
        return (read, recalled) if recalled else _keep_fields(settings, read)
    except BadSetting as error:
        if settings.getpriority(name := str(error).partition(":")[0]) == REMEMBERED:
            raise BadSetting(f"{error} It is from the folder's last run; -s {name}=... replaces it.") from None
        raise


def _recall(settings: BaseSettings, folder: Path) -> Recalled:
    if last := read_last(folder):
        return _run_again(settings, folder, last)
    if plan := last_plan(folder, parsed(settings, "DATABASE_URL", values.optional(values.database))):
        recalled = _run_again(settings, folder, LastSettings(_not_default(plan), {}))
        recalled.warning = printable(
            f"An earlier release made {folder}, and recorded only the seeds, scope and limits. "
            "If that crawl set a pace, EXTRACT or a way to sign in, give them again."
        )
        return recalled
    raise BadSetting(
        printable(f"SEEDS: {folder} holds no crawl to run again. Give a URL, as in -s SEEDS=https://example.com/")
    )


def _keep_fields(settings: BaseSettings, read: Options) -> tuple[Options, Recalled]:
    """Otherwise the pages that changed would lose their fields, and the rest keep them."""
    recalled = Recalled()
    with suppress(BadSetting):  # this run replaces a damaged file
        recalled.earlier = read_last(read.output_dir)
    stored = recalled.earlier.settings if recalled.earlier else {}
    for name in ("EXTRACT", "RECORDS"):
        if stored.get(name) and settings.get(name) is None and not is_given(settings, name):
            settings.set(name, stored[name], REMEMBERED)
    if settings.getpriority("EXTRACT") == REMEMBERED:
        recalled.note = f"Keeping the last run's {_argument('EXTRACT', stored['EXTRACT'])}; -s EXTRACT= drops it."
        read = replace(read, extract=parsed(settings, "EXTRACT", options.queries))
    return read, recalled


def _run_again(settings: BaseSettings, folder: Path, last: LastSettings) -> Recalled:
    safe = storable(last.settings)
    taken = {name: value for name, value in safe.settings.items() if not is_given(settings, name)}
    left_out = {name: what for name, what in (last.left_out | safe.left_out).items() if not _has(settings, name)}
    if _HEADERS not in taken and (headers := parsed(settings, _HEADERS, values.headers)):
        # Giving a secret header again must not cost the others.
        settings.set(_HEADERS, safe.settings.get(_HEADERS, {}) | headers, settings.getpriority(_HEADERS) or 0)
    settings.setdict(taken, REMEMBERED)
    shown = " ".join(_argument(name, value) for name, value in taken.items() if name != "RECORDS")
    note = printable(f"Running again with the last settings of {folder}: {shown}")
    warning = printable(
        f"The last crawl also had what a folder never stores: {', '.join(left_out.values())}. "
        "Unless you give that again, pages are fetched and replaced without it."
    )
    return Recalled(last, note, warning if left_out else None, left_out)


def _has(settings: BaseSettings, name: str) -> bool:
    """Whether the user has made up for what was left out of `name`. A seed's password cannot come with SEEDS."""
    if name == "DATABASE_URL" and os.environ.get("PGPASSWORD"):
        return True
    return is_given(settings, "HTTPAUTH_PASS" if name == "SEEDS" else name)


def _not_default(plan: dict[str, Any]) -> dict[str, Any]:
    """A plan has every value, but a default that is given, such as DOWNLOAD_MAXSIZE, means more than one left alone."""
    usual = vars(defaults) | {"SITEMAPS": plan.get("MAX_DEPTH") is None}
    added = {name: [word for word in plan.get(name, ()) if word not in words] for name, words in _BUILT_IN.items()}
    return {name: value for name, value in (plan | added).items() if value != usual.get(name) and name.isupper()}


def _argument(name: str, value: Any) -> str:
    if name == "SEEDS":
        value = " ".join(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return printable(f"{name}={console.quote(text[:_LONGEST_SHOWN] + '…' * (len(text) > _LONGEST_SHOWN))}")
