"""Finds links whose fragment matches no anchor in the target page."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import groupby, islice
from operator import itemgetter
from urllib.parse import unquote

from crawler_project.report.rows import Finding, linked_from
from crawler_project.report.sources import Wordings, anchor_name
from crawler_project.store.readers.audit import Audit
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.readers.inbound import FragmentLink, Inbound, Link
from crawler_project.store.records import State
from crawler_project.web import urls
from crawler_project.web.links import Links
from crawler_project.web.roles import REFRESH

_AT_ONCE = 500  # links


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

    def mended(self, missing: set[str]) -> Iterator[Finding]:
        """Those that were missing before the latest run, as the earlier versions show, and are not among `missing`."""
        earlier = self._audit.earlier_anchors()
        were = defaultdict[int, set[str]](set)
        for end, fragments in self._earlier_links(earlier) if earlier else ():
            were[end].update(fragments)
        now, forwarding = self._audit.anchors(list(were)), self._inbound.leading_away(REFRESH) if were else {}
        for end, url in sorted(self._inbound.urls_of(now.keys() - forwarding.keys()).items()):
            if (before := earlier.get(end, now[end])) is not None:
                for name in sorted(_absent("\n".join(were[end]), set(before.split("\n")))):
                    if f"{url}#{name}" not in missing:
                        is_there = is_among(name, set(now[end].split("\n")))
                        yield {"url": f"{url}#{name}", "how": "it is there now" if is_there else "no longer linked"}

    def _earlier_links(self, changed: Collection[int]) -> Iterator[tuple[int, list[str]]]:
        """Each page that was linked with fragments, and those, where the page or the link's own page has changed."""
        from crawler_project.extract.registry import extractor_for  # slow to import, and `why` seldom needs it

        catalogue, new = self._catalogue, self._audit.new_pages()
        for target, source, fragments in self._inbound.with_fragments():
            if source not in changed and source not in new and self._inbound.end_of(target) in changed:
                yield self._inbound.end_of(target), fragments.split("\n")
        for page in filter(None, map(catalogue.by_id, changed)):
            copy = next((one.record for one in catalogue.versions(page) if one.replaced == catalogue.run), None)
            if copy and (source := catalogue.source(copy)):
                extractor_for(copy.content_type).extract(source, links := Links(catalogue.identity))
                ends = ((catalogue.destination(url), fragments) for url, fragments in links.fragments.items())
                yield from ((end.id, fragments) for end, fragments in ends if end and end.id not in new)

    def missing(self) -> Iterator[Finding]:
        by_place: dict[tuple[int, str], list[FragmentLink]] = defaultdict(list)
        forwarding = self._inbound.leading_away(REFRESH)  # such a page's script may take the fragment along
        for end, fragment, link in self._misses():
            if end not in forwarding:
                by_place[end, fragment].append(link)
        wordings = Wordings(self._catalogue)
        for (end, fragment), links in sorted(by_place.items()):
            named = self._inbound.urls_of({end, *(link.target for link in links)})
            sources = self._inbound.standing({link.source for link in links})
            found = [
                Link(source, sources[source], f"{named[target]}#{fragment}", None)
                for target, source, _ in sorted(links)
                if source in sources and not self._is_replaced(named[target], named[end])
            ]
            if found:
                yield {"url": f"{named[end]}#{fragment}"} | linked_from(wordings.of(found))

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
