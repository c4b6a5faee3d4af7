"""Renders pages in a few tabs. Whatever a page does costs that page at most."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from crawler_project.config.options import Options
from crawler_project.net.door import Door
from crawler_project.net.errors import Aborted
from crawler_project.net.probes import Download
from crawler_project.store.captures import Capture

if TYPE_CHECKING:
    from crawler_project.render.tab import Tab


class Rendered(NamedTuple):
    dom: bytes | None
    links: dict[str, int]  # what the page loaded or tried to go to, with their kinds
    problem: str | None = None


class Renderer:
    """Reads RENDER_TABS. The browser starts with the first page."""

    def __init__(self, options: Options, door: Door, download: Download) -> None:
        from crawler_project.render.browser import Browser  # Playwright is an extra, and slow to import

        self._options, self._door, self._download = options, door, download
        self._browser, self._room = Browser(options), asyncio.Semaphore(options.render_tabs)
        self._idle: list[Tab] = []
        self._pages: set[asyncio.Task[Rendered]] = set()

    @property
    def is_behind(self) -> bool:
        """Whether enough pages wait for a tab. More would only be fetched again after a kill."""
        return len(self._pages) >= 3 * self._options.render_tabs

    async def render(self, url: str, capture: Capture, in_scope: Callable[[str], bool]) -> Rendered:
        """`capture` is the answer for `url` itself. Raises Aborted, and CrawlError if no browser starts."""
        task = asyncio.create_task(self._render(url, capture, in_scope))
        self._pages.add(task)
        await asyncio.wait([task])
        self._pages.remove(task)
        if task.cancelled():
            raise Aborted("the crawl is stopping")
        return task.result()

    async def _render(self, url: str, capture: Capture, in_scope: Callable[[str], bool]) -> Rendered:
        from crawler_project.render.tab import Lost, Tab
        from crawler_project.render.traffic import Traffic

        async with self._room:
            for _ in range(2):  # the browser may have died under a page that did nothing wrong
                tab = self._idle.pop() if self._idle else Tab(self._browser, self._options)
                traffic = Traffic(capture, self._door, self._download, in_scope)
                try:
                    dom, problem = await tab.render(url, traffic)
                except Lost as loss:
                    await tab.close()
                    result = Rendered(None, traffic.links, str(loss))
                    if loss.own_fault:
                        break
                else:
                    self._idle.append(tab)
                    return Rendered(dom, traffic.links, problem)
            return result

    def abort(self) -> None:
        for task in self._pages:
            task.cancel()

    async def close(self) -> None:
        await self._browser.close()
