"""What classes and ids say of an element. The words are the web's common ones, and no one site's."""

import re
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise


class Kind(Enum):
    """The surest first."""

    SURROUNDINGS = auto()  # named as such in so many words
    WIDGET = auto()  # surroundings, unless it is a wrapper that is named for its neighbour
    COMMENTS = auto()  # surroundings of an article, but the substance of a thread
    MENU = auto()  # surroundings if it is mostly links: a restaurant has a menu too


_PLACE = r"(?:^|\s)(?:(?:site|page|main|top|sub|global|left|right|bottom)[-_]?)?"
_SURROUNDINGS = re.compile(
    _PLACE + r"(?:nav(?:bar|igation|header|footer)?|sidebar|breadcrumbs?|footer)(?:\s|$)"
    r"|cookies?[-_]?(?:banner|notice|consent|bar|law|popup|message|warning|policy)|consent[-_]?(?:banner|manager)",
    re.I,
)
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
    "caption", "credit", "copyright", "disclaimer", "widget", "sidebar", "aside", "rail", "footer", "banner", "modal",
    "popup", "overlay", "cookie", "consent", "login", "paywall", "cta", "print", "prev", "previous", "next", "gallery",
    "slideshow", "carousel", "breadcrumb", "toolbar", "tool", "follow", "nocontent", "noprint", "sronly",
    "screenreader", "visuallyhidden",
})  # fmt: skip
_CONTENT = {"content", "main", "post"}  # beside these, a name tells of a neighbour: class="content sidebar"
# Blogs give a post a class for each of its subjects, and layouts one for each thing that they make room for.
_INCIDENTAL = re.compile(r"(?:tag|category|has|with|no|is|format|type)[-_]|.*[:\[]")
_WORD = re.compile(r"(?:[A-Z]+(?![a-z])|[A-Z]?[a-z]+)(?:\d+[a-z]\w*)?")  # a hash's letters are no words
_LINE_NUMBERS = re.compile(
    r"(?<!\S)(?:linenos?|linenodiv|lnt?|line-?numbers?(?:-rows|-wrapper)?|(?:rouge-)?gutter|hljs-ln-numbers|blob-num"
    r"|pre-numbering)(?!\S)"
)
_ORNAMENT = re.compile(
    r"(?<!\S)(?:copy-?(?:btn|button|code)(?:-button)?|code-?copy(?:-button)?|headerlink|hash-link|anchorjs-link"
    r"|mw-editsection|mw-cite-backlink|MathJax_Preview)(?!\S)"
)
_MATHS = re.compile(r"(?<!\S)(?:katex(?:-display)?|math|arithmatex|mwe-math-element|MathJax)(?!\S)")
_LONGEST = 500  # a longer attribute is styling, and says nothing


def kind_of(names: str) -> Kind | None:
    if len(names) > _LONGEST:
        return None
    kinds = {_meaning(name)[0] for name in names.split()}
    if _CONTENT.intersection(names.split()):
        kinds.discard(Kind.SURROUNDINGS)
    return next((kind for kind in Kind if kind in kinds), None) if kinds != {None} else None


def is_trimming(names: str) -> bool:
    """Whether they name what surrounds an article, but is part of any other page."""
    return len(names) <= _LONGEST and any(_meaning(name)[1] for name in names.split())


@lru_cache(maxsize=16384)
def _meaning(name: str) -> tuple[Kind | None, bool]:
    if _INCIDENTAL.match(name):
        return None, False
    single = [word.lower() for word in _WORD.findall(name)]
    words = {*single, *map("".join, pairwise(single))}
    words.update([word[:-1] for word in words if word.endswith("s")])
    kinds = ((Kind.WIDGET, _WIDGET), (Kind.COMMENTS, _COMMENTS), (Kind.MENU, _MENU))
    kind = Kind.SURROUNDINGS if _SURROUNDINGS.search(name) else next((k for k, known in kinds if words & known), None)
    return kind, bool(words & _TRIMMING)


@lru_cache(maxsize=1024)
def special(classes: str) -> str | None:
    """Whether they mark line "numbers", an "ornament" such as a copy button, or "maths"."""
    patterns = {"numbers": _LINE_NUMBERS, "ornament": _ORNAMENT, "maths": _MATHS}
    return next((kind for kind, pattern in patterns.items() if pattern.search(classes)), None)
