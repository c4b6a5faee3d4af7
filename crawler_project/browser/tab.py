"""One tab, used for page after page: it loads one, waits until it is quiet, and reads its DOM."""

import asyncio
import json
import time
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any

from playwright import async_api as playwright

from crawler_project.browser.chromium import Browser
from crawler_project.browser.interception import Route, intercept
from crawler_project.browser.scripts import ScriptError, World, source_of
from crawler_project.browser.traffic import Traffic
from crawler_project.config.options import Options
from crawler_project.policy.actions import acts
from crawler_project.web.cookies import Storage

_HOOKS = source_of("hooks.js")
_PAGES_A_CONTEXT = 100  # Playwright and Chromium keep a little of every page until their context closes
_LAST_WORD = 15.0  # seconds in which a page that is out of time must still give its DOM
_CLOSING = 5.0  # seconds
_LOOKS_FOR_THE_END = 10  # checks, 0.1 s apart, that parsing has ended after the scripts were stopped
_LARGEST_DOM = 64_000_000  # characters

_WIDEST, _TALLEST = 2560, 30_000  # pixels, which take 300 MB
_FOR_LATE_IMAGES, _FOR_THE_PICTURE = 5.0, 30.0  # seconds


class Lost(Exception):
    """There is no DOM, and the tab cannot be used again."""

    def __init__(self, cause: str, *, own_fault: bool) -> None:
        super().__init__(cause)
        self.own_fault = own_fault


class Tab:
    """Reads RENDER_TIMEOUT, RENDER_WAIT_FOR, RENDER_CLICK and SCREENSHOTS."""

    _world: World  # of the open page

    def __init__(self, browser: Browser, options: Options) -> None:
        self._browser, self._options = browser, options
        self._page: playwright.Page | None = None
        self._traffic: Traffic | None = None
        self._storage = Storage()  # the web storage that each page starts with
        self._pages, self._crashed = 0, False
        self._wanted = {"selector": options.render_wait_for, "click": options.render_click}
        self.findings: dict[str, Any] = {}  # of the last page, as settle.js gives them

    async def render(self, url: str, traffic: Traffic) -> tuple[bytes, str | None]:
        """The DOM, and why it may be unfinished. Raises Lost."""
        try:
            page = await self._ready(url, traffic)
            self._traffic = traffic
            snapshot, problem = await self._load(page, url, traffic)
            if self._options.screenshots:
                snapshot["screenshot"] = await take_screenshot(page, self._world, traffic)
        except TimeoutError:
            raise Lost(f"it gave no DOM in {self._options.render_timeout:g} s", own_fault=True) from None
        except ScriptError as error:
            raise Lost(f"its DOM cannot be read: {str(error)[:100]}", own_fault=True) from None
        except playwright.Error:
            cause = "it crashed its tab, or took too much memory" if self._crashed else "the browser closed it"
            raise Lost(cause, own_fault=False) from None
        finally:
            self._traffic = None
        if problem:
            await self.close()
        if len(html := snapshot.pop("html")) > _LARGEST_DOM:
            raise Lost("its DOM is too large", own_fault=True)
        self.findings = snapshot
        traffic.note_pages(map(str, snapshot["pages"]))
        return html.encode(errors="replace"), problem

    async def _ready(self, url: str, traffic: Traffic) -> playwright.Page:
        """The tab's page, ready to load `url`. Its storage needs no reset here: hooks.js does that on each load."""
        is_outdated = self._storage is not traffic.storage  # the crawl has signed in again
        if self._pages >= _PAGES_A_CONTEXT or is_outdated or (self._page and self._page.is_closed()):
            await self.close()
        self._storage = traffic.storage
        page = self._page = self._page or await self._open()
        self._pages += 1
        await traffic.cookies.begin(page.context)
        if page.url.partition("#")[0] == url.partition("#")[0]:  # or the browser would only scroll
            await page.goto("about:blank")
        return page

    async def _open(self) -> playwright.Page:
        context = await self._browser.new_context()
        await context.add_init_script(f"((givenStorage) => {{ {_HOOKS} }})({json.dumps(self._storage)})")
        page = await context.new_page()
        await intercept(page, self._route)
        page.on("crash", lambda page: setattr(self, "_crashed", True))
        context.on("page", _close_quietly)
        self._world, self._crashed = await World.of(page), False
        return page

    async def _route(self, route: Route) -> None:
        with suppress(playwright.Error):  # the page may have gone meanwhile
            if self._traffic and self._page:
                await self._traffic.answer(route, self._page)
            else:
                await route.abort()

    async def _load(self, page: playwright.Page, url: str, traffic: Traffic) -> tuple[Any, str | None]:
        started = time.monotonic()
        self._world.forget_document()
        arriving = asyncio.create_task(page.goto(url, wait_until="commit", timeout=0))
        settling = asyncio.create_task(self._settle(arriving, traffic))
        try:
            # Time spent in the crawl's own delays does not count towards RENDER_TIMEOUT.
            while (
                not settling.done()
                and (left := started + self._options.render_timeout + traffic.paced - time.monotonic()) > 0
            ):
                await asyncio.wait([settling], timeout=left)
            if settling.done():
                return settling.result(), None
            settling.cancel()
            async with asyncio.timeout(_LAST_WORD):
                await arriving  # until then the tab shows the page before
                return await self._as_it_stands()
        finally:
            settling.cancel()
            arriving.cancel()

    async def _as_it_stands(self) -> tuple[Any, str]:
        was_stuck = await self._world.stop_scripts()
        for _ in range(_LOOKS_FOR_THE_END):
            try:
                if await self._world.call("isParsed", {}):
                    break
            except (ScriptError, playwright.Error):  # `stop_scripts` may have terminated this call instead
                pass
            await asyncio.sleep(0.1)
        snapshot = await self._world.call("findings", self._wanted)
        if snapshot["lacksSelector"]:
            return snapshot, "RENDER_WAIT_FOR never appeared"
        state = "a script was still running" if was_stuck else "it was still busy"
        return snapshot, f"{state} after {self._options.render_timeout:g} s"

    async def _settle(self, arriving: Awaitable[object], traffic: Traffic) -> Any:
        await asyncio.shield(arriving)
        may_press, moves = False, 0
        while True:
            await traffic.quiet()
            asked = traffic.asked
            look = await self._world.call("settle", traffic.news() | self._wanted | {"mayPress": may_press})
            if "snapshot" in look and traffic.asked == asked:
                return look["snapshot"]
            may_press = "control" in look and not acts(look["control"])
            if may_press or look["moves"] > moves:
                traffic.expect_more()
            moves = look["moves"]

    async def close(self) -> None:
        page, self._page, self._pages = self._page, None, 0
        if page:
            with suppress(playwright.Error, TimeoutError):
                await asyncio.wait_for(page.context.close(), _CLOSING)


async def _close_quietly(pop_up: playwright.Page) -> None:
    with suppress(playwright.Error):
        await pop_up.close()


async def take_screenshot(page: playwright.Page, world: World, traffic: Traffic) -> bytes | None:
    """A PNG, or None if the browser cannot draw the page."""
    with suppress(TimeoutError, ScriptError, playwright.Error):
        async with asyncio.timeout(_FOR_LATE_IMAGES):
            await world.call("prepareScreenshot", {})
            await traffic.quiet()
    with suppress(playwright.Error):
        return await page.screenshot(
            full_page=True, clip={"x": 0, "y": 0, "width": _WIDEST, "height": _TALLEST}, animations="disabled",
            timeout=_FOR_THE_PICTURE * 1000,
        )  # fmt: skip
    return None
