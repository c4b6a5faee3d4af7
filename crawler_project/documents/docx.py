"""Word documents."""

import re
import secrets
from io import BytesIO

import mammoth
from lxml import etree

from crawler_project.documents.archive import Archive
from crawler_project.documents.equations import equation
from crawler_project.documents.markup import from_html
from crawler_project.documents.source import Document
from crawler_project.text.model import MainText
from crawler_project.text.tree import Element

_STYLES = "p[style-name='Title'] => h1:fresh"


def read(source: Document) -> MainText:
    archive, equations = Archive(source.body), _Equations()
    body = archive.edited(lambda name, part: equations.taken_from(archive.xml(name)) if b"oMath" in part else part)
    converted = mammoth.convert_to_html(
        BytesIO(body),
        style_map=_STYLES,
        include_embedded_style_map=False,
        external_file_access=False,
        convert_image=lambda image: [],
    )
    html = equations.put_into(converted.value).replace("<table>", "<table><thead></thead>")
    return from_html(html, source.url, **archive.facts("docProps/core.xml"))


class _Equations:
    """Mammoth drops equations, so a token stands in for each while it converts."""

    def __init__(self) -> None:
        self._token = secrets.token_hex(8)
        self._html: list[str] = []

    def taken_from(self, root: Element) -> bytes:
        word = root.tag.rpartition("}")[0] + "}"
        for found in root.findall(".//{*}oMath") if "wordprocessingml" in word else ():
            run = etree.Element(f"{word}r")
            etree.SubElement(run, f"{word}t").text = f"{self._token}{len(self._html)};"
            self._html.append(equation(found))
            found.getparent().replace(found, run)
        etree.strip_tags(root, "{*}oMathPara")
        return etree.tostring(root)

    def put_into(self, html: str) -> str:
        return re.sub(rf"{self._token}(\d+);", lambda match: self._html[int(match[1])], html)
