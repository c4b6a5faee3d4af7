"""Crawlee's ParselCrawler with its queue in memory, which is its fastest."""

import asyncio
import sys
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlparse

from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler, ParselCrawlingContext
from crawlee.storage_clients import MemoryStorageClient

SEED, FOLDER = sys.argv[1:3]


async def save(context: ParselCrawlingContext) -> None:
    url = context.request.url
    path = Path(FOLDER, unquote(urlparse(url).path).lstrip("/") or "index.html")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(await context.http_response.read())
    if path.suffix == ".html":
        found = context.selector.xpath("//a/@href | //link/@href | //img/@src | //script/@src").getall()
        links = {urldefrag(urljoin(url, href)).url for href in found}
        await context.add_requests([link for link in links if link.startswith(SEED)])


async def main() -> None:
    crawler = ParselCrawler(
        request_handler=save,
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(min_concurrency=16, desired_concurrency=16, max_concurrency=16),
        max_request_retries=0,
        configure_logging=False,
    )
    await crawler.run([SEED])


if __name__ == "__main__":
    asyncio.run(main())
