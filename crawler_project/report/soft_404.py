"""Pages that are not there, though their server answers 200."""

import re
from collections.abc import Iterator

from crawler_project.classify.error_page import says_not_found
from crawler_project.classify.login_wall import SIGN_IN_LABEL
from crawler_project.extract import fingerprints
from crawler_project.policy.account import is_sign_in_url
from crawler_project.store.readers.audit import Audit, Titled
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.readers.inbound import Inbound
from crawler_project.store.records import AbsentPage
from crawler_project.web.roles import MISSING, SEED
from crawler_project.web.urls import host_of

_ABOUT_404 = re.compile(r"404|not.?found", re.I)
_START_PAGE = re.compile(r"/(?:(?:index|default|home)(?:\.\w+)?/?)?$", re.I)
_SIZE_SLACK = 2000  # bytes; a notice may repeat its own address


def _place(url: str) -> str:
    """The URL without its scheme, `www.`, query and index file, so that aliases of a page compare equal."""
    return _START_PAGE.sub("", url.partition("?")[0].partition("://")[2].removeprefix("www."))


class Soft404s:
    def __init__(self, catalogue: Catalogue, audit: Audit, inbound: Inbound) -> None:
        self._catalogue, self._audit, self._inbound = catalogue, audit, inbound
        self._absent = audit.absent_pages()
        starts = [end for seed in catalogue.plan["SEEDS"] if (end := catalogue.destination(seed))]
        self._seeds, self._seed_digests = {_place(end.url) for end in starts}, {end.sha256 for end in starts}

    def find(self) -> dict[int, str]:
        """Maps the id of each soft 404 to the evidence for it."""
        notices = dict(self._notices())
        # A page with "404" or "not found" in its own path is meant to say so, and is not a soft 404.
        named = self._inbound.urls_of(notices)
        found = {page: sign for page, sign in notices.items() if not _ABOUT_404.search(_path(named[page]))}
        marked = dict.fromkeys(self._inbound.targets(MISSING), "the wiki marks it as a page that does not exist")
        return found | dict(self._redirects(notices.keys() - found.keys())) | marked

    def _notices(self) -> Iterator[tuple[int, str]]:
        for page in self._audit.pages():
            if (absent := self._absent.get(page.host)) and self._is_like(page, absent):
                yield page.id, "the same page as for an address that does not exist"
            elif page.title and says_not_found(page.title):
                yield page.id, f"its title is “{page.title}”"

    def _is_like(self, page: Titled, absent: AbsentPage) -> bool:
        title = absent.title or ""
        same_title = page.title == absent.title or "no-such-page-" in title or "sitemap.xml" in title
        may_match = absent.answer and same_title and abs(page.size - absent.size) < _SIZE_SLACK
        if not may_match or SIGN_IN_LABEL.search(title):
            return False
        record = self._catalogue.by_id(page.id)
        # Some servers give their start page for any address, and an app's server gives one shell for every route.
        if not record or record.dom_path or record.roles & SEED or _place(page.url) in self._seeds:
            return False
        body = self._catalogue.body(record)
        if body is None or (record.sha256 in self._seed_digests and b"<script" in body.lower()):
            return False
        return fingerprints.of_notice(body, page.url, page.title, numbers=False) == absent.answer

    def _redirects(self, notices: set[int]) -> Iterator[tuple[int, str]]:
        leading = ((host, absent.location) for host, absent in self._absent.items())
        catch_alls = {host: self._end_of(url) for host, url in leading if url and not is_sign_in_url(url)}
        ends = self._inbound.ends if catch_alls or notices else {}
        named = self._inbound.urls_of({*ends, *ends.values()})
        for source, end in ends.items():
            start, place = _place(named[source]), _place(named[end])
            if _ABOUT_404.search(_path(named[source])) or start in self._seeds or f"{place}/".startswith(f"{start}/"):
                continue
            if end in notices:
                yield source, f"it redirects to {named[end]}, a notice that the page was not found"
            elif place == catch_alls.get(host_of(named[source])):
                yield source, f"it redirects to {named[end]}, as an address that does not exist does"

    def _end_of(self, url: str) -> str:
        record = self._catalogue.destination(url)
        return _place(record.url if record else url)


def _path(url: str) -> str:
    return url.partition("?")[0].split("/", 3)[-1]
