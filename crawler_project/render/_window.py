"""A visible browser in which a person signs in. It is on the network, as their own browser is."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from playwright import async_api as playwright

from crawler_project.errors import CrawlError
from crawler_project.render import _state
from crawler_project.render.browser import _launch
from crawler_project.web import urls
from crawler_project.web.cookies import _Storage
from crawler_project.web.text import printable, shown_url

_TICK = 0.2  # seconds
_LAST_WORD = 10.0  # seconds in which the browser must answer


class Left(NamedTuple):
    """What the browser held in the end."""

    url: str
    cookies: list[Any]
    storage: _Storage


async def watch(url: str, program: str | None, on_open: Callable[[], None], is_done: Callable[[], bool]) -> Left:
    """Until the windows are closed, or `is_done`. Raises CrawlError."""
    async with playwright.async_playwright() as driver:
        browser = await _launch(driver, program, [], headless=False)
        left = Left(url, [], {})
        with suppress(playwright.Error, TimeoutError):  # a browser that quits takes all with it, so we keep notes
            context = await browser.new_context(no_viewport=True)
            await _open(await context.new_page(), url)
            on_open()
            while context.pages and not is_done():
                with suppress(TimeoutError):  # a page that is loading does not answer
                    left = await asyncio.wait_for(_look(context, left), 5 * _TICK)
                await asyncio.sleep(_TICK)
            async with asyncio.timeout(_LAST_WORD):
                left = await _look(context, left)
                left = left._replace(storage=await _state.all_storage(context, left.storage))
        return left


async def _open(page: playwright.Page, url: str) -> None:
    page.context.on("dialog", lambda dialog: None)  # or Playwright would answer in the person's place
    try:
        await page.goto(url, wait_until="commit", timeout=0)
    except playwright.Error as error:
        cause = error.message.removeprefix("Page.goto: ").partition(" at ")[0]
        # The window lets the person accept a certificate, or give a password.
        if not (page.is_closed() or "CERT" in cause or "AUTH" in cause):
            raise CrawlError(f"Cannot open {shown_url(url)}: {printable(cause)}.") from None


async def _look(context: playwright.BrowserContext, left: Left) -> Left:
    url = next((page.url for page in context.pages if page.url.startswith(urls.WEB)), left.url)
    return Left(url, await context.cookies(), left.storage | await _state.open_storage(context))
