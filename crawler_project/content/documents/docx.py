"""Word documents."""

from io import BytesIO

import mammoth

from crawler_project.content.documents.archive import Archive
from crawler_project.content.documents.markup import from_html
from crawler_project.content.documents.source import Source
from crawler_project.content.text.model import MainText

_STYLES = "p[style-name='Title'] => h1:fresh"


def read(source: Source) -> MainText:
    facts = Archive(source.body).facts("docProps/core.xml")
    converted = mammoth.convert_to_html(
        BytesIO(source.body),
        style_map=_STYLES,
        include_embedded_style_map=False,
        external_file_access=False,
        convert_image=lambda image: [],
    )
    return from_html(converted.value.replace("<table>", "<table><thead></thead>"), source.url, **facts)
