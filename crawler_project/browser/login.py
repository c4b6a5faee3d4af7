"""Signs in where only a browser can: scripts build or send the form, or it asks for the name first."""

import asyncio
import time
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable
from contextlib import suppress
from html import escape
from importlib import resources
from typing import Any, NamedTuple
from urllib.parse import unquote, unquote_plus

from playwright import async_api as playwright
from scrapy import Request

from crawler_project.browser import state
from crawler_project.browser.chromium import Browser
from crawler_project.classify.login_wall import COMPLAINT, traits_of
from crawler_project.config.options import Options
from crawler_project.errors import CrawlError
from crawler_project.net.errors import Aborted
from crawler_project.net.faults import status_cause, verdict_on
from crawler_project.net.probes import Download
from crawler_project.web import urls
from crawler_project.web.cookies import Cookie, Storage

_FORM = resources.files(__package__).joinpath("form.js").read_text(encoding="utf-8")
_BY_HAND = "(`sitecrawl login URL` lets you sign in by hand)"
_TICK = 0.1  # seconds
_QUIET = 0.7  # seconds with no request and no change, after which a page that shows what we wait for has settled
_PATIENCE = 5.0  # the same, for a page that does not show it
_SHORT = 10  # new lines; a longer answer is a page of the site, which may say anything
_NOT_NEEDED = ("Image", "Media", "Font", "Ping", "EventSource", "Manifest", "CSPViolationReport", "Prefetch")
_NOT_SENT = ("host", "content-length", "connection", "accept-encoding")
_NOT_GIVEN = (b"Content-Length", b"Content-Encoding", b"Transfer-Encoding", b"Alt-Svc")


class _Relay:
    """Sends a page's requests through the crawl's downloader, and keeps the password from other sites.

    It uses the browser's own protocol, because Playwright's routes do not see the requests that redirects make.
    """

    def __init__(self, download: Download, is_trusted: Callable[[str], bool], password: str) -> None:
        self._download, self._is_trusted, self._password = download, is_trusted, password
        self.has_password = self.has_had_a_form = False  # the password was typed; the site has had a POST since
        self.withheld_from = self.fault = ""  # the origin of a blocked request; the last request's error
        self.abortion: Aborted | None = None
        self.open, self.last_answer = set[asyncio.Task[Any] | None](), 0.0

    @property
    def was_withheld(self) -> bool:
        """Whether the form's own request was blocked, and not only an analytics call."""
        return bool(self.withheld_from) and not self.has_had_a_form

    async def attach(self, page: playwright.Page) -> None:
        self._session = await page.context.new_cdp_session(page)
        self._session.on("Fetch.requestPaused", self._answer)
        await self._session.send("Fetch.enable")

    async def _answer(self, event: dict[str, Any]) -> None:
        self.open.add(asyncio.current_task())
        try:
            answer = await self._fetch(event)
            with suppress(playwright.Error):  # the page may have gone meanwhile
                await self._session.send(
                    "Fetch.fulfillRequest" if answer else "Fetch.failRequest",
                    {"requestId": event["requestId"]} | (answer or {"errorReason": "Aborted"}),
                )
        finally:
            self.open.discard(asyncio.current_task())
            self.last_answer = time.monotonic()

    async def _fetch(self, event: dict[str, Any]) -> dict[str, Any] | None:
        asked, kind = event["request"], event["resourceType"]
        url, method = asked["url"], asked["method"]
        body = b"".join(b64decode(part.get("bytes", "")) for part in asked.get("postDataEntries", ()))
        headers = {name: value for name, value in asked["headers"].items() if name.lower() not in _NOT_SENT}
        if kind in _NOT_NEEDED or not url.startswith(urls.WEB):
            return None
        if not self._is_trusted(url) and self._may_tell(event, f"{url} {headers} {body.decode(errors='replace')}"):
            self.withheld_from = urls.origin_of(url)
            return None
        try:
            response = await self._download(
                Request(url, method=method, headers=headers, body=body, meta={"dont_merge_cookies": True})
            )
        except Aborted as error:
            self.abortion = error
            return None
        except Exception as error:  # the network, or the guard on private addresses
            self.fault = str(verdict_on(error).cause) if method == "POST" or kind == "Document" else self.fault
            return None
        if method == "POST" and self._is_trusted(url):
            self.has_had_a_form |= self.has_password and response.status not in (307, 308)
            self.fault = status_cause(response.status).detail or "" if response.status >= 400 else ""
        lines = (b"%b: %b" % (k, v) for k, values in response.headers.items() if k not in _NOT_GIVEN for v in values)
        return {
            "responseCode": response.status, "responsePhrase": "-",
            "binaryResponseHeaders": b64encode(b"\0".join(lines)).decode(), "body": b64encode(response.body).decode(),
        }  # fmt: skip

    def _may_tell(self, event: dict[str, Any], sent: str) -> bool:
        """Whether a request may leak the password. A script can encode it, so after typing only plain loads go out."""
        is_a_load = event["request"]["method"] == "GET" and event["resourceType"] not in ("XHR", "Fetch")
        is_in_it = any(self._password in form for form in (sent, unquote(sent), unquote_plus(sent)))
        return self.has_password and (is_in_it or not is_a_load)


class _View(NamedTuple):
    """What form.js tells of a frame."""

    name: bool = False
    password: bool = False
    opener: bool = False
    code: bool = False
    lines: list[str] = []  # noqa: RUF012
    frame: Any = None


class BrowserLogin:
    """`is_trusted` tells whether a URL may get the password; `failure` makes the error for a cause."""

    def __init__(
        self, options: Options, download: Download, is_trusted: Callable[[str], bool],
        failure: Callable[[str], CrawlError],
    ) -> None:  # fmt: skip
        assert options.login_url
        assert options.login_user
        assert options.login_pass
        self._options, self._is_trusted, self._failure = options, is_trusted, failure
        self._url, self._user, self._password = options.login_url, options.login_user, options.login_pass
        self._relay, self._alerts = _Relay(download, is_trusted, self._password), list[str]()

    async def sign_in(self, cookies: Iterable[Cookie]) -> tuple[list[Cookie], Storage]:
        """Raises CrawlError and Aborted."""
        browser = Browser(self._options)
        try:
            context = await browser.new_context()
            for cookie in cookies:
                with suppress(playwright.Error):  # the browser rejects some cookies that our jar accepts
                    await context.add_cookies([state.for_browser(cookie)])
            self._page = await context.new_page()
            self._page.on("dialog", self._note_alert)
            await self._relay.attach(self._page)
            async with asyncio.timeout(5 * max(self._options.render_timeout, _PATIENCE)):
                await self._go_through_the_form()
                storage = await state.all_storage(context, await state.open_storage(context))
                return [state.from_browser(cookie) for cookie in await context.cookies()], storage
        except (playwright.Error, TimeoutError):  # Playwright's message may quote what was typed
            cause = self._relay.fault or f"the browser could not fill in the form {_BY_HAND}"
            raise self._relay.abortion or self._failure(cause) from None
        finally:
            for task in filter(None, self._relay.open):
                task.cancel()
            await browser.close()

    async def _note_alert(self, dialog: playwright.Dialog) -> None:
        self._alerts.append(dialog.message)
        with suppress(playwright.Error):
            await dialog.dismiss()

    async def _go_through_the_form(self) -> None:
        await self._page.goto(self._url, wait_until="commit", timeout=0)
        form = await self._settled(lambda view: view.password or view.name or view.opener)
        if not form.password and self._shows_signed_in(form):
            return  # COOKIES_FILE's session still holds
        for _ in range(2):  # a link, and then a tab
            if form.opener:
                await (await form.frame.evaluate_handle(f"({_FORM})().opener")).click()
                form = await self._settled(lambda view: view.password or view.name)
        if form.name and not form.password:
            await self._submit(first := form)
            form = await self._settled(lambda view: view.password or bool(self._complaint(first, view)))
            if not form.password:
                raise self._refusal(first, form, f"it asks for no password {_BY_HAND}")
        if not form.password:
            raise self._failure(f"the page has no form with a name and a password {_BY_HAND}")
        if not self._is_trusted(form.frame.url):
            raise self._failure(f"the password is asked for by {urls.origin_of(form.frame.url)} {_BY_HAND}")
        await self._give_password(form)

    async def _give_password(self, form: _View) -> None:
        before = await self._session()
        await form.frame.evaluate("window.__sitecrawl = true")
        self._relay.has_password = True
        await self._submit(form)
        after = await self._settled(lambda view: bool(self._complaint(form, view)) or self._has_left(form, view))
        if self._shows_signed_in(after) and not self._shows_signed_in(form):
            return
        if after.code and not after.password and len(after.lines) < 2 * _SHORT:
            raise self._failure(f"the site asks for a code {_BY_HAND}")
        has_changed = await self._session() != before
        # A failed sign-in may change the cookies too, so a change counts only if the page was not reloaded.
        is_reloaded = after.password and not await after.frame.evaluate("window.__sitecrawl")
        is_back = after.password or (after.name and after.frame.url == self._url)
        is_stuck = (is_back and not has_changed) or (self._relay.was_withheld and (is_back or not has_changed))
        if is_stuck or self._complaint(form, after) or is_reloaded or (after.password and self._relay.fault):
            raise self._refusal(form, after, f"the site shows its form again {_BY_HAND}")

    async def _submit(self, form: _View) -> None:
        self._alerts.clear()
        self._relay.fault = ""
        found = await form.frame.evaluate_handle(_FORM)
        fields = {key: handle.as_element() for key, handle in (await found.get_properties()).items()}
        for key, text in (("name", self._user), ("password", self._password)):
            if field := fields[key]:
                await field.fill(text)
                await field.press("End")  # some forms wait for a key before they enable their button
        if fields["button"]:
            await fields["button"].click()
        elif field := fields["password"] or fields["name"]:
            await field.press("Enter")

    async def _session(self) -> object:
        context = self._page.context
        return {(c["name"], c["value"]) for c in await context.cookies()}, await state.open_storage(context)

    async def _view(self) -> _View:
        """The state of the frame that has the form, or else of the page."""
        views = []
        for frame in self._page.frames:
            with suppress(playwright.Error):  # it is on its way to another page
                views.append(_View(**await frame.evaluate(f"({_FORM})().facts"), frame=frame))
        return max(views, key=lambda view: (view.password, view.name), default=_View())

    async def _settled(self, is_awaited: Callable[[_View], bool]) -> _View:
        view, changed = _View(), (started := time.monotonic())
        while True:
            await asyncio.sleep(_TICK)
            if self._relay.abortion:
                raise self._relay.abortion
            earlier, view, now = view, await self._view(), time.monotonic()
            changed = now if view != earlier or self._relay.open else max(changed, self._relay.last_answer)
            has_settled = now - changed > (_QUIET if is_awaited(view) else _PATIENCE)
            # A page with a clock or with polling never settles, so there is a time limit too.
            if has_settled or now - started > max(self._options.render_timeout, _PATIENCE):
                return view

    def _has_left(self, form: _View, view: _View) -> bool:
        """A form may give way to a few words such as "Signing in…" before the site has decided."""
        return self._shows_signed_in(view) or (not view.password and len(self._news(form, view)) >= _SHORT)

    def _shows_signed_in(self, view: _View) -> bool:
        marker = self._options.signed_in if isinstance(self._options.signed_in, str) else None
        return traits_of("<p>".join(map(escape, view.lines)), marker).is_signed_in

    def _news(self, before: _View, after: _View) -> list[str]:
        known = set(before.lines)
        return self._alerts + [line for line in after.lines if line not in known]

    def _complaint(self, before: _View, after: _View) -> str:
        news = self._news(before, after)
        return next(filter(COMPLAINT.search, news), "") if after.password or len(news) < _SHORT else ""

    def _refusal(self, before: _View, after: _View, otherwise: str) -> CrawlError:
        if self._relay.was_withheld:
            return self._failure(f"its form would send the password to {self._relay.withheld_from} {_BY_HAND}")
        if said := self._complaint(before, after) or " ".join(self._news(before, after)[:3]):
            return self._failure(f"the site says “{said.replace(self._password, '***')[:200]}”")
        return self._failure(f"the site answers with {self._relay.fault}" if self._relay.fault else otherwise)
