"""Checks of the settings that Scrapy itself reads, which would otherwise fail with a traceback."""

import logging
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from scrapy.settings import BaseSettings, default_settings
from scrapy.utils.conf import closest_scrapy_cfg
from scrapy.utils.misc import load_object

from crawler_project.config import values
from crawler_project.config.sources import is_given, parsed
from crawler_project.errors import BadSetting

COMPONENTS = ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "ITEM_PIPELINES", "EXTENSIONS", "ADDONS")


def check_scrapy_settings(settings: BaseSettings) -> None:
    """Also turns `yes` and the like into the values that Scrapy understands."""
    for name, default in vars(default_settings).items():
        if name.isupper() and is_given(settings, name) and (parse := _parser_for(name, default)):
            settings.set(name, parsed(settings, name, parse), settings.getpriority(name) or 0)
    settings.set("LOG_LEVEL", parsed(settings, "LOG_LEVEL", log_level), settings.getpriority("LOG_LEVEL") or 0)
    if log_file := parsed(settings, "LOG_FILE", values.optional(values.path)):
        _check_writable("LOG_FILE", log_file, log_file.parent)
    for name in COMPONENTS:
        parsed(settings, name, _components)
    for uri, feed in settings.getdict("FEEDS").items():
        _check_feed(str(uri), feed, settings)
    if settings.getbool("HTTPCACHE_ENABLED") and not closest_scrapy_cfg():
        # Scrapy takes `sitecrawl` for a project, looks for its folder in vain, and turns the cache off.
        cache = Path(".scrapy", parsed(settings, "HTTPCACHE_DIR", values.path)).absolute()
        settings.set("HTTPCACHE_DIR", str(cache), settings.getpriority("HTTPCACHE_DIR") or 0)


def _parser_for(name: str, default: object) -> Any:
    if isinstance(default, bool) or name.endswith("_ENABLED"):  # TELNETCONSOLE_ENABLED's default is 1
        return values.flag
    if name == "FEED_EXPORT_INDENT":  # None puts all items on one line
        return values.optional(_signed_number)
    if isinstance(default, int | float):
        return _signed_number
    return values.table if isinstance(default, dict) else None


def _signed_number(value: Any) -> float:
    values.number(str(value).removeprefix("-"))
    return int(float(value)) if float(value).is_integer() else float(value)


def log_level(value: Any) -> str | int:
    if str(value).isdigit():
        return int(value)
    if str(value).upper() not in logging.getLevelNamesMapping():
        raise ValueError(f"expected DEBUG, INFO, WARNING, ERROR or CRITICAL, not {values.shown(value)}")
    return str(value).upper()


def _components(value: Any) -> None:
    for component, order in values.table(value).items():
        if order is None:
            continue
        if not isinstance(order, int | float):
            raise ValueError(f"the order of {component} must be a number, not {values.shown(order)}")
        try:
            load_object(component)
        except Exception as error:  # importing runs the plug-in's own code
            raise ValueError(f"cannot load {component}: {error}") from None


def _check_feed(uri: str, feed: Any, settings: BaseSettings) -> None:
    formats = settings.getwithbase("FEED_EXPORTERS")
    if not isinstance(feed, dict) or feed.get("format") not in formats:
        raise BadSetting(f"FEEDS: {values.shown(uri)} needs a format, one of {', '.join(map(str, formats))}.")
    if len(urlparse(uri).scheme) < 2:  # a local path; one letter is a Windows drive
        path = Path(uri).absolute()
        _check_writable("FEEDS", Path(uri), next(folder for folder in path.parents if folder.exists()))


def _check_writable(name: str, path: Path, folder: Path) -> None:
    if path.is_dir() or not folder.is_dir() or not os.access(path if path.exists() else folder, os.W_OK):
        raise BadSetting(f"{name}: cannot write {path}.")
