"""One start of a crawl from the app. A thread waits for its process, which stops by itself if the app is killed."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import Any

from crawler_project.api.login import sign_in_by_hand
from crawler_project.errors import BadSetting, CrawlError
from crawler_project.store.last_settings import make_private
from crawler_project.subprocess_crawl import run_crawl

_COOKIES = "crawl.cookies.json"


class Run:
    def __init__(
        self, folder: Path, settings: dict[str, Any], sign_in_at: str | None, then: Callable[[], None]
    ) -> None:
        """With `sign_in_at`, a window opens first, in which to sign in by hand."""
        self._folder, self._settings, self._sign_in_at, self._then = folder, settings, sign_in_at, then
        self.began, self.stop = time.time(), Event()
        self.is_signing_in, self.is_over = bool(sign_in_at), False
        self.has_not_started = False  # a setting was refused
        self.problem = ""  # the first line of its summary, or why it could not start
        self.thread = Thread(target=self._work, daemon=True)

    def _work(self) -> None:
        try:
            settings = self._settings | (self._session(self._sign_in_at) if self._sign_in_at else {})
            self.is_signing_in = False
            done = run_crawl(
                settings | {"OUTPUT_DIR": str(self._folder), "LOG_ENABLED": False}, tell=False, stop=self.stop
            )
            self.problem = done.summary.partition("\n")[0] if done.status and not self.stop.is_set() else ""
        except (CrawlError, OSError) as error:
            self.problem, self.has_not_started = str(error), isinstance(error, BadSetting)
        finally:
            self._settings = {}  # it has the password
            with suppress(CrawlError, OSError):
                self._then()
            self.is_over = True

    def _session(self, url: str) -> dict[str, str]:
        self._folder.mkdir(exist_ok=True)
        make_private(self._folder)
        program, sandbox = self._settings.get("RENDER_BROWSER"), self._settings.get("RENDER_SANDBOX", True)
        saved = sign_in_by_hand(url, self._folder / _COOKIES, program, sandbox=sandbox)
        return {"COOKIES_FILE": str(saved.path)} | ({"RENDER": "auto"} if saved.has_storage else {})
