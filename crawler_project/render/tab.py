"""One tab, used for page after page: it loads one, waits until it is quiet, and reads its DOM."""

import asyncio
import json
import time
from contextlib import suppress
from importlib import resources
from typing import Any

from playwright import async_api as playwright

from crawler_project.config.options import Options
from crawler_project.render._interception import Route, intercept
from crawler_project.render.browser import Browser
from crawler_project.render.traffic import Traffic
from crawler_project.web.cookies import _Storage

_SCRIPT = "\n".join(resources.files(__package__).joinpath(name).read_text() for name in ("settle.js", "snapshot.js"))
_PAGES_A_CONTEXT = 100  # Playwright and Chromium keep a little of every page until their context closes
_LAST_WORD = 5.0  # seconds in which a page that is out of time must still give its DOM
_LARGEST_DOM = 64_000_000  # characters


class Lost(Exception):
    """There is no DOM, and the tab cannot be used again."""

    def __init__(self, cause: str, *, own_fault: bool) -> None:
        super().__init__(cause)
        self.own_fault = own_fault


class Tab:
    """Reads RENDER_TIMEOUT and RENDER_WAIT_FOR."""

    def __init__(self, browser: Browser, options: Options) -> None:
        self._browser, self._options = browser, options
        self._page: playwright.Page | None = None
        self._traffic: Traffic | None = None
        self._storage = _Storage()  # that its pages start with
        self._pages, self._crashed = 0, False

    async def render(self, url: str, traffic: Traffic) -> tuple[bytes, str | None]:
        """The DOM, and why it may be unfinished. Raises Lost."""
        try:
            page = await self._ready(url, traffic)
            self._traffic = traffic
            snapshot, problem = await self._load(page, url, traffic)
        except TimeoutError:
            raise Lost("its scripts never give way", own_fault=True) from None
        except playwright.Error:
            cause = "it crashed its tab, or took too much memory" if self._crashed else "the browser closed it"
            raise Lost(cause, own_fault=False) from None
        finally:
            self._traffic = None
        if not isinstance(snapshot, dict) or len(str(snapshot.get("html"))) > _LARGEST_DOM:
            raise Lost("its DOM is too large, or cannot be read", own_fault=True)
        traffic.note_pages(map(str, snapshot["pages"]))
        return str(snapshot["html"]).encode(errors="replace"), problem

    async def _ready(self, url: str, traffic: Traffic) -> playwright.Page:
        """The page's own script puts its storage back to what the crawl was given."""
        is_outdated = self._storage is not traffic._storage  # the crawl has signed in again
        if self._pages >= _PAGES_A_CONTEXT or is_outdated or (self._page and self._page.is_closed()):
            await self.close()
        self._storage = traffic._storage
        page = self._page = self._page or await self._open()
        self._pages += 1
        await traffic._cookies.begin(page.context)
        if page.url.partition("#")[0] == url.partition("#")[0]:  # or the browser would only scroll
            await page.goto("about:blank")
        return page

    async def _open(self) -> playwright.Page:
        context = await self._browser.new_context()
        await context.add_init_script(f"((givenStorage) => {{ {_SCRIPT} }})({json.dumps(self._storage)})")
        page = await context.new_page()
        await intercept(page, self._route)
        page.on("crash", lambda page: setattr(self, "_crashed", True))
        context.on("page", _close_quietly)
        return page

    async def _route(self, route: Route) -> None:
        with suppress(playwright.Error):  # the page may have gone meanwhile
            if self._traffic and self._page:
                await self._traffic.answer(route, self._page)
            else:
                await route.abort()

    async def _load(self, page: playwright.Page, url: str, traffic: Traffic) -> tuple[Any, str | None]:
        started, problem = time.monotonic(), None
        settling = asyncio.create_task(self._settle(page, url, traffic))
        try:
            # The time that the crawl's own pace takes is not the page's.
            while (
                not settling.done()
                and (left := started + self._options.render_timeout + traffic.paced - time.monotonic()) > 0
            ):
                await asyncio.wait([settling], timeout=left)
            if settling.done():
                return settling.result(), None
        finally:
            settling.cancel()
        async with asyncio.timeout(_LAST_WORD):
            snapshot = await page.evaluate("window.__sitecrawl?.snapshot()")
            wanted = self._options.render_wait_for
            if wanted and not await page.locator(f"css={wanted}").count():
                problem = "RENDER_WAIT_FOR never appeared"
        return (
            snapshot,
            problem or f"it was still busy after {self._options.render_timeout:g} s, and was kept as it stood",
        )

    async def _settle(self, page: playwright.Page, url: str, traffic: Traffic) -> Any:
        await page.goto(url, wait_until="commit", timeout=0)
        while True:
            await traffic.quiet()
            asked = traffic.asked
            snapshot = await page.evaluate(
                "(given) => window.__sitecrawl.settle(given)",
                traffic.news() | {"selector": self._options.render_wait_for},
            )
            if snapshot and traffic.asked == asked:
                return snapshot

    async def close(self) -> None:
        page, self._page, self._pages = self._page, None, 0
        if page:
            with suppress(playwright.Error, TimeoutError):
                await asyncio.wait_for(page.context.close(), _LAST_WORD)


async def _close_quietly(pop_up: playwright.Page) -> None:
    with suppress(playwright.Error):
        await pop_up.close()
