"""Which extractor reads which media type."""

from functools import cache

from crawler_project.extract.css import CssExtractor
from crawler_project.extract.documents import DOCUMENT_TYPES, DocumentExtractor
from crawler_project.extract.extractor import Extractor, Reading
from crawler_project.extract.html import HtmlExtractor, MarkupExtractor
from crawler_project.extract.plain import TextFileExtractor
from crawler_project.extract.script import ManifestExtractor, ScriptExtractor
from crawler_project.web import media

_BY_TYPE: dict[str, type[Extractor]] = {
    **dict.fromkeys(DOCUMENT_TYPES, DocumentExtractor),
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
