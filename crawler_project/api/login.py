"""Signing in by hand, for a file that COOKIES_FILE takes."""

import asyncio
import json
import os
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from crawler_project.errors import BadSetting, CrawlError, cannot_write
from crawler_project.system import console, files, loop, processes
from crawler_project.web import urls

if TYPE_CHECKING:
    from crawler_project.browser.window import Left


class Saved(NamedTuple):
    path: Path
    site: str  # the first page of the site at which the person ended
    has_storage: bool  # which only rendered pages can use
    spared: Path | None  # the earlier file, if it was left alone because nothing showed that the person signed in


def login(
    url: str,
    save: str | os.PathLike[str] | None = None,
    *,
    render_browser: str | None = None,
    render_sandbox: bool = True,
) -> Path:
    """Opens a browser in which to sign in. Once its window is closed, gives the file for `cookies_file`."""
    return sign_in_by_hand(url, save, render_browser, sandbox=render_sandbox).path


def sign_in_by_hand(url: str, save: str | os.PathLike[str] | None, program: str | None, *, sandbox: bool) -> Saved:
    from crawler_project.config import addresses, browser
    from crawler_project.config.options import folder_of

    try:
        url = addresses.seed(url)
    except ValueError as error:
        raise BadSetting(f"{error}.") from None
    program = browser.find(program, visible=True)
    path = Path(save or f"{Path(folder_of(url)).name}.cookies.json").expanduser()
    if path.exists() and not path.is_file():
        raise BadSetting(f"{path} is not a file. Name a file to save the session in.")
    try:
        # It is made first, so that nobody signs in in vain.
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".sitecrawl-") as scratch:
            left = _wait_for_the_person(url, program, sandbox)
            origins = _origins(left)
            if not (left.cookies or origins):
                raise CrawlError("Nothing was saved: the site left no cookie and no storage. Sign in before you close.")
            if left.is_outside:
                raise CrawlError("Nothing was saved: the site still asked you to sign in, or to pass its check.")
            spared = path if path.exists() and not left.is_inside else None
            path = path.with_name(f"{path.stem}.new{path.suffix}") if spared else path
            with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=scratch, delete=False) as file:
                files.make_private(file.name)
                json.dump({"cookies": left.cookies, "origins": origins}, file, indent=2)
            files.replace(file.name, path)
    except OSError as error:
        raise cannot_write(path, error) from None
    origin = urls.origin_of(urls.without_userinfo(left.url))
    return Saved(path, f"{origin}/", any(place["origin"] == origin for place in origins), spared)


def _origins(left: "Left") -> list[dict[str, object]]:
    """As in Playwright's storage state."""
    return [
        {"origin": origin, **{area: [{"name": k, "value": v} for k, v in areas[area].items()] for area in areas}}
        for origin, areas in left.storage.items()
        if any(areas.values())
    ]


def _wait_for_the_person(url: str, program: str | None, sandbox: bool) -> "Left":
    """In a thread, because the caller's may have an event loop already, as in a notebook."""
    from crawler_project.browser.window import watch  # Playwright is an extra

    def invite() -> None:
        print("Sign in in the browser. Then close its window, or press Enter here.", file=sys.stderr, flush=True)

    async def until_interrupted() -> "Left":
        watching = asyncio.create_task(watch(url, program, invite, console.has_pressed_enter, sandbox=sandbox))
        while not (watching.done() or interrupted.is_set()):
            await asyncio.wait([watching], timeout=0.1)
        watching.cancel()
        return await watching

    def run() -> "Left":
        with asyncio.Runner(loop_factory=loop.new_loop) as runner:
            return runner.run(until_interrupted())

    interrupted = threading.Event()
    with ThreadPoolExecutor(1) as thread:
        try:
            return processes.result_of(thread.submit(run))
        finally:
            interrupted.set()
