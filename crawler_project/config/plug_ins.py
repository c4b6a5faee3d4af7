"""The user's own code in a crawl, and which settings it reads."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from scrapy.settings import BaseSettings, SettingsAttribute
from scrapy.utils.misc import load_object

from crawler_project.config.checks import COMPONENTS
from crawler_project.config.sources import is_given

_TABLES = (*COMPONENTS, "DOWNLOAD_HANDLERS", "FEED_EXPORTERS", "FEED_STORAGES")
_SINGLE = (
    "STATS_CLASS", "LOG_FORMATTER", "ITEM_PROCESSOR", "REQUEST_FINGERPRINTER_CLASS", "HTTPCACHE_POLICY",
    "HTTPCACHE_STORAGE", "FEED_URI_PARAMS",
)  # fmt: skip
# Modules that only pass a read along. They are skipped on the stack, to find the code that asked for a setting.
_ON_THE_WAY = ("scrapy.settings", "collections.abc", "_collections_abc", "copy")
_BUILT_IN = ("scrapy.", "crawler_project.")


def plug_ins(settings: BaseSettings) -> list[Any]:
    """The configured plug-ins, each as its import path or its class."""
    tables = [(name, settings.getdict(name)) for name in _TABLES]
    found = [
        key if name in COMPONENTS else value
        for name, table in tables
        for key, value in table.items()
        if value is not None
    ]
    return found + [settings[name] for name in _SINGLE if is_given(settings, name)]


class Watch:
    """Notes which of `names` a plug-in reads from a crawler's settings. Other settings cost nothing more to read."""

    def __init__(self, settings: BaseSettings, names: Iterable[str]) -> None:
        self.read: set[str] = set()
        self._modules = {module for plug_in in plug_ins(settings) for module in _modules_of(plug_in)}
        for name in names:
            settings.attributes[name] = _Watched(settings.attributes[name], name, self)

    def note(self, name: str, module: str) -> None:
        """A component of Scrapy's is a plug-in too, if the user has added it."""
        if module in self._modules or not module.startswith(_BUILT_IN):
            self.read.add(name)

    def __deepcopy__(self, memo: object) -> "Watch":
        return self  # a plug-in may read from its own copy of the settings


def _modules_of(plug_in: Any) -> list[str]:
    with suppress(Exception):  # Scrapy reports what cannot be loaded
        return [base.__module__ for base in load_object(plug_in).__mro__]
    return []


class _Watched(SettingsAttribute):
    def __init__(self, plain: SettingsAttribute, name: str, watch: Watch) -> None:
        self._value, self.priority, self._name, self._watch = plain.value, plain.priority, name, watch

    @property
    def value(self) -> Any:
        frame = sys._getframe(1)  # noqa: SLF001
        while frame.f_back and frame.f_globals.get("__name__") in _ON_THE_WAY:
            frame = frame.f_back
        self._watch.note(self._name, frame.f_globals.get("__name__", ""))
        return self._value

    @value.setter
    def value(self, value: Any) -> None:
        self._value = value
