"""HTML, XHTML and SVG."""

from functools import cached_property
from typing import TYPE_CHECKING

from crawler_project.content.extractor import Extractor, Locate, PageFacts, Source
from crawler_project.content.html_links import HtmlReader
from crawler_project.web.encoding import decode_html
from crawler_project.web.links import Links

if TYPE_CHECKING:
    from crawler_project.content.page_text import PageText


class MarkupExtractor(Extractor):
    """A crawl needs only `extract`, so the rest is imported when it is used."""

    has_links = True

    @cached_property
    def _reader(self) -> HtmlReader:
        return HtmlReader(self.reading.lazy, self.reading.agent)

    def extract(self, source: Source, links: Links, *, nofollow: bool = False) -> PageFacts:
        return self._reader.read(source.body, source.url, source.content_type, links, nofollow=nofollow)

    def rewrite(self, source: Source, locate: Locate) -> bytes:
        from crawler_project.content.rewrite import rewrite_html

        return rewrite_html(source.body, source.url, source.content_type, locate, self.reading.lazy)


class HtmlExtractor(MarkupExtractor):
    def text(self, source: Source, *, parse: bool = True) -> "PageText":
        from crawler_project.content.page_text import bare_text, page_text

        return (page_text if parse else bare_text)(decode_html(source.body, source.content_type, source.url))
