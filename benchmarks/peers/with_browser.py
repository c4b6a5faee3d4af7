"""Crawlee's PlaywrightCrawler or scrapy-playwright, saving each page's DOM. Each is told what to wait for."""

import asyncio
import itertools
import sys
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

_TABS = 4
_numbers = itertools.count()


def _save(folder: Path, html: str) -> None:
    (folder / f"{next(_numbers)}.html").write_text(html)


async def _crawlee(seed: str, folder: Path, browser: str) -> None:
    from crawlee import ConcurrencySettings
    from crawlee.crawlers import PlaywrightCrawler
    from crawlee.storage_clients import MemoryStorageClient

    crawler = PlaywrightCrawler(
        browser_launch_options={"executable_path": browser, "chromium_sandbox": False},
        concurrency_settings=ConcurrencySettings(_TABS, _TABS, desired_concurrency=_TABS),
        storage_client=MemoryStorageClient(),
        fingerprint_generator=None,
    )

    @crawler.router.default_handler
    async def handle(context: Any) -> None:
        await context.page.wait_for_selector("main")
        _save(folder, await context.page.content())
        await context.enqueue_links()

    await crawler.run([seed])


def _scrapy(seed: str, folder: Path, browser: str) -> None:
    from scrapy import Request, Spider
    from scrapy.crawler import CrawlerProcess
    from scrapy_playwright.page import PageMethod

    def request(url: str) -> Request:
        return Request(
            url, meta={"playwright": True, "playwright_page_methods": [PageMethod("wait_for_selector", "main")]}
        )

    class Routes(Spider):
        name = "routes"

        async def start(self) -> AsyncIterator[Request]:
            yield request(seed)

        def parse(self, response: Any, **kwargs: Any) -> Iterator[Request]:
            _save(folder, response.text)
            return (request(response.urljoin(href)) for href in response.css("a::attr(href)").getall())

    process = CrawlerProcess({
        "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
        "PLAYWRIGHT_LAUNCH_OPTIONS": {"executable_path": browser}, "CONCURRENT_REQUESTS": _TABS, "LOG_LEVEL": "ERROR",
    })  # fmt: skip
    process.crawl(Routes)
    process.start()


if __name__ == "__main__":
    peer, seed, folder, browser = sys.argv[1], sys.argv[2], Path(sys.argv[3]), sys.argv[4]
    folder.mkdir()
    if peer == "crawlee":
        asyncio.run(_crawlee(seed, folder, browser))
    else:
        _scrapy(seed, folder, browser)
