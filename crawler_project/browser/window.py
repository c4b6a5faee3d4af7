"""A visible browser in which a person signs in. It is on the network, as their own browser is."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from playwright import async_api as playwright

from crawler_project.browser import state
from crawler_project.browser.chromium import launch
from crawler_project.classify.bot_check import bot_check_in
from crawler_project.classify.login_wall import traits_of
from crawler_project.errors import CrawlError
from crawler_project.policy.account import is_sign_in_url
from crawler_project.web import urls
from crawler_project.web.cookies import Storage
from crawler_project.web.text import printable, shown_url

_TICK = 0.2  # seconds
_LAST_WORD = 10.0  # seconds in which the browser must answer


class Seen(NamedTuple):
    """What a page shows of signing in."""

    is_signed_in: bool
    offers_sign_in: bool
    asks_for_password: bool
    is_bot_check: bool
    is_wall: bool  # it has nothing but a way to sign in


class Left(NamedTuple):
    """The browser's state when the person finished."""

    url: str
    cookies: list[Any]
    storage: Storage
    page: Seen | None = None  # the last that could be read
    was_asked: bool = False  # an earlier page asked for a password
    was_checked: bool = False  # or was a bot check

    @property
    def is_outside(self) -> bool:
        """Whether the person clearly stopped at a bot check or a sign-in form."""
        page = self.page
        return bool(page and not page.is_signed_in and (page.is_bot_check or (page.is_wall and page.asks_for_password)))

    @property
    def is_inside(self) -> bool:
        """Whether the person clearly got in. This and `is_outside` may both be false."""
        if not (page := self.page) or self.is_outside:
            return False
        has_passed_a_form = self.was_asked and not (
            page.asks_for_password or page.offers_sign_in or is_sign_in_url(self.url)
        )
        return page.is_signed_in or has_passed_a_form or (self.was_checked and not self.was_asked)


async def watch(
    url: str, program: str | None, on_open: Callable[[], None], is_done: Callable[[], bool], *, sandbox: bool
) -> Left:
    """Until the windows are closed, or `is_done`. Raises CrawlError."""
    async with playwright.async_playwright() as driver:
        browser = await launch(driver, program, [], sandbox=sandbox, headless=False)
        left = Left(url, [], {})
        with suppress(playwright.Error, TimeoutError):  # `left` keeps the last state, in case the browser quits
            context = await browser.new_context(no_viewport=True)
            await _open(await context.new_page(), url)
            on_open()
            while context.pages and not is_done():
                with suppress(TimeoutError):  # a page that is loading does not answer
                    left = await asyncio.wait_for(_look(context, left), 5 * _TICK)
                await asyncio.sleep(_TICK)
            async with asyncio.timeout(_LAST_WORD):
                left = await _look(context, left)
                left = left._replace(storage=await state.all_storage(context, left.storage))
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
    earlier, left = left, left._replace(url=url, cookies=await context.cookies())
    left = left._replace(storage=left.storage | await state.open_storage(context))
    if page := await _seen(context, url):
        left = left._replace(page=page, was_asked=left.was_asked or page.asks_for_password)
        left = left._replace(was_checked=left.was_checked or page.is_bot_check)
    elif left.page and (url != earlier.url or left.cookies != earlier.cookies):
        left = left._replace(page=None)  # the window closed just after the form was sent
    return left


async def _seen(context: playwright.BrowserContext, url: str) -> Seen | None:
    for page in [page for page in context.pages if page.url == url][:1]:
        with suppress(playwright.Error):  # it is on its way to another page
            html = await page.content()
            asks = bool(await page.locator("input[type=password]:visible").count())
            traits, is_check = traits_of(html), bool(bot_check_in(200, [], html.encode(errors="replace")))
            return Seen(traits.is_signed_in, traits.offers_sign_in, asks, is_check, traits.is_login_wall)
    return None
