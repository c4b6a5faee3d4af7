"""What is wrong with a site's links. Each finding has the `url`, and the pages to mend."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from crawler_project.report.anchors import Anchors
from crawler_project.report.rows import Finding, cause, fault, linked_from
from crawler_project.report.soft_404 import Soft404s
from crawler_project.report.sources import Wordings
from crawler_project.store.readers.audit import Audit, Structure
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.readers.inbound import Inbound
from crawler_project.store.records import State
from crawler_project.web.reasons import Reason
from crawler_project.web.roles import ASSET, CANONICAL, LISTED, NO_ALT, PAGE, REDIRECT, SEED
from crawler_project.web.text import iso_time

_MALFORMED = re.compile(r"invalid:|(?=(?:h+t*p+s*|t+ps?|h+t+s?)://)")  # the second is a mistyped `http`


class LinkFindings:
    def __init__(self, catalogue: Catalogue, audit: Audit, inbound: Inbound) -> None:
        self._catalogue, self._audit, self._inbound = catalogue, audit, inbound
        self._wordings = Wordings(catalogue)

    def broken(self, *, new_first: bool = False, last: Callable[[str], bool] | None = None) -> Iterator[Finding]:
        """URLs for which `last` returns True are sorted to the end."""
        ids = sorted(self._broken_ids, key=lambda row_id: not self._is_new(row_id)) if new_first else self._broken_ids
        if last:
            named = self._inbound.urls_of(ids)
            ids = sorted(ids, key=lambda row_id: last(named[row_id]))
        return (found | self.age_of(row_id) for row_id, found in self._faults_by_id(ids))

    @cached_property
    def _broken_ids(self) -> list[int]:
        return self._audit.broken()

    @cached_property
    def _broken_since(self) -> dict[int, int]:
        return Structure(self._catalogue).broken_since()

    @cached_property
    def _run_starts(self) -> dict[int, float]:
        return Structure(self._catalogue).run_starts()

    def _is_new(self, row_id: int) -> bool:
        return self._broken_since.get(row_id) == self._catalogue.run

    def age_of(self, row_id: int) -> Finding:
        """Whether the latest run was the first to find it broken. A crawl of format 1 may not tell."""
        if not (run := self._broken_since.get(row_id)):
            return {"new": None, "since": None}
        return {"new": self._is_new(row_id), "since": iso_time(self._run_starts.get(run))}

    def mended(self) -> Iterator[Finding]:
        """What was broken when the run began, and now works or is no longer linked."""
        earlier = self._audit.were_broken()
        linked = {row_id for row_id, _ in self._inbound.links_to(earlier)}
        for record in filter(None, map(self._catalogue.by_id, earlier)):
            end = self._catalogue.redirects_from(record)[-1]
            is_soft = not self.soft_404_signs.keys().isdisjoint((record.id, end.id))
            if not is_soft and (end.state in (State.SAVED, State.READ, State.CHECKED) or end.reason == Reason.TYPE):
                yield {"url": record.url, "how": "it works again" if end.id == record.id else "it now redirects"}
            elif record.id not in linked and not record.roles & SEED:
                yield {"url": record.url, "how": "no longer linked"}
        missing = {found["url"] for found in self.anchors}
        yield from Anchors(self._catalogue, self._audit, self._inbound).mended(missing)

    def sitemap_broken(self) -> Iterator[Finding]:
        return self._faults(self._broken_ids, LISTED)

    def unverified(self) -> Iterator[Finding]:
        return self._faults(self._audit.unverified())

    def _faults(self, ids: Iterable[int], kinds: int = PAGE | ASSET) -> Iterator[Finding]:
        return (found for _, found in self._faults_by_id(ids, kinds))

    def _faults_by_id(self, ids: Iterable[int], kinds: int = PAGE | ASSET) -> Iterator[tuple[int, Finding]]:
        for row_id, links in self._inbound.links_to(ids, kinds):
            if record := self._catalogue.by_id(row_id):
                yield row_id, fault(record) | linked_from(self._wordings.of(links))

    @cached_property
    def anchors(self) -> list[Finding]:
        return list(Anchors(self._catalogue, self._audit, self._inbound).missing())

    @cached_property
    def soft_404_signs(self) -> dict[int, str]:
        return Soft404s(self._catalogue, self._audit, self._inbound).find()

    def soft_404(self) -> Iterator[Finding]:
        signs = self.soft_404_signs
        named = self._inbound.urls_of(signs)
        for row_id, links in self._inbound.links_to(sorted(signs), PAGE):
            yield {"url": named[row_id], "problem": signs[row_id]} | linked_from(self._wordings.of(links))

    def malformed(self) -> Iterator[Finding]:
        matches = ((row_id, url, _MALFORMED.match(url)) for row_id, url in self._audit.not_on_the_web())
        written = {row_id: url[match.end() :] for row_id, url, match in matches if match}
        for row_id, links in self._inbound.links_to(written, PAGE | ASSET | REDIRECT, directly=True):
            as_written = (link._replace(url=written[row_id]) for link in links)
            yield {"url": written[row_id]} | linked_from(self._wordings.of(as_written))

    def missing_alt(self) -> Iterator[Finding]:
        for _, links in self._inbound.links_to(self._inbound.targets(NO_ALT), NO_ALT, directly=True):
            yield {"url": links[0].url, "referrers": [link.page for link in links]}

    def mixed_content(self) -> Iterator[Finding]:
        for _, links in self._inbound.links_to(self._audit.insecure_assets(), ASSET, directly=True):
            if pages := [link.page for link in links if link.page.startswith("https:")]:
                yield {"url": links[0].url, "referrers": pages}

    def canonicals(self) -> Iterator[Finding]:
        unfit = sorted(set(self._audit.unfit_as_canonical()).intersection(self._inbound.targets(CANONICAL)))
        for row_id, links in self._inbound.links_to(unfit, CANONICAL, directly=True):
            if not (record := self._catalogue.by_id(row_id)):
                continue
            others = [link for link in links if link.source != row_id]
            if record.state == State.REDIRECT or record.reason == Reason.REDIRECT_LOOP:
                problem = f"it redirects to {record.location}"
            elif record.state == State.SAVED:
                # A source that is `noindex` itself loses nothing by a `noindex` canonical, so it is not reported.
                problem, others = "noindex", [link for link in others if self._may_be_indexed(link.source)]
            else:
                problem = cause(record)
            if others:
                yield {"url": record.url, "problem": problem, "referrers": [link.page for link in others]}

    def _may_be_indexed(self, row_id: int) -> bool:
        page = self._catalogue.by_id(row_id)
        return page is not None and not page.noindex

    def orphans(self) -> Iterator[Finding]:
        """Pages that only a sitemap lists. Yields nothing while any page that might link to them is unread."""
        listed = {self._inbound.end_of(target) for target in self._inbound.targets(LISTED)}
        if listed and not self._audit.has_unread_pages():
            unlinked = list(self._inbound.unlinked(filter(listed.__contains__, self._audit.inner_pages()), but=LISTED))
            named = self._inbound.urls_of(unlinked)
            for row_id, links in self._inbound.links_to(unlinked, LISTED):
                yield {"url": named[row_id], "referrers": linked_from(links)["referrers"]}
