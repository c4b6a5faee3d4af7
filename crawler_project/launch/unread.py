"""Warns of the settings that nothing reads, as early as that can be known."""

import logging
from collections.abc import Container

from scrapy import signals
from scrapy.crawler import Crawler

from crawler_project.config.plug_ins import Watch, plug_ins
from crawler_project.config.sources import KNOWN

logger = logging.getLogger(__name__)


class UnreadWarnings:
    """With no plug-in, at once. Else for Scrapy's names when the components are built, and for others at the end.

    `arguments` are the spider's. They are its attributes too, so there is no telling whether a plug-in reads them.
    """

    def __init__(self, crawler: Crawler, warnings: dict[str, str], arguments: Container[str]) -> None:
        self.warned: set[str] = set()
        self._waiting, self._watch = dict(warnings), None
        has_plug_ins, feeds = bool(warnings and plug_ins(crawler.settings)), str(crawler.settings.getdict("FEEDS"))
        for name in warnings:
            if name not in KNOWN and name in arguments and (has_plug_ins or f"%({name})".lower() in feeds.lower()):
                del self._waiting[name]
        if has_plug_ins:
            self._watch = Watch(crawler.settings, self._waiting)
            crawler.signals.connect(self._opened, signals.engine_started)
        else:
            self.finish()

    def _opened(self) -> None:
        self._warn([name for name in self._waiting if name in KNOWN])

    def finish(self) -> None:
        self._warn(list(self._waiting))

    def _warn(self, names: list[str]) -> None:
        for name in names:
            warning = self._waiting.pop(name)
            if not (self._watch and name in self._watch.read):
                self.warned.add(name)
                logger.warning("%s", warning)
