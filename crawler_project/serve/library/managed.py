"""One crawl of the library: its run, its exports, and the secrets that are kept only while the app runs."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

from crawler_project.config.rerun import recorded_settings
from crawler_project.errors import BadSetting, CrawlError
from crawler_project.search.index import Index
from crawler_project.serve.library.choices import Choices
from crawler_project.serve.library.downloads import Downloads
from crawler_project.serve.library.run import Run
from crawler_project.serve.library.watching import INTERVALS, Watch, read_watch
from crawler_project.serve.reader import Reader
from crawler_project.serve.standing import Standing
from crawler_project.store.backends.folder import delete_crawl, holds_a_crawl
from crawler_project.store.last_ending import Ending, EndState, read_ending, write_ending
from crawler_project.store.last_settings import LastSettings, read_last
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.web.text import shown_url

_PATIENCE = 10.0  # seconds that a deletion waits for the index


class ManagedCrawl:
    def __init__(self, folder: Path, shared: dict[str, Any], size: int | None, model: str | None) -> None:
        self.folder, self._shared, self._lock = folder, shared, Lock()
        self._new_reader = lambda: Reader(Index(folder, model), partial(Catalogue, folder), size)
        self._reader: Reader | None = None
        self.downloads = Downloads(folder)
        self.run: Run | None = None
        self.notify: str | None = None  # its own NOTIFY
        self._secrets: dict[str, str] = {}
        self._untaken: Choices | None = None  # those of a run that has not got as far as storing them

    @property
    def reader(self) -> Reader:
        """Raises CrawlError until the crawl has begun."""
        if not self.has_catalogue:
            raise CrawlError(f"{self.folder} holds no crawl yet.")
        self._reader = self._reader or self._new_reader()
        return self._reader

    @property
    def has_catalogue(self) -> bool:
        return holds_a_crawl(self.folder)

    @property
    def is_running(self) -> bool:
        return bool(self.run and not self.run.is_over)

    @property
    def title(self) -> str:
        address = self.choices.seed or self.folder.name
        return shown_url(address).removeprefix("https://").removeprefix("http://").removesuffix("/")

    @property
    def choices(self) -> Choices:
        try:
            return self._untaken or Choices.from_settings(self._last or LastSettings({}, {}))
        except (ValueError, TypeError):
            return Choices()

    @property
    def _last(self) -> LastSettings | None:
        return self._stored or self._recorded

    @property
    def _stored(self) -> LastSettings | None:
        with suppress(CrawlError):
            return last if (last := read_last(self.folder)) and last.settings else None
        return None

    @property
    def _recorded(self) -> LastSettings | None:
        with suppress(CrawlError):
            return recorded_settings(self.folder)
        return None

    @property
    def exists(self) -> bool:
        """Also while it is about to begin."""
        return self.has_catalogue or self.is_running or self._untaken is not None

    @property
    def needs_password(self) -> bool:
        return self.choices.way in ("form", "box") and not self._secrets

    @property
    def watch(self) -> Watch:
        return read_watch(self.folder)

    @property
    def addressee(self) -> Any:
        """The NOTIFY of its next run."""
        return None if self.watch.messages == "off" else self.notify or self._shared.get("NOTIFY")

    def start(self, choices: Choices | None = None, *, by_hand: bool = False) -> None:
        """Without `choices` it resumes or refreshes. Does nothing while it runs."""
        with self._lock:
            if self.is_running:
                return
            by_hand = by_hand or bool((choices := choices or self._untaken) and self._lacks_session(choices))
            settings = choices.changes_to(last := self._last) if choices else {}
            if choices:
                settings = settings if self._stored or not last else last.settings | settings
                self._secrets = choices.secrets if choices.password or not choices.secrets else self._secrets
                self._untaken = choices.without_password()
            settings = self._shared | settings | self._secrets | {"NOTIFY": self.addressee}
            self.run = Run(self.folder, settings, self.choices.seed if by_hand else None, self._ended)
            self.run.thread.start()

    def _lacks_session(self, choices: Choices) -> bool:
        return choices.way == "hand" and not ((last := self._last) and "COOKIES_FILE" in last.settings)

    def _ended(self) -> None:
        assert self.run
        if not self.has_catalogue:
            return
        if (ending := read_ending(self.folder)) and ending.at >= self.run.began:
            self._untaken = None
            if ending.state == EndState.NOT_SIGNED_IN:  # more tries of a wrong password might lock the account
                self._secrets = {}
            self.reader.searcher.update()
        elif self.run.has_not_started:  # the crawl notes nothing then, and a restart of the app would forget it
            write_ending(self.folder, Ending(BadSetting.status, [self.run.problem]))

    def standing(self) -> Standing:
        run, is_running, standing = self.run, self.is_running, self._stored_standing()
        has_ended = bool(run and standing.ending and standing.ending.at >= run.began)
        if run and is_running:
            has_begun = standing.state == "running" or has_ended or (standing.began or 0) > run.began
            state = standing.state if standing.state == "running" else "ending" if has_begun else "starting"
            state = "signing-in" if run.is_signing_in else "stopping" if run.stop.is_set() else state
            return replace(standing, state=state, problem="")
        if run and run.problem and not has_ended and standing.state not in ("running", "killed"):
            return replace(standing, state=EndState.ERROR, ending=None, problem=run.problem)
        return standing

    def _stored_standing(self) -> Standing:
        if not self.has_catalogue:
            return Standing(EndState.INTERRUPTED)
        try:
            return self.reader.standing()
        except (CrawlError, OSError) as error:
            return Standing("unreadable", problem=str(error))

    def due(self, standing: Standing) -> float | None:
        """When it is next to be refreshed."""
        if not (every := self.watch.every):
            return None
        ended, tried = standing.ending.at if standing.ending else 0.0, self.run.began if self.run else 0.0
        return max(standing.began or 0.0, ended, tried) + INTERVALS[every]

    def delete(self) -> bool:
        """False if it is at work."""
        with self._lock:
            if (
                self.is_running
                or self.downloads.is_busy
                or (self._reader and not self._reader.searcher.close(_PATIENCE))
            ):
                return False
            self._reader = None
            if self.folder.exists():
                self.downloads.remove()
                delete_crawl(self.folder)
            return True
