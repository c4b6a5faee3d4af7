"""Text that has no way to declare its encoding but a byte order mark."""

import codecs

from crawler_project.extract.documents import DocumentExtractor
from crawler_project.extract.extractor import Extractor, Locate, Source
from crawler_project.web.encoding import charset_of, decode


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


class TextFileExtractor(PlainExtractor, DocumentExtractor):
    """Plain text that is a document too."""
