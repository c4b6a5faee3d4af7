"""A document as it was served."""

from typing import NamedTuple

from crawler_project.web.encoding import decode_html


class Source(NamedTuple):
    body: bytes
    url: str
    content_type: str

    def text(self) -> str:
        return decode_html(self.body, self.content_type, self.url)
