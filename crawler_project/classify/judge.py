"""The one judge of whether an answer with status 200 is its page, or only stands in for it.

Words alone prove little, since pages are written about errors. So with a saved copy to compare, an answer is held back
only if the copy's text has gone too. Without one, it must be a bare message.
"""

import re
from typing import NamedTuple
from urllib.parse import unquote

from crawler_project.classify.error_page import names_an_error, says_error, says_not_found
from crawler_project.classify.login_wall import traits_of
from crawler_project.classify.wording import Wording
from crawler_project.web import urls
from crawler_project.web._patterns import lazy

_NOTICE, _BARE = 100, 60  # words that a notice adds to a site's template, and that a page without a template has
_FEW_LINKS = 3
_A_SENTENCE, _A_PARAGRAPH = 5, 20  # words
_LINK = lazy(r"<a\s[^>]{0,500}?href", re.I)
_MEDIA = lazy(r"<(?:img|svg|canvas|video|audio|i?frame|embed|object)[\s>]", re.I)


class Shown(NamedTuple):
    """A page as its reader sees it."""

    html: str
    title: str
    wording: Wording

    @classmethod
    def of(cls, html: str, title: str | None) -> "Shown":
        return cls(html, title or "", Wording.of(html))

    @property
    def is_bare(self) -> bool:
        return self.wording.length <= _BARE and len(_LINK.findall(self.html)) <= _FEW_LINKS

    @property
    def is_blank(self) -> bool:
        return set(self.wording.phrases) <= {self.title} and not (_MEDIA.search(self.html) or _LINK.search(self.html))


class Verdict(NamedTuple):
    stands_in: str | None = None  # why it is not the page
    is_gone: bool = False  # it says that the page is no more, as a 404 would
    loses_text: bool = False  # if it is accepted, the copy that it replaces may be the last good one


def judge_first(url: str, page: Shown) -> Verdict:
    """For a URL that has no copy. A soft 404 is saved, and the report names it."""
    said = next(filter(says_error, page.wording.phrases[:2]), None) if page.is_bare else None
    path = unquote(urls.split(url)[2])
    is_promised = said and (names_an_error(path) or said.lower() in re.sub(r"[-_]", " ", path.lower()))
    return Verdict(_quoted(said) if said and not is_promised else None)


def judge_file(page: Shown) -> Verdict:
    """For a page in place of a saved document or picture."""
    if says_not_found(page.title):
        return Verdict(_quoted(page.title), is_gone=True)
    return Verdict("a web page in place of the file", loses_text=True)


def judge_change(old: Shown, new: Shown, *, trouble: str | None) -> Verdict:
    """`trouble` is what went wrong in the browser, if anything did."""
    lost, gained = old.wording.words_beyond(new.wording), new.wording.words_beyond(old.wording)
    lost_most = lost > 0 and lost * 2 >= old.wording.length
    has_shrunk = lost >= _A_SENTENCE and lost > gained * 2
    verdict = Verdict(loses_text=has_shrunk and lost >= _A_PARAGRAPH)
    news = new.wording.phrases_beyond(old.wording) if gained <= _NOTICE else []
    said = next(filter(says_error, news), None)
    if trouble and lost and (said or lost_most or has_shrunk):
        return verdict._replace(stands_in=f"it lacks text of the saved copy, and {trouble}")
    # A page that reports on a service may well come to say "unavailable", but it keeps the rest of its text.
    if not (lost_most or (lost >= _A_PARAGRAPH and lost > gained)):
        return verdict
    if says_not_found(new.title) and not says_not_found(old.title):
        return verdict._replace(stands_in=_quoted(new.title), is_gone=True)
    if said or (new.title != old.title and lost_most and says_error(new.title) and not _has_template(new)):
        was_one_too = old.is_bare and any(map(says_error, old.wording.phrases))
        return verdict if was_one_too else verdict._replace(stands_in=_quoted(said or new.title))
    return verdict._replace(stands_in=_by_its_shape(old, new))


def _by_its_shape(old: Shown, new: Shown) -> str | None:
    """For a notice in words or a language that we do not know."""
    traits = traits_of(new.html)
    if traits.is_refusal and not traits_of(old.html).is_refusal:
        return "it asks to sign in"
    if traits.leads_to:  # the page has moved
        return None
    if new.is_blank and old.wording.length >= _A_SENTENCE:
        return "it is empty"
    # A new design keeps the text, and a shortened page keeps its title or its menus.
    is_unrelated = not set(new.wording.phrases) & set(old.wording.phrases)
    was_much_more = len(old.wording.words) >= max(_A_SENTENCE, len(new.wording.words)) * 2
    if new.is_bare and is_unrelated and was_much_more:
        return f"a short notice with nothing of the page: {_quoted(next(iter(new.wording.phrases), ''))}"
    return None


def _has_template(page: Shown) -> bool:
    """A framework's error page has a long trace, and no menus."""
    return len(_LINK.findall(page.html)) > _FEW_LINKS


def _quoted(phrase: str) -> str:
    return f"“{phrase[:100]}”"
