"""HTML, XHTML and SVG."""

from functools import cache, cached_property
from typing import TYPE_CHECKING

from crawler_project.extract.extractor import Extractor, Locate, PageFacts, Source
from crawler_project.extract.html_links import HtmlReader
from crawler_project.web.encoding import decode_html
from crawler_project.web.links import Links

if TYPE_CHECKING:
    from crawler_project.text.model import MainText
    from crawler_project.web.selectors import Query


class MarkupExtractor(Extractor):
    """A crawl needs only `extract`, so the rest is imported when it is used."""

    has_links = True

    @cached_property
    def _reader(self) -> HtmlReader:
        return HtmlReader(self.reading.lazy, self.reading.agent, self.reading.signed_in, self.reading.previews)

    def extract(self, source: Source, links: Links, *, nofollow: bool = False) -> PageFacts:
        return self._reader.read(source.body, source.url, source.content_type, links, nofollow=nofollow)

    def rewrite(self, source: Source, locate: Locate) -> bytes:
        from crawler_project.extract.rewrite import rewrite_html

        return rewrite_html(source.body, source.url, source.content_type, locate, self.reading.lazy)


class HtmlExtractor(MarkupExtractor):
    def text(self, source: Source, template: frozenset[int] = frozenset()) -> "MainText":
        from crawler_project.text.page import read_page

        selector = _compiled(self.reading.selector) if self.reading.selector else None
        return read_page(_html(source), source.url, selector=selector, template=template, lazy=self.reading.lazy)

    def rough_text(self, source: Source, problem: str) -> "MainText":
        from crawler_project.text.page import plain_page

        return plain_page(_html(source), problem)

    def fingerprints(self, source: Source) -> set[int]:
        from crawler_project.text.template import fingerprints

        return fingerprints(_html(source))


def _html(source: Source) -> str:
    return decode_html(source.body, source.content_type, source.url)


@cache
def _compiled(selector: str) -> "Query":
    from crawler_project.web.selectors import compile_selector

    return compile_selector(selector)
