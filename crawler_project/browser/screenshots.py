"""SCREENSHOTS: a picture of the whole of a page whose DOM has been read."""

import asyncio
from contextlib import suppress

from playwright import async_api as playwright

from crawler_project.browser.scripts import ScriptError, World
from crawler_project.browser.traffic import Traffic

_WIDEST, _TALLEST = 2560, 30_000  # pixels, which take 300 MB
_FOR_LATE_IMAGES, _FOR_THE_PICTURE = 5.0, 30.0  # seconds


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
