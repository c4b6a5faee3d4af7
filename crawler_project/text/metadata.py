"""What a page states about itself, in `meta` tags, JSON-LD, microdata and its byline."""

import re
from collections.abc import Iterator
from html import unescape
from typing import Any, NamedTuple

from lxml import etree

from crawler_project.text.byline.authors import name_in, shown_author
from crawler_project.text.byline.date_forms import days_between, stated_date
from crawler_project.text.byline.dates import date_by_the_headline, shown_date
from crawler_project.text.byline.vicinity import Vicinity
from crawler_project.text.escaping import one_line
from crawler_project.text.tree import Element, raw_text, within
from crawler_project.web.json_ld import Graph, Thing, scripts_in

_LONGEST = 1000  # characters of one fact
_FULL_NAME = re.compile(r"\w \w|^[一-鿿]{2,4}$")
_ARTICLE = re.compile(r"Article|BlogPosting|\bReport\b|\bReview\b")
_COLLECTION = re.compile("DiscussionForumPosting|QAPage|CollectionPage|SearchResultsPage")
_DATES = ("article:published_time", "datepublished", "dc.date", "dc.date.issued", "dcterms.date", "dcterms.created",
          "citation_publication_date", "date", "pubdate", "publishdate")  # fmt: skip
_OTHER_DATES = re.compile(
    r"(?:\w+[:._-])*(?:(?:pub|publish|published|publication|release|created?)[_-]?(?:date|time|at)|issued|published)"
    r"|citation_date|sailthru\.date|weibo: ?article:create_at"
)
_AUTHORS = ("author", "article:author", "dc.creator", "dcterms.creator", "citation_author", "parsely-author",
            "sailthru.author", "og:article:author", "byl")  # fmt: skip
_POST = re.compile(r"Article|Posting|\b(?:Report|Review|Question|Recipe|HowTo|Blog|CreativeWork|PodcastEpisode)\b")
_REMARK = re.compile("Comment|Answer|Review")
_ADDRESS_DAY = re.compile(r"/((?:19|20)\d\d)[/-](\d\d)[/-](\d\d)/")
_ITEM_TYPES = etree.XPath("descendant::*/@itemtype", smart_strings=False)
_ITEM_PROPERTIES = etree.XPath("descendant::*/@itemprop")


class Stated(NamedTuple):
    facts: dict[str, Any]  # fields of MainText
    article: bool
    collection: bool  # the page declares itself a thread, a listing or search results
    generator: str


def stated(root: Element, html: str) -> Stated:
    meta, graph = _meta(root), Graph(list(scripts_in(root).values()))
    things, types = graph.outermost, _ITEM_TYPES(root) if "itemtype" in html else []
    work = next((thing for thing in things if _ARTICLE.search(str(thing.get("@type")))), {})
    item = _microdata(root) if "itemprop" in html else {}
    kinds = " ".join([*types, *(str(thing.get("@type")) for thing in things)])
    title = fact(next((raw_text(t) for t in root.iter("title") if not within(t, "svg")), None), meta.get("og:title"))
    language = fact(root.get("lang"), root.get("xml:lang"), meta.get("content-language"), meta.get("dc.language"))
    # The names and dates on a product page are those of its reviews, so no byline is looked for.
    is_product = not work and ("Product" in kinds or "product" in meta.get("og:type", ""))
    claims = _Claims(
        meta, graph, things, item, None if is_product else Vicinity(root, html, title or "", language or "")
    )
    # Only a date in the markup marks an article. Any kind of page may have one in its visible text.
    is_dated = fact(work.get("datePublished"), *map(meta.get, _DATES), item.get("datePublished"), _posted(root))
    article = meta.get("og:type", "").lower() == "article" or bool(_ARTICLE.search(kinds) or is_dated)
    facts = {
        "title": title,
        "language": language,
        "description": fact(meta.get("description"), meta.get("og:description"), work.get("description")),
        "date": (date := _date(claims, language or "")),
        "author": _author(claims, title or "", is_post=article or bool(date)),
    }
    return Stated(facts, article, bool(_COLLECTION.search(kinds)), meta.get("generator", ""))


class _Claims(NamedTuple):
    meta: dict[str, str]
    graph: Graph
    things: list[Thing]
    item: dict[str, str]
    shown: Vicinity | None

    def of(self, kind: re.Pattern[str], key: str) -> Iterator[list[Any]]:
        """The values of each object of that kind."""
        things = [*self.things, *self.graph.follow(self.things, ["mainEntity"])]
        return (
            self.graph.follow([t], [key]) for t in things if isinstance(t, dict) and kind.search(str(t.get("@type")))
        )


def _date(claims: _Claims, language: str) -> str | None:
    declared = next(filter(None, (stated_date(value, language) for value in _declared_dates(claims))), None)
    if not declared:
        found = _ADDRESS_DAY.search(claims.meta.get("og:url", ""))
        return (claims.shown and shown_date(claims.shown)) or (stated_date("-".join(found.groups())) if found else None)
    # A rebuilt site may declare the rebuild date, yet show the true one. A gap of one day may be just a time zone.
    shown = claims.shown and date_by_the_headline(claims.shown)
    return shown if shown and days_between(shown, declared) > 1 else declared


def _declared_dates(claims: _Claims) -> Iterator[object]:
    """The most trusted first."""
    for key in ("datePublished", "dateCreated"):
        yield from (value for values in claims.of(_POST, key) for value in values)
    yield from map(claims.meta.get, _DATES)
    yield from (value for name, value in claims.meta.items() if _OTHER_DATES.fullmatch(name))
    yield claims.item.get("datePublished")


def _author(claims: _Claims, title: str, *, is_post: bool) -> str | None:
    """Markup often names the site as the author. That counts only if it is said to be a person, as on their blog."""
    meta = claims.meta
    given = (*map(_names, claims.of(_POST, "author")), claims.item.get("author"), *map(meta.get, _AUTHORS))
    names = [name for name in map(name_in, given) if name]
    publishers = map(_names, claims.of(_POST, "publisher"))
    site = " ".join([meta.get("og:site_name", ""), title, *publishers]).casefold()
    person = next((name for name in names if name.casefold() not in site), None)
    authors = (one for some in claims.of(_POST, "author") for one in some if isinstance(one, dict))
    owner = _names([one for one in authors if one.get("@type") == "Person" and _FULL_NAME.search(str(one.get("name")))])
    return fact(person or (claims.shown and shown_author(claims.shown, is_post=is_post)), owner)


def fact(*candidates: object) -> str | None:
    """The first that is text, as one line."""
    lines = (one_line(value[:_LONGEST]) for value in candidates if isinstance(value, str))
    return next(filter(None, lines), None)


def _meta(root: Element) -> dict[str, str]:
    found: dict[str, str] = {}
    for tag in root.iter("meta"):
        name = tag.get("property") or tag.get("name") or tag.get("http-equiv") or tag.get("itemprop")
        if name and (content := tag.get("content")):
            if name == "citation_author" and name in found:  # a paper has a tag for each of its authors
                found[name] = f"{found[name][:_LONGEST]}, {content}"
            found.setdefault(name.lower(), content)
    return found


def _names(authors: list[Any]) -> str:
    names = (name_in(author.get("name") if isinstance(author, dict) else author) for author in authors)
    return unescape(", ".join(dict.fromkeys(filter(None, names))))


def _microdata(root: Element) -> dict[str, str]:
    """The author and the date from microdata, ignoring those of comments and reviews."""
    found = {}
    for name in _ITEM_PROPERTIES(root):
        if name in ("author", "datePublished") and name not in found:
            element = name.getparent()
            if not _REMARK.search("".join(element.xpath("ancestor::*[@itemtype][1]/@itemtype"))):
                element = next(iter(element.xpath(".//*[@itemprop='name']")), element)
                found[str(name)] = element.get("content") or element.get("datetime") or raw_text(element)
    return found


def _posted(root: Element) -> str | None:
    """The time in the heading of a page's only article."""
    articles = list(root.iter("article"))
    times = articles[0].xpath("(.//header//time | .//time[@pubdate])/@datetime") if len(articles) == 1 else []
    return str(times[0]) if times else None
