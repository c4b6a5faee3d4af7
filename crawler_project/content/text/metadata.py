"""What a page states about itself, in `meta` tags, JSON-LD and microdata."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from typing import Any, NamedTuple

from lxml import etree

from crawler_project.content.text.escaping import one_line
from crawler_project.content.text.tree import Element, raw_text, within

_LONGEST = 1000  # characters of one fact
_ARTICLE = re.compile(r"Article|BlogPosting|\bReport\b|\bReview\b")
_COLLECTION = re.compile("DiscussionForumPosting|QAPage|CollectionPage|SearchResultsPage")
_DATES = ("article:published_time", "datepublished", "dc.date", "dc.date.issued", "dcterms.date", "dcterms.created",
          "citation_publication_date", "date", "pubdate", "publishdate")  # fmt: skip
_ITEM_TYPES = etree.XPath("descendant::*/@itemtype", smart_strings=False)
_ITEM_PROPERTIES = etree.XPath("descendant::*/@itemprop")


class Stated(NamedTuple):
    facts: dict[str, Any]  # fields of MainText
    article: bool
    collection: bool  # of posts or entries
    generator: str


def stated(root: Element, html: str) -> Stated:
    meta, things, types = _meta(root), list(_json_ld(root)), _ITEM_TYPES(root) if "itemtype" in html else []
    work = next((thing for thing in things if _ARTICLE.search(str(thing.get("@type")))), {})
    item = _microdata(root) if types else {}
    kinds = " ".join([*types, *(str(thing.get("@type")) for thing in things)])
    title = next((raw_text(title) for title in root.iter("title") if not within(title, "svg")), None)
    authors = (meta.get("author"), _names(work.get("author")), item.get("author"), meta.get("article:author"),
               meta.get("dc.creator"), meta.get("citation_author"))  # fmt: skip
    facts = {
        "title": fact(title, meta.get("og:title")),
        "language": fact(root.get("lang"), root.get("xml:lang"), meta.get("content-language"), meta.get("dc.language")),
        "description": fact(meta.get("description"), meta.get("og:description"), work.get("description")),
        "author": fact(*(name for name in authors if name and "://" not in name)),
        "date": fact(work.get("datePublished"), *map(meta.get, _DATES), item.get("datePublished"), _posted(root)),
    }
    article = meta.get("og:type", "").lower() == "article" or bool(_ARTICLE.search(kinds) or facts["date"])
    return Stated(facts, article, bool(_COLLECTION.search(kinds)), meta.get("generator", ""))


def fact(*candidates: object) -> str | None:
    """The first that is text, as one line."""
    lines = (one_line(value[:_LONGEST]) for value in candidates if isinstance(value, str))
    return next(filter(None, lines), None)


def _meta(root: Element) -> dict[str, str]:
    found: dict[str, str] = {}
    for tag in root.iter("meta"):
        name = tag.get("property") or tag.get("name") or tag.get("http-equiv") or tag.get("itemprop")
        if name and (content := tag.get("content")):
            found.setdefault(name.lower(), content)
    return found


def _json_ld(root: Element) -> Iterator[dict[str, Any]]:
    for script in root.iter("script"):
        if script.get("type") == "application/ld+json":
            with suppress(ValueError, RecursionError):
                for thing in _objects(json.loads(script.text or "", strict=False)):
                    yield thing
                    yield from _objects(thing.get("@graph"))


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _names(authors: object) -> str:
    listed = authors if isinstance(authors, list) else [authors]
    names = (author.get("name") if isinstance(author, dict) else author for author in listed)
    return unescape(", ".join(name for name in names if isinstance(name, str)))


def _microdata(root: Element) -> dict[str, str]:
    found = {}
    for name in _ITEM_PROPERTIES(root):
        if name in ("author", "datePublished") and name not in found:
            element = name.getparent()
            element = next(iter(element.xpath(".//*[@itemprop='name']")), element)
            found[str(name)] = element.get("content") or element.get("datetime") or raw_text(element)
    return found


def _posted(root: Element) -> str | None:
    """The time in the heading of a page's only article."""
    articles = list(root.iter("article"))
    times = articles[0].xpath("(.//header//time | .//time[@pubdate])/@datetime") if len(articles) == 1 else []
    return str(times[0]) if times else None
