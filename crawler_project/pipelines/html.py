"""Stores pages."""

import logging
from collections.abc import Awaitable

from scrapy.exceptions import DropItem

from crawler_project.crawling.visit import Visit
from crawler_project.extract.extractor import Source
from crawler_project.items import SavedFile
from crawler_project.net.errors import Aborted
from crawler_project.pipelines.storage import StoragePipeline
from crawler_project.system.pool import Failed
from crawler_project.web import media
from crawler_project.web.selectors import MAX_SELECTED
from crawler_project.web.text import shown_url

logger = logging.getLogger(__name__)


class HtmlPipeline(StoragePipeline):
    """Reads EXTRACT, and fills each page's `fields` from it."""

    kind = "pages"

    def takes(self, media_type: str) -> bool:
        return media_type in media.HTML

    def complete(self, item: SavedFile, visit: Visit) -> Awaitable[None] | None:
        if not (self.crawl.options.extract and visit.unsaved):
            return None
        capture = (visit.unsaved.dom or visit.unsaved).capture
        if capture.body.size > MAX_SELECTED:
            logger.warning("%s is too large for EXTRACT, so its fields are empty.", shown_url(item["url"]))
            return None
        return self._extract(item, visit, Source(capture.body.read(), capture.header("Content-Type"), item["url"]))

    async def _extract(self, item: SavedFile, visit: Visit, source: Source) -> None:
        try:
            fields = await self.crawl.scanning.fields(source, self.crawl.options.extract)
        except Aborted:
            visit.put_back()
            raise DropItem("the task was given back") from None
        if isinstance(fields, Failed):
            logger.warning("EXTRACT failed on %s, so its fields are empty: %s.", shown_url(source.url), fields.cause)
        else:
            item["fields"] |= fields
