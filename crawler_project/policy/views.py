"""Recognises views: links to another presentation of content that the crawl gets anyway, such as a page's history.

This module goes by the link itself and by known applications. Other views are learnt: see `sampling`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from crawler_project.policy.account import is_sign_in_form_with_query
from crawler_project.policy.applications import Application, applications
from crawler_project.policy.verbs import Verb, verb_of
from crawler_project.web import urls
from crawler_project.web.links import Links
from crawler_project.web.media import TypeRule
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.roles import ASSET, MISSING

SHORT_LINK = "a short link to this page"
_WAY_BACK = re.compile(
    r"(?:next|return|redir|continue|back|goto|dest|refer|forward|from|url)[\w.-]{0,20}=(?:/|http|[^&=]*\.(?:php|html))",
    re.I,
)
_EDIT = re.compile(r"[/=?&]edit(?:[/&?.=]|$)", re.I)


@dataclass(frozen=True)
class ViewRule:
    """`followed` is FOLLOW_VIEWS, and `kept` is ACCEPT_TYPE."""

    followed: bool | Sequence[re.Pattern[str]] = True
    kept: TypeRule | None = None

    def lets_through(self, url: str) -> bool:
        return urls.is_chosen(url, self.followed)

    def refuse(self, url: str, links: Links, known: Application | None, *, from_the_top: bool) -> Cause | None:
        """`links` are those of the linking page. An index is followed only `from_the_top`, that is, from a seed."""
        if self.lets_through(url):
            return None
        what = (known and _in_application(url, links, known, from_the_top)) or self._anywhere(url, links)
        return Cause(Reason.VIEW, what) if what else None

    def refuse_load(self, url: str, links: Links, known: Application | None) -> Cause | None:
        """For an asset."""
        if known and known.is_index(links.source) and not self.lets_through(url):
            return Cause(Reason.VIEW, f"{known.name}: only an index uses it")
        return None

    def add_originals(self, links: Links) -> None:
        """Adds the files that only a skipped view links to, such as an image in its full size."""
        if links.application:
            views = [url for url in links.kinds if not self.lets_through(url)]
            for url in applications()[links.application].files_behind(views):
                links.put(url, ASSET)

    def _anywhere(self, url: str, links: Links) -> str | None:
        if (twin := links.twins.get(url)) and url not in links.texts:
            if twin == SHORT_LINK:
                return twin
            return None if self.kept and self.kept.keeps(twin) else f"the page's twin in {twin}"
        if "?" in url and is_sign_in_form_with_query(url) and _WAY_BACK.search(unquote(url)):
            return "a sign-in form with a return address"
        # Edit forms are not left to sampling, because a single request may lock the page.
        is_edit = "edit" in url and _EDIT.search(url) and not url.endswith((".html", ".htm"))
        return (
            "an edit form" if is_edit and verb_of(links.label(url)) == Verb.EDIT and _names_a_page(url, links) else None
        )


def _names_a_page(url: str, links: Links) -> bool:
    """Whether an "edit" URL names a page to edit, unlike a manual's page about the Edit menu."""
    return (
        "?" in url or bool(re.search(r"/\d+/edit|/edit/.", url)) or url.startswith(links.source.rstrip("/") + "/edit")
    )


def _in_application(url: str, links: Links, known: Application, from_the_top: bool) -> str | None:
    if links.kinds[url] & MISSING:
        return f"{known.name}: a page that does not exist"
    if known.is_index(url) and not (from_the_top or known.is_index(links.source)):
        return f"{known.name}: an index, which is read once"
    return None if known.is_index(url) else known.view_at(url)
