"""URLs as people read them. A page sends a query in its own encoding, such as GBK."""

import re
from urllib.parse import unquote_to_bytes

from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.readers.findings import ReportQueries
from crawler_project.web import urls
from crawler_project.web.encoding import decode, html_encoding
from crawler_project.web.text import shown_url

_HIGH_BYTE = re.compile("%[89A-F][0-9A-F]", re.I)
_WORD = re.compile(r"(?:%[89A-F][0-9A-F](?:%[4-7][0-9A-F]|[@-~])?)+", re.I)  # a second byte may be ASCII
_PAGES_READ = 200  # beyond this, a page is assumed to have the last encoding seen on its host


class Spelling:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._of_page: dict[int, str] = {}
        self._of_host: dict[str, str] = {}

    def shown(self, url: str) -> str:
        place, mark, query = url.partition("?")
        if not (_is_not_utf8(query) and (encoding := self._encoding(url))):
            return shown_url(url)

        def spell(match: re.Match[str]) -> str:
            text = decode(unquote_to_bytes(match[0]), encoding)
            return text if text.isprintable() and "\ufffd" not in text else match[0]

        return shown_url(place + mark + _WORD.sub(spell, query))

    def of_odd_queries(self) -> dict[str, str]:
        """How to show each URL whose query is not in UTF-8."""
        odd = (
            url for url in ReportQueries(self._catalogue).with_escaped_query() if _is_not_utf8(url.partition("?")[2])
        )
        return {url: self.shown(url) for url in list(odd)}

    def _encoding(self, url: str) -> str | None:
        """The encoding of the page that first linked to the URL."""
        record = self._catalogue.by_url(url)
        if not (record and record.parent):
            return None
        if record.parent not in self._of_page and len(self._of_page) < _PAGES_READ:
            page = self._catalogue.by_id(record.parent)
            if page and (body := self._catalogue.body(page)):
                self._of_page[page.id] = self._of_host[record.host] = html_encoding(body, page.full_type, page.url)
        return self._of_page.get(record.parent) or self._of_host.get(record.host)


def _is_not_utf8(query: str) -> bool:
    return bool(_HIGH_BYTE.search(urls.readable(query)))
