"""What classes and ids say of an element. The words are the web's common ones, and no one site's."""

import re
from enum import IntEnum
from functools import lru_cache
from operator import add


class Kind(IntEnum):
    """How likely an element is to be boilerplate, from least to most."""

    NOTHING = 0
    MENU = 1  # surroundings if it is mostly links: a restaurant has a menu too
    COMMENTS = 2  # surroundings of an article, but the substance of a thread
    WIDGET = 3  # surroundings, unless it wraps the content too
    SURROUNDINGS = 4  # explicitly named "nav", "sidebar", "footer" and so on


_SURROUNDINGS = re.compile(
    r"(?:(?:site|page|main|top|sub|global|left|right|bottom)[-_]?)?"
    r"(?:nav(?:bar|igation|header|footer)?|sidebar|breadcrumbs?|footer)"
    r"|comment[-_]?(?:respond|form)"
)
_COOKIES = re.compile(r"cookies?[-_]?(?:banner|notice|consent|bar|law|popup|message)|consent[-_]?(?:banner|manager)")
# Each entry is a word of a name, or two words that follow each other. It also stands for its plural in -s.
_MENU = frozenset({
    "menu", "header", "toc", "nav", "navbar", "navigation", "breadcrumb", "crumb", "pagination", "pager", "skip",
    "toolbar", "topbar", "footer", "sidebar", "languageswitcher", "languageselector", "share", "social", "related",
})  # fmt: skip
_WIDGET = frozenset({
    "sharebar", "sharebutton", "sharebox", "sharetool", "sharelink", "sharethis", "shareicon", "sharedaddy", "addthis",
    "addtoany", "bdsharebuttonbox", "socialshare", "sociallink", "socialicon", "socialbutton", "ad", "advert",
    "advertisement", "adsbygoogle", "adslot", "gdpr", "outbrain", "taboola", "relatedpost", "relatedarticle",
    "relatedstories", "relatednews", "newslettersignup", "newsletterform", "sitefooter", "globalfooter", "totop",
})  # fmt: skip
_COMMENTS = frozenset({"comment", "commentlist", "disqus", "respond", "pinglun"})
_TRIMMING = frozenset({
    "share", "sharing", "social", "related", "recommend", "recommended", "recommendation", "newsletter", "subscribe",
    "subscription", "signup", "promo", "promotion", "sponsor", "sponsored", "advertising", "popular", "trending",
    "mostread", "mostviewed", "morestories", "morenews", "morefrom", "readmore", "readnext", "readalso", "teaser",
    "byline", "author", "bio", "meta", "metadata", "dateline", "date", "time", "timestamp", "tag", "categories",
    "caption", "credit", "copyright", "disclaimer", "sidebar", "aside", "rail", "footer", "banner", "modal",
    "popup", "overlay", "cookie", "consent", "login", "paywall", "cta", "print", "prev", "previous", "next", "gallery",
    "slideshow", "carousel", "breadcrumb", "toolbar", "tool", "follow", "nocontent", "noprint", "sronly",
    "screenreader", "visuallyhidden",
})  # fmt: skip
# On a page that is neither an article nor a manual, these words mark what is not the main content.
OVERLAYS = frozenset({"modal", "popup", "popover", "tooltip", "signature", "newsletter", "disclaimer"})
CONTROLS = frozenset({"filter", "facet", "refinement", "dropdown", "drawer", "flyout"})  # unless they hold prose
POINTERS = frozenset({"related", "similar", "recommended", "recommendation", "upsell"})  # if they hold links
_ASIDES = OVERLAYS | CONTROLS | POINTERS | {"review"}
_CONTENT = {"content", "main", "post"}  # with one of these, "sidebar" describes the layout: class="content sidebar"
# Classes that describe the post or the layout, and not the element itself: "tag-social", "has-sidebar".
_INCIDENTAL = re.compile(r"(?:tag|category|has|with|no|is|format|type)[-_]|.*[:\[]")
_WORD = re.compile(r"[a-z]+(?:\d+[a-z]\w*)?")  # a hash's letters are no words
_CAMEL = re.compile("(?<=[a-z])(?=[A-Z])")
_SPECIAL = re.compile(
    r"(?<!\S)(?:(?P<numbers>linenos?|linenodiv|lnt?|line-?numbers?(?:-rows|-wrapper)?|(?:rouge-)?gutter"
    r"|hljs-ln-numbers|blob-num|pre-numbering)"
    r"|(?P<ornament>copy-?(?:btn|button|code)(?:-button)?|code-?copy(?:-button)?|headerlink|hash-link|anchorjs-link"
    r"|mw-editsection|mw-cite-backlink|MathJax_Preview|comment-reply-link)"
    r"|(?P<maths>katex(?:-display)?|math|arithmatex|mwe-math-element|MathJax))(?!\S)"
)
_LONGEST = 500  # characters; a longer attribute is only styling, and is ignored


_KINDS = (
    dict.fromkeys(_TRIMMING, Kind.NOTHING)
    | dict.fromkeys(_MENU, Kind.MENU)
    | dict.fromkeys(_COMMENTS, Kind.COMMENTS)
    | dict.fromkeys(_WIDGET, Kind.WIDGET)
)
_MEANINGS = {word + ending: (kind, word in _TRIMMING) for word, kind in _KINDS.items() for ending in ("s", "")}
_NO_MEANING = Kind.NOTHING, False


def kind_of(names: str) -> Kind:
    return _meaning(names)[0] if len(names) <= _LONGEST else Kind.NOTHING


def is_trimming(names: str) -> bool:
    """Whether they name what surrounds an article, but is part of any other page."""
    return len(names) <= _LONGEST and _meaning(names)[1]


@lru_cache(maxsize=16384)
def _meaning(names: str) -> tuple[Kind, bool]:
    kind, trims, each = Kind.NOTHING, False, names.split()
    for name in each:
        if (meaning := _meaning_of_one(name)) is not _NO_MEANING:
            kind, trims = max(kind, meaning[0]), trims or meaning[1]
    return Kind.MENU if kind is Kind.SURROUNDINGS and _CONTENT.intersection(each) else kind, trims


@lru_cache(maxsize=16384)
def _meaning_of_one(name: str) -> tuple[Kind, bool]:
    lower = name.lower()
    if _SURROUNDINGS.fullmatch(lower) or (("cookie" in lower or "consent" in lower) and _COOKIES.search(lower)):
        return Kind.SURROUNDINGS, True
    words = _WORD.findall(lower if lower == name else _CAMEL.sub(" ", name).lower())
    known = [*filter(None, map(_MEANINGS.get, [*words, *map(add, words, words[1:])]))]
    if not known or _INCIDENTAL.match(name):
        return _NO_MEANING
    return max(known)[0], any(trims for _, trims in known)


@lru_cache(maxsize=16384)
def asides(names: str) -> frozenset[str]:
    """The words in these class names and ids that mark side content, such as "modal", "filter" or "related"."""
    said = " ".join(name for name in names[:_LONGEST].split() if not _INCIDENTAL.match(name))
    return _ASIDES.intersection(word.removesuffix("s") for word in _WORD.findall(_CAMEL.sub(" ", said).lower()))


@lru_cache(maxsize=1024)
def special(classes: str) -> str | None:
    """Whether they mark line "numbers", an "ornament" such as a copy button, or "maths"."""
    match = _SPECIAL.search(classes)
    return match.lastgroup if match else None
