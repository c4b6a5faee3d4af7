"""A document as it was served."""

from typing import NamedTuple

from crawler_project.web.encoding import decode, html_encoding


class Source(NamedTuple):
    body: bytes
    url: str
    content_type: str

    def text(self) -> str:
        """Decoded as a page is, but a tag that it mentions declares nothing."""
        return decode(self.body, html_encoding(self.body.replace(b"<", b" "), self.content_type, self.url))
