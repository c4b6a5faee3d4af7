"""Stores pages."""

import logging

from crawler_project.items import SavedFile
from crawler_project.pipelines.storage import StoragePipeline
from crawler_project.run.tickets import Visit
from crawler_project.web import media
from crawler_project.web.encoding import decode_html
from crawler_project.web.selectors import MAX_SELECTED, extract
from crawler_project.web.text import shown_url

logger = logging.getLogger(__name__)


class HtmlPipeline(StoragePipeline):
    """Reads EXTRACT, and fills each page's `fields` from it."""

    kind = "pages"

    def takes(self, media_type: str) -> bool:
        return media_type in media.HTML

    def complete(self, item: SavedFile, visit: Visit) -> None:
        if (queries := self.crawl.options.extract) and visit.unsaved:
            capture = (visit.unsaved.dom or visit.unsaved).capture
            if capture.body.size > MAX_SELECTED:
                logger.warning("%s is too large for EXTRACT, so its fields are empty.", shown_url(item["url"]))
                return
            html = decode_html(capture.body.read(), capture.header("Content-Type"), item["url"])
            item["fields"] |= extract(queries, html, item["url"])
