"""Finds links whose fragment matches no anchor in the target page."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, islice
from operator import itemgetter
from urllib.parse import unquote

from crawler_project.report.rows import Finding, linked_from
from crawler_project.report.sources import SourceFile, anchor_name
from crawler_project.store.readers.audit import Audit
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.readers.inbound import FragmentLink, Inbound, Link
from crawler_project.store.records import State
from crawler_project.web import urls
from crawler_project.web.roles import REFRESH

_AT_ONCE = 500  # links
_PAGES_REREAD = 300  # for the text of a link; the catalogue has only that of a page's first link to each URL


def names_an_anchor(fragment: str) -> bool:
    """Not the top of the page, a script's route or state, or a text to find."""
    return fragment.lower() not in ("", "top") and not fragment.startswith(("/", "!")) and "=" not in fragment


def is_among(fragment: str, anchors: set[str]) -> bool:
    """Matches as a browser does: first the fragment as it stands in the URL, then percent-decoded."""
    if fragment in anchors or unquote(fragment) in anchors:
        return True
    return (urls.resolve(f"http://host/#{fragment}") or "").partition("#")[2] in anchors


class Anchors:
    def __init__(self, catalogue: Catalogue, audit: Audit, inbound: Inbound) -> None:
        self._catalogue, self._audit, self._inbound = catalogue, audit, inbound

    def missing(self) -> Iterator[Finding]:
        findings = list(self._without_texts())
        by_page = defaultdict(list)
        for link in (link for found in findings for link in found["links"]):
            by_page[link["page"]].append(link)
        for page, links in islice(by_page.items(), _PAGES_REREAD):
            source = SourceFile(self._catalogue, page, as_seen=True)
            for link in links:
                link["text"] = next((spot.text for spot in source.spots(link["url"]) if spot.text), None)
        yield from findings

    def _without_texts(self) -> Iterator[Finding]:
        by_place: dict[tuple[int, str], list[FragmentLink]] = defaultdict(list)
        forwarding = self._inbound.leading_away(REFRESH)  # such a page's script may take the fragment along
        for end, fragment, link in self._misses():
            if end not in forwarding:
                by_place[end, fragment].append(link)
        for (end, fragment), links in sorted(by_place.items()):
            named = self._inbound.urls_of({end, *(link.target for link in links)})
            sources = self._inbound.standing({link.source for link in links})
            found = [
                Link(source, sources[source], f"{named[target]}#{fragment}", None)
                for target, source, _ in sorted(links)
                if source in sources and not self._is_replaced(named[target], named[end])
            ]
            if found:
                yield {"url": f"{named[end]}#{fragment}"} | linked_from(found)

    def _misses(self) -> Iterator[tuple[int, str, FragmentLink]]:
        end_of, rows = self._inbound.end_of, self._inbound.with_fragments()
        while some := list(islice(rows, _AT_ONCE)):
            known = self._audit.anchors(list({end_of(row[0]) for row in some}))
            for target, links in groupby(some, itemgetter(0)):
                if (end := end_of(target)) in known:
                    anchors = set(known[end].split("\n"))
                    for link in (FragmentLink(*row) for row in links if row[2] not in anchors):
                        yield from ((end, name, link) for name in _absent(link.fragments, anchors))

    def _is_replaced(self, linked: str, end: str) -> bool:
        """A redirect that has a fragment of its own drops the link's."""
        record = self._catalogue.by_url(linked) if linked != end else None
        hops = self._catalogue.redirects_from(record) if record else []
        return self._inbound.any_has_fragment([hop.id for hop in hops if hop.state == State.REDIRECT])


def _absent(fragments: str, anchors: set[str]) -> set[str]:
    names = map(anchor_name, set(fragments.split("\n")) - anchors)
    return {name for name in names if names_an_anchor(name) and not is_among(name, anchors)}
