"""The extractor of every kind of document."""

from typing import TYPE_CHECKING

from crawler_project.extract.extractor import Extractor, Source
from crawler_project.web import media

if TYPE_CHECKING:
    from crawler_project.text.model import MainText

# With the kinds that no reader knows, such as DOC, so that those are named and not passed over in silence.
DOCUMENT_TYPES = (*media.DOCUMENTS, "text/x-markdown")


class DocumentExtractor(Extractor):
    def text(self, source: Source, template: frozenset[int] = frozenset()) -> "MainText":
        from crawler_project.documents.reader import read_document

        return read_document(source.body, media.declared_type(source.content_type), source.url, source.content_type)
