"""The crawls in a folder."""

import logging
import os
import time
from functools import partial
from itertools import count
from pathlib import Path
from threading import Event, Lock
from typing import Any

from crawler_project import waits
from crawler_project.config.options import folder_of
from crawler_project.errors import CrawlError
from crawler_project.serve.library.choices import Choices
from crawler_project.serve.library.managed import ManagedCrawl
from crawler_project.store.backends.folder import holds_a_crawl

logger = logging.getLogger(__name__)

_REFRESHED_AT_ONCE = 3  # after a holiday, all are due


class Library:
    def __init__(self, folder: Path, shared: dict[str, Any], size: int | None = None, model: str | None = None) -> None:
        """`shared` has the settings for all of its crawls. `size` and `model` are for questions."""
        self.folder, self.shared, self._lock = folder, shared, Lock()
        self._manage = partial(ManagedCrawl, shared=shared, size=size, model=model)
        self._known: dict[str, ManagedCrawl] = {}  # by the folder's name

    def crawls(self) -> list[ManagedCrawl]:
        """Also those that were made in a terminal meanwhile."""
        names = {*self._known, *(path.name for path in self.folder.iterdir())}
        return list(filter(None, map(self.get, sorted(names))))

    def get(self, name: str) -> ManagedCrawl | None:
        path = self.folder / name
        is_inside = path.name == name and name != ".." and name.isprintable() and not path.is_symlink()
        with self._lock:
            known = self._known.get(name)
            if not (is_inside and holds_a_crawl(path)):
                return known if is_inside and known and known.exists else None
            return known or self._known.setdefault(name, self._manage(path))

    def with_seed(self, seed: str) -> ManagedCrawl | None:
        return next((crawl for crawl in self.crawls() if crawl.choices.seed == seed), None)

    def add(self, choices: Choices) -> ManagedCrawl:
        """Starts it, in a new folder that is named after its host."""
        stem = folder_of(choices.seed)
        with self._lock:
            names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
            taken = {name for name, crawl in self._known.items() if crawl.exists}
            name = next(name for name in names if name not in taken and not os.path.lexists(self.folder / name))
            crawl = self._known[name] = self._manage(self.folder / name)
            crawl.start(choices)
        return crawl

    def delete(self, crawl: ManagedCrawl) -> bool:
        if is_gone := crawl.delete():
            self._known.pop(crawl.folder.name, None)
        return is_gone

    def watch(self, stop: Event) -> None:
        """Refreshes the crawls that are due, until `stop` is set."""
        while not stop.wait(waits.WATCH):
            try:
                self._refresh_due()
            except (CrawlError, OSError) as error:
                logger.warning("A refresh could not start: %s", error)

    def _refresh_due(self) -> None:
        crawls, now = self.crawls(), time.time()
        watched = ((crawl, crawl.standing()) for crawl in crawls if crawl.watch.every and not crawl.needs_password)
        due = [(crawl.due(standing) or now, crawl) for crawl, standing in watched if not standing.is_busy]
        room = max(_REFRESHED_AT_ONCE - sum(crawl.is_running for crawl in crawls), 0)
        for at, crawl in sorted(due, key=lambda pair: pair[0])[:room]:
            if at < now:
                crawl.start()

    def stop(self) -> None:
        """Waits until each crawl has stored what it has."""
        runs = [crawl.run for crawl in list(self._known.values()) if crawl.run and not crawl.run.is_signing_in]
        for run in runs:
            run.stop.set()
        for run in runs:
            run.thread.join()
