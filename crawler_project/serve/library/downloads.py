"""A crawl's exports as files to download. Each is made in a thread, and kept in the crawl's folder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock, Thread
from typing import Any, NamedTuple

from crawler_project.api.site import Site
from crawler_project.errors import CrawlError
from crawler_project.export.outcome import Exported
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.web.language import deferred


class Kind(NamedTuple):
    form: str  # of `export`
    ending: str  # of its file's name
    title: str
    note: str = ""
    extra: str | None = None


KINDS = {
    "mirror": Kind(
        "mirror", ".zip", deferred("Offline copy"),
        deferred("Unpack it and open index.html. It works in any browser, and has its own search."),
    ),
    "epub": Kind("epub", ".epub", deferred("E-book (EPUB)"), deferred("A manual or a blog as a book.")),
    "zim": Kind(
        "zim", ".zim", deferred("For Kiwix (ZIM)"), deferred("The whole site in one file, also for a phone."), "zim",
    ),
    "wacz": Kind("wacz", ".wacz", deferred("Web archive (WACZ)"), deferred("For keeping, and for ReplayWeb.page.")),
    "markdown": Kind(
        "markdown", ".markdown.zip", deferred("Markdown"), deferred("Each page's main text, with its pictures."),
    ),
    "xlsx": Kind("records", ".xlsx", deferred("Spreadsheet for Excel")),
    "csv": Kind("records", ".csv", deferred("Spreadsheet as CSV")),
}  # fmt: skip


class Export:
    """Its progress, and then its outcome."""

    def __init__(self) -> None:
        self.done = self.total = 0  # steps of its present stage
        self.is_running, self.problem = True, ""
        self.outcome: Exported | None = None

    @contextmanager
    def meter(self, total: int, label: str) -> Iterator[Callable[..., None]]:
        def advance(steps: int = 1) -> None:
            self.done += steps

        self.done, self.total = 0, total
        yield advance


class Downloads:
    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, Lock()
        self.exports: dict[str, Export] = {}  # by the keys of KINDS

    @property
    def is_busy(self) -> bool:
        return any(export.is_running for export in list(self.exports.values()))

    def path_of(self, kind: str) -> Path:
        return self._folder / "downloads" / f"copy{KINDS[kind].ending}"

    def start(self, kind: str, **options: Any) -> None:
        with self._lock:
            if kind not in self.exports or not self.exports[kind].is_running:
                self.exports[kind] = Export()
                Thread(target=self._make, args=(kind, self.exports[kind], options), daemon=True).start()

    def _make(self, kind: str, export: Export, options: dict[str, Any]) -> None:
        try:
            self.path_of(kind).unlink(missing_ok=True)  # or a failure would leave the earlier one on offer
            with Site(Catalogue(self._folder), export.meter) as site:
                export.outcome = site.export(KINDS[kind].form, self.path_of(kind), images=kind == "markdown", **options)
        except Exception as error:  # nobody but its page would hear of it
            export.problem = str(error) if isinstance(error, CrawlError | OSError) else repr(error)
        finally:
            export.is_running = False

    def remove(self) -> None:
        for kind in KINDS:
            self.path_of(kind).unlink(missing_ok=True)
        with suppress(OSError):
            (self._folder / "downloads").rmdir()
