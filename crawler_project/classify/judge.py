"""Decides whether a response with status 200 is the real page, or an error or a notice in its place.

Words alone prove little, since pages are written about errors. So with a saved copy to compare, an answer is held back
only if the copy's text has gone too. Without one, it must be a bare message.
"""

import re
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import unquote

from crawler_project.classify.error_page import (
    asks_for_membership,
    hints_at_trouble,
    is_error_title,
    is_error_url,
    names_an_error,
    says_error,
    says_not_found,
)
from crawler_project.classify.login_wall import traits_of
from crawler_project.classify.wording import WORD, Wording
from crawler_project.policy.account import is_sign_in_url
from crawler_project.web import urls
from crawler_project.web.patterns import lazy

_NOTICE, _BARE = 100, 60  # most words that a notice adds to a site's template, and that a bare page has
_FEW_LINKS = 3
_HEADINGS = 3  # the first phrases of a page
_A_SENTENCE, _A_PARAGRAPH, _A_MESSAGE = 5, 20, 30  # words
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
    def links(self) -> int:
        return len(_LINK.findall(self.html))

    @property
    def is_bare(self) -> bool:
        return self.wording.length <= _BARE and self.links <= _FEW_LINKS

    @property
    def is_blank(self) -> bool:
        return set(self.wording.phrases) <= {self.title} and not (_MEDIA.search(self.html) or _LINK.search(self.html))


class Judgement(NamedTuple):
    stands_in: str | None = None  # why it is not the page
    is_gone: bool = False  # it says that the page is no more, as a 404 would
    loses_text: bool = False  # if it is accepted, the copy that it replaces may be the last good one
    swap: tuple[str, str] | None = None  # digests of the words that took the main text's place, and of that text


def judge_first(url: str, page: Shown) -> Judgement:
    """For a URL that has no copy. A soft 404 is saved, and the report names it."""
    errors = list(dict.fromkeys(filter(says_error, page.wording.phrases))) if page.wording.length <= _NOTICE else []
    is_message = page.is_bare and not page.links and errors[:1] and errors[0] in page.wording.phrases[:2]
    said = errors[0] if is_message or (len(errors) > 1 and is_error_title(page.title)) else None
    path = unquote(urls.split(url)[2])
    is_promised = said and (names_an_error(path) or said.lower() in re.sub(r"[-_]", " ", path.lower()))
    return Judgement(_quoted(said) if said and not is_promised else None)


def judge_file(page: Shown) -> Judgement:
    """For an HTML response at the URL of a saved document or image."""
    if says_not_found(page.title):
        return Judgement(_quoted(page.title), is_gone=True)
    return Judgement("a web page in place of the file", loses_text=True)


class _Change:
    """How a page's words differ from those of its saved copy."""

    def __init__(self, old: Shown, new: Shown) -> None:
        self.old, self.new = old, new
        self.lost, self.gained = old.wording.words_beyond(new.wording), new.wording.words_beyond(old.wording)
        self.news, self.gone = new.wording.phrases_beyond(old.wording), old.wording.phrases_beyond(new.wording)
        self.lost_most = self.lost > 0 and self.lost * 2 >= old.wording.length
        self.has_shrunk = self.lost >= _A_SENTENCE and self.lost > self.gained * 2

    @property
    def lost_main_text(self) -> bool:
        """Whether a few words stand where its longest paragraph was. A new design keeps that paragraph."""
        longest = max(self.old.wording.phrases, key=len, default="")
        return self.has_shrunk and self.lost >= _A_PARAGRAPH and self.gained <= _A_MESSAGE and longest in self.gone

    def message(self) -> str | None:
        """The new phrase that says what went wrong."""
        if self.gained > _NOTICE:  # a framework's error page has a long trace, and nothing of the site
            return next(filter(says_error, self.news[:_HEADINGS]), None) if self.is_unrelated else None
        said = next(filter(says_error, self.news), None)
        if not said and self.has_shrunk:
            said = next(filter(asks_for_membership, self.news), None)
        return said or (next(filter(hints_at_trouble, self.news), None) if self.lost_main_text else None)

    @property
    def is_unrelated(self) -> bool:
        return len(self.news) == len(self.new.wording.phrases)


def judge_change(url: str, old: Shown, new: Shown, *, trouble: str | None) -> Judgement:
    """`trouble` is what went wrong in the browser, if anything did."""
    change = _Change(old, new)
    judgement = Judgement(
        loses_text=change.lost >= _A_PARAGRAPH or (change.lost_most and change.has_shrunk),
        swap=(_digest(change.news), _digest(change.gone)) if change.lost_main_text else None,
    )
    if trouble and change.lost and (change.message() or change.lost_most or change.has_shrunk):
        return judgement._replace(stands_in=f"it lacks text of the saved copy, and {trouble}")
    # A page that reports on a service may well come to say "unavailable", but it keeps the rest of its text.
    if not (change.lost_most or (change.lost >= _A_PARAGRAPH and change.lost > change.gained)):
        return judgement
    if says_not_found(new.title) and not says_not_found(old.title):
        return judgement._replace(stands_in=_quoted(new.title), is_gone=True)
    if said := change.message():
        was_one_too = old.is_bare and any(map(says_error, old.wording.phrases))
        return judgement if was_one_too else judgement._replace(stands_in=_quoted(said))
    return judgement._replace(stands_in=_by_its_shape(url, change))


def judge_redirect(url: str, target: str) -> Judgement:
    """A saved page that now leads to a sign-in form or an error has not moved."""
    place = target.partition("?")[0]
    is_gate = is_sign_in_url(target) and not is_sign_in_url(url)
    return Judgement(f"it redirects to {place[:200]}" if is_gate or is_error_url(place) else None)


def _by_its_shape(url: str, change: _Change) -> str | None:
    """Recognises a notice by the page's structure, for wording or a language that we do not know."""
    old, new, traits = change.old, change.new, traits_of(change.new.html)
    if traits.is_login_wall and not traits_of(old.html).is_login_wall:
        return "it asks to sign in"
    target = urls.resolve(traits.leads_to, url) if traits.leads_to else None
    if target and target.startswith(urls.WEB) and target.partition("?")[0] != url.partition("?")[0]:
        return judge_redirect(url, target).stands_in
    has_no_prose = all(len(WORD.findall(phrase)) < _A_SENTENCE for phrase in new.wording.phrases)
    is_emptied = change.lost_main_text and has_no_prose and not (change.news or _MEDIA.search(new.html))
    if is_emptied or (new.is_blank and old.wording.length >= _A_SENTENCE):
        return "it is empty"
    # A real page that was only shortened would still share its title or its menus with the saved copy.
    was_much_more = len(old.wording.words) >= max(_A_SENTENCE, len(new.wording.words)) * 2
    if new.is_bare and change.is_unrelated and was_much_more:
        return f"a short notice with nothing of the page: {_quoted(next(iter(new.wording.phrases), ''))}"
    return None


def _digest(phrases: list[str]) -> str:
    return blake2b(re.sub(r"\w*\d\w*", "", " ".join(phrases)).encode(errors="replace"), digest_size=12).hexdigest()


def _quoted(phrase: str) -> str:
    return f"“{phrase[:100]}”"
