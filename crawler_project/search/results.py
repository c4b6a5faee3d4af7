"""Search: the pages that have all of the words, each shown by its best passage."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from crawler_project.search import tables
from crawler_project.search.entry import Kind, Zone
from crawler_project.search.passages import Passage, link_to
from crawler_project.search.query import Query, Term, parse
from crawler_project.search.ranking import Ranker, in_tiers
from crawler_project.search.snippets import Marked, Place, marked, snippet_of
from crawler_project.search.spelling import corrected_query
from crawler_project.web.language import gettext, ngettext
from crawler_project.web.text import shown_url

_ADJACENT = 0.3  # the weight of two terms side by side, as they were typed
_PRIOR = 0.15  # the most that rank adds to a score
_STUFFED = 0.02  # what is left of the score of a page that is stuffed with a term
_MANY = 2000  # pages
_PROSE = 8  # words
_PARTS_NAMED = 3
_ALL = set(Zone) - {Zone.TRAIL}  # a page has its title and its headings in other zones too
_MAIN, _WRITTEN = _ALL - {Zone.ASIDE}, _ALL - {Zone.PARTS}
# What a term is worth in the choice of the passage that shows a page.
_SHOWS = {Zone.HEADING: 1.5, Zone.TEXT: 1.0, Zone.PARTS: 0.9, Zone.ASIDE: 0.8, Zone.UNCUT: 0.1}


class Hit(NamedTuple):
    passage: Passage  # the one that has the snippet; its `link` leads to that
    title: Marked
    snippet: Marked
    place: Place
    score: float
    copies: list[str]


class Results(NamedTuple):
    total: int
    hits: list[Hit]
    loose: bool  # no page has the compound, such as os.path, so its words were matched separately
    cut: str = ""  # a message, if the query was truncated
    suggestion: str = ""  # a query that is spelt nearly alike, if this one found nothing
    demoted: int = 0  # the results that come after others only because they are marked `noindex`
    partial: str = ""  # a message that names the documents which are only partly indexed

    @property
    def demoted_note(self) -> str:
        """Has no full stop, so that the caller can continue the sentence."""
        return ngettext(
            "%(count)s page marked noindex comes last", "%(count)s pages marked noindex come last", self.demoted
        )


def search(ranker: Ranker, text: str, limit: int, skip: int = 0, *, noindex: bool = False) -> Results:
    """`noindex` ranks the pages that are marked so like any other."""
    query, partial = parse(text), _partial_note(tables.partly_indexed(ranker.db))
    pages, loose = _found(ranker, query)
    if not len(pages):
        meant = corrected_query(ranker, text)
        return Results(0, [], False, query.cut, meant if len(_found(ranker, parse(meant))[0]) else "", partial=partial)
    terms, last = query.terms(loose=loose), ranker.listing.noindex[pages] & (not noindex)
    only_beside = ~_having(ranker, query, loose, _MAIN)[pages]
    scores = in_tiers(_scores(ranker, terms)[pages], 2 * last + only_beside)
    order = np.argsort(-scores, kind="stable")
    _, firsts = np.unique(ranker.listing.leaders[pages[order]], return_index=True)  # of copies, the best match stays
    order = order[np.sort(firsts)]
    hits = [_hit(ranker, pages[place], scores[place], terms) for place in order[skip : skip + limit]]
    demoted = 0 if last[order].all() else int(last[order].sum())
    return Results(len(order), hits, loose, query.cut, demoted=demoted, partial=partial)


def _partial_note(urls: list[str]) -> str:
    named = ", ".join(map(shown_url, urls[:_PARTS_NAMED]))
    if rest := len(urls[_PARTS_NAMED:]):
        named = gettext("%(some)s and %(count)s more", some=named, count=rest)
    documents = ngettext("%(count)s document", "%(count)s documents", len(urls))
    said = gettext("Only part of %(documents)s is indexed, so matches may be missing: ", documents=documents)
    return named and said + named


def _found(ranker: Ranker, query: Query) -> tuple[np.ndarray, bool]:
    """The places of the pages that match, and whether the query had to be loosened."""
    allowed = _allowed(ranker, query)
    pages = np.flatnonzero(allowed & _having(ranker, query, False, _ALL))
    if len(pages) or not query.can_loosen:
        return pages, False
    return np.flatnonzero(allowed & _having(ranker, query, True, _ALL)), True


def _allowed(ranker: Ranker, query: Query) -> np.ndarray:
    db, ids, wanted = ranker.db, ranker.listing.pages, [site for site in query.sites if not site.excluded]
    allowed = np.full(len(ids), bool(query.plain or query.quoted or wanted or query.kinds))
    if wanted:
        allowed &= np.isin(ids, np.concatenate([tables.on_site(db, site) for site in wanted]))
    for site in set(query.sites).difference(wanted):
        allowed &= ~np.isin(ids, tables.on_site(db, site))
    if query.kinds:
        allowed &= np.isin(ids, tables.of_kinds(db, query.kinds))
    if query.excluded_kinds:
        allowed &= ~np.isin(ids, tables.of_kinds(db, query.excluded_kinds))
    for term in query.excluded:
        allowed &= ~ranker.pages_with(term, _WRITTEN, ~ranker.listing.is_frame)
    return allowed


def _having(ranker: Ranker, query: Query, loose: bool, zones: set[Zone]) -> np.ndarray:
    found = np.ones(len(ranker.listing.pages), bool)
    for choice in query.needs(loose=loose):
        found &= np.any([ranker.pages_with(term, zones) for term in choice], axis=0)
    # The site's footer may supply some of the words, but does not make a result of every page.
    own = [ranker.pages_with(term, zones, ranker.listing.is_counted) for term in query.terms(loose=loose)]
    return found & np.any(own, axis=0) if own else found


def _scores(ranker: Ranker, terms: list[Term]) -> np.ndarray:
    listing = ranker.listing
    priors = 1 + _PRIOR * listing.ranks / (listing.ranks + 1)
    if not terms:
        return priors
    weights = dict.fromkeys(_pairs(ranker, terms), _ADJACENT) | dict.fromkeys(terms, 1.0)
    stuffed = sum(np.isin(listing.pages, tables.stuffed_with(ranker.db, term)) for term in terms)
    return priors * ranker.scores(weights, listing.by_page) * np.where(stuffed * 2 >= len(terms), _STUFFED, 1)


def _pairs(ranker: Ranker, terms: list[Term]) -> Iterator[Term]:
    for a, b in pairwise(terms):
        # Finding two words side by side is slow if both are everywhere, and says little.
        if min(ranker.pages_with(a).sum(), ranker.pages_with(b).sum()) < max(len(ranker.listing.pages) / 2, _MANY):
            yield Term(a.tokens + b.tokens, b.open_ended)


def _hit(ranker: Ranker, page: int, score: float, terms: list[Term]) -> Hit:
    passage, fragments = tables.passage(ranker.db, int(ranker.listing.passages[_best_passage(ranker, page, terms)]))
    snippet, place, block = snippet_of(passage, terms)
    # A passage of a manual may describe several functions, each with an anchor.
    link = link_to(passage.url, "".join(fragments[block : block + 1])) if snippet.marks else passage.url
    passage = passage._replace(link=link, page=passage.page if snippet.marks else None)
    copies = tables.copies_of(ranker.db, int(ranker.listing.pages[page]))
    return Hit(passage, marked(passage.title, terms), snippet, place, float(f"{score:.5g}"), copies)


def _best_passage(ranker: Ranker, page: int, terms: list[Term]) -> int:
    """The first with the most of the query; prose before a row of links or a list of contents."""
    listing = ranker.listing
    places = np.flatnonzero(listing.page_of == page)
    worth, merits = np.array([_SHOWS.get(zone, 0) for zone in Zone]), np.zeros(len(places))
    for term in terms:
        passages, zones, _ = ranker.hits(term)
        own, best = slice(*np.searchsorted(passages, [places[0], places[-1] + 1])), np.zeros(len(places))
        np.maximum.at(best, passages[own] - places[0], worth[zones[own]])
        merits += best * len(term.tokens)
    is_slight = (listing.kinds[places] == Kind.LINKS) | (listing.lengths[places, Zone.TEXT] < _PROSE)
    return int(places[np.argmax(merits * np.where(is_slight, 0.85, 1) * np.where(listing.is_frame[places], 0.1, 1))])
