"""Renders pages in a few tabs. A page that hangs or crashes fails alone."""

import asyncio
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from crawler_project.config.options import Options
from crawler_project.net.admission import Admission
from crawler_project.net.errors import Aborted
from crawler_project.net.probes import Download
from crawler_project.store.body import Body
from crawler_project.store.captures import Capture

if TYPE_CHECKING:
    from crawler_project.browser.chromium import Browser
    from crawler_project.browser.tab import Tab
    from crawler_project.browser.traffic import Traffic

_CLOSED_ROOT = re.compile(rb"""(<template\s[^<>]{0,200}?shadowrootmode\s*=\s*["']?)closed""", re.I)


class Rendered(NamedTuple):
    dom: bytes | None
    links: dict[str, int]  # what the page loaded or tried to go to, with their kinds
    problem: str | None = None  # why the browser did not finish
    cut_short: str | None = None  # the limits that it met
    unpressed: str | None = None  # the label of a "load more", if RENDER_CLICK is off
    pushed: tuple[str, ...] = ()  # the addresses that the page gave itself with pushState
    address: str | None = None  # the page's final address
    is_parsed: bool = True  # false if the DOM ends before the markup does
    screenshot: bytes | None = None
    unsent: str | None = None  # a call that was kept back because it may act
    failure: str | None = None  # how a call to its own site failed
    has_called: bool = False  # a script called the page's own site, so the DOM may hold private data
    refused: tuple[tuple[str, int], ...] = ()  # URLs that its own site denied, with each response's size


class Renderer:
    """Reads RENDER_TABS. The browser starts with the first page."""

    def __init__(self, options: Options, admission: Admission, download: Download) -> None:
        self._options, self._admission, self._download = options, admission, download
        self._browser: Browser | None = None
        self._room = asyncio.Semaphore(options.render_tabs)
        self._idle: list[Tab] = []
        self._pages: set[asyncio.Task[Rendered]] = set()

    @property
    def is_behind(self) -> bool:
        """Whether enough pages wait for a tab. More would only be fetched again after a kill."""
        return len(self._pages) >= 3 * self._options.render_tabs

    def address_of(self, url: str) -> str:
        """A page's scripts may look for a seed's token in its address."""
        return self._admission.credentials.revealed(url)

    async def render(self, url: str, capture: Capture, in_scope: Callable[[str], bool]) -> Rendered:
        """`capture` is the answer for `url` itself. Raises Aborted, and NoBrowser."""
        task = asyncio.create_task(self._render(url, capture, in_scope))
        self._pages.add(task)
        await asyncio.wait([task])
        self._pages.remove(task)
        if task.cancelled():
            raise Aborted("the crawl is stopping")
        return task.result()

    async def _render(self, url: str, capture: Capture, in_scope: Callable[[str], bool]) -> Rendered:
        from crawler_project.browser.chromium import Browser  # Playwright is an extra, and slow to import
        from crawler_project.browser.tab import Lost, Tab
        from crawler_project.browser.traffic import Traffic

        browser = self._browser = self._browser or Browser(self._options)
        capture = _with_open_roots(capture)
        async with self._room:
            for _ in range(2):  # the browser may have died under a page that did nothing wrong
                tab = self._idle.pop() if self._idle else Tab(browser, self._options)
                traffic = Traffic(
                    capture, self._admission, self._download, in_scope, pictures=self._options.screenshots
                )
                try:
                    dom, problem = await tab.render(url, traffic)
                except Lost as loss:
                    await tab.close()
                    result = Rendered(None, traffic.links, str(loss))
                    if loss.own_fault:
                        break
                else:
                    self._idle.append(tab)
                    return _result(dom, problem, tab.findings, traffic)
            return result

    def abort(self) -> None:
        for task in self._pages:
            task.cancel()

    async def close(self) -> None:
        if self._browser:
            await self._browser.close()


def _with_open_roots(capture: Capture) -> Capture:
    """No script can read a closed shadow root that the markup declares. hooks.js opens those that scripts make."""
    body, count = _CLOSED_ROOT.subn(rb"\1open", capture.body.read())
    return capture._replace(body=Body.of(body)) if count else capture


def _result(dom: bytes, problem: str | None, findings: dict[str, Any], traffic: "Traffic") -> Rendered:
    limits = [
        findings["scrolls"] and f"it still grew after {findings['scrolls']} scrolls to its end",
        findings["presses"] and f"it had more to press after {findings['presses']} presses",
        traffic.shortfall(),
        None if findings.get("screenshot", True) else "the browser could not take its screenshot",
    ]
    failures = (f"its call to {url.partition('?')[0][:200]} failed ({how})" for url, how in traffic.failures.items())
    return Rendered(
        dom, traffic.links, problem, "; ".join(filter(None, limits)) or None, findings["unpressed"],
        tuple(findings["pushed"]), findings["address"], findings["isParsed"], findings.get("screenshot"),
        traffic.unsent, next(failures, None), traffic.has_called, tuple(traffic.refused.items()),
    )  # fmt: skip
