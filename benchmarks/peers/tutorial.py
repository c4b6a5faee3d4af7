"""A spider as Scrapy's tutorial would have it: CrawlSpider, LinkExtractor, a pipeline, the defaults."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from scrapy.crawler import CrawlerProcess
from scrapy.http import Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

SEED, FOLDER = sys.argv[1:3]


class Files:
    def process_item(self, item: dict[str, Any]) -> dict[str, Any]:
        path = Path(FOLDER, unquote(urlparse(item["url"]).path).lstrip("/") or "index.html")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(item.pop("body"))
        return item


class Tutorial(CrawlSpider):
    name = "tutorial"
    start_urls = [SEED]  # noqa: RUF012
    rules = (
        Rule(
            LinkExtractor(
                allow=f"^{SEED}", tags=("a", "img", "link", "script"), attrs=("href", "src"), deny_extensions=[]
            ),
            callback="save",
            follow=True,
        ),
    )

    def save(self, response: Response) -> Iterator[dict[str, Any]]:
        yield {"url": response.url, "body": response.body}


if __name__ == "__main__":
    settings = {"CONCURRENT_REQUESTS": 16, "CONCURRENT_REQUESTS_PER_DOMAIN": 16, "LOG_LEVEL": "ERROR"}
    process = CrawlerProcess({**settings, "ITEM_PIPELINES": {Files: 300}, "TELNETCONSOLE_ENABLED": False})
    process.crawl(Tutorial)
    process.start()
