"""The extractors of the common media types, and which one reads which type."""

import codecs
from functools import cache, cached_property
from typing import TYPE_CHECKING

from crawler_project.extract.attributes import naming_a_file
from crawler_project.extract.css_tokens import MAX_PARSED, css_urls
from crawler_project.extract.extractor import Extractor, Locate, PageFacts, Reading, Source
from crawler_project.extract.html_links import HtmlReader
from crawler_project.extract.script import ManifestExtractor, ScriptExtractor
from crawler_project.web import media
from crawler_project.web.encoding import charset_of, css_encoding, decode, decode_html
from crawler_project.web.links import Links
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.roles import ASSET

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


class CssExtractor(Extractor):
    has_links = True

    def extract(self, source: Source, links: Links, *, nofollow: bool = False) -> PageFacts:
        read_css(css := decode(source.body, css_encoding(source.body, source.content_type)), source.url, links)
        return PageFacts(problem=Cause(Reason.PLAINLY) if len(css) > MAX_PARSED else None)

    def rewrite(self, source: Source, locate: Locate) -> bytes:
        from crawler_project.extract.rewrite import rewrite_css

        return rewrite_css(source.body, source.url, source.content_type, locate)


def read_css(css: str, url: str, links: Links) -> None:
    links.add(naming_a_file(css_urls(css)), ASSET, url)


class PlainExtractor(Extractor):
    def rewrites(self, content_type: str) -> bool:
        return charset_of(content_type) is not None

    def rewrite(self, source: Source, locate: Locate) -> bytes:
        charset = charset_of(source.content_type)
        return (
            codecs.BOM_UTF8 + decode(source.body, charset).encode()
            if charset and not source.body.isascii()
            else source.body
        )


class DocumentExtractor(Extractor):
    def text(self, source: Source, template: frozenset[int] = frozenset()) -> "MainText":
        from crawler_project.documents.reader import read_document

        return read_document(source.body, media.declared_type(source.content_type), source.url, source.content_type)


class TextFileExtractor(PlainExtractor, DocumentExtractor):
    """Plain text that is a document too."""


_BY_TYPE: dict[str, type[Extractor]] = {
    **dict.fromkeys(media.DOCUMENT_TYPES, DocumentExtractor),
    **dict.fromkeys(media.HTML, HtmlExtractor),
    media.SVG: MarkupExtractor,
    media.CSS: CssExtractor,
    media.SCRIPT: ScriptExtractor,
    media.WEB_MANIFEST: ManifestExtractor,
    "text/plain": TextFileExtractor,
}


def extractor_for(media_type: str | None, reading: Reading | None = None) -> Extractor:
    return _made(media_type if media_type in _BY_TYPE else "", reading or Reading())


@cache
def _made(media_type: str, reading: Reading) -> Extractor:
    return _BY_TYPE.get(media_type, Extractor)(reading)
