"""What a report holds, whatever its form. Each list is read from the catalogue when it is asked for."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache, partial
from itertools import groupby
from operator import itemgetter
from typing import Any

from crawler_project.report.folders import FolderTree
from crawler_project.report.link_findings import LinkFindings
from crawler_project.report.page_findings import PageFindings
from crawler_project.report.replan import rules_of
from crawler_project.report.rows import Finding, cause, fault, linked_from
from crawler_project.report.sources import SourceFile
from crawler_project.report.spelling import Spelling
from crawler_project.search.index import similar_groups
from crawler_project.search.pagerank import link_analysis
from crawler_project.store.meter import Meter
from crawler_project.store.readers.audit import Audit, Structure
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.readers.findings import ReportQueries, Total
from crawler_project.store.readers.inbound import Inbound
from crawler_project.store.readers.pages import count_kept
from crawler_project.web.language import deferred, gettext, ngettext
from crawler_project.web.reasons import OUTSIDE, UNFINISHED, UNFOLLOWED_LINKS, Reason
from crawler_project.web.scope import Scope
from crawler_project.web.text import counted, iso_time
from crawler_project.web.urls import host_of

CHANGES = ("new", "changed", "gone")
NOT_STATED = deferred("unknown")  # a page's language
TOP = 100  # of the largest, the slowest and the best ranked
# `not_checked` omits these reasons: they leave no link unchecked, or are reported separately.
_NO_GAP = (
    *OUTSIDE, Reason.ACTS, Reason.VIEW, Reason.TYPE, Reason.SCHEME, Reason.INVALID, Reason.NO_SITEMAP,
    Reason.NO_CONTENT, Reason.NOT_ASSET, Reason.PLAINLY, Reason.UNVERIFIED, Reason.WRONG_GUESS,
)  # fmt: skip
_TOTALS = {
    "state": "state", "status": "status", "type": "content_type", "depth": "depth", "host": "host", "reason": "reason",
}  # fmt: skip


class Report:
    """With `similar` false, it leaves out the near-duplicates, which need the search index."""

    def __init__(self, catalogue: Catalogue, progress: Meter | None = None, *, similar: bool = True) -> None:
        self._catalogue, self._progress, self._wants_similar = catalogue, progress, similar
        self.findings, self.structure = ReportQueries(catalogue), Structure(catalogue)
        self._audit, self._inbound = Audit(catalogue), Inbound(catalogue)
        self._links = LinkFindings(catalogue, self._audit, self._inbound)
        self.source = lru_cache(1)(partial(SourceFile, catalogue))
        self.run = self.findings.run()
        self.seeds: list[str] = catalogue.plan["SEEDS"]
        self.totals: dict[str, list[Total]] = {name: self.findings.totals(column) for name, column in _TOTALS.items()}
        self.totals["language"] = self._language_totals()

    @cached_property
    def totals_now(self) -> dict[str, list[Total]]:
        """The totals to display. Types and depths count the same files as `summary` does."""
        return self.totals | {name: self.findings.totals(_TOTALS[name], current=True) for name in ("type", "depth")}

    def _language_totals(self) -> list[Total]:
        pages, sizes = Counter[str](), Counter[str]()
        for _, language, size in self.structure.languages():
            pages[language or NOT_STATED] += 1
            sizes[language or NOT_STATED] += size
        return [Total(language, count, sizes[language]) for language, count in pages.most_common()]

    def languages(self) -> Iterator[Finding]:
        return ({"url": url, "language": language} for url, language, _ in self.structure.languages())

    @cached_property
    def folders(self) -> FolderTree:
        return FolderTree(self.structure.files(), self.broken())

    @cached_property
    def summary(self) -> Finding:
        held = self.findings.holdings()
        return {
            "seeds": self.seeds,
            "run": self.run.number,
            "started_at": iso_time(self.run.started_at),
            "finished_at": iso_time(self.run.finished_at),
            "queued": self.run.queued,
            "urls": sum(total.urls for total in self.totals["state"]),
            "files": held.pages + held.images + held.others,
            "pages": held.pages,
            "images": held.images,
            "bytes": held.size,
            "kept": count_kept(self._catalogue.db),
        }

    @cached_property
    def changes(self) -> tuple[str, ...]:
        """The kinds to show. `moved` is among them only if there are any."""
        return (*CHANGES, "moved") if list(self.findings.changed("moved")) else CHANGES

    def listed(self, key: str) -> Iterator[Any]:
        """The findings that the JSON lists under `key`."""
        links = self._links
        lists: dict[str, Callable[[], Iterable[Any]]] = {
            "broken": self.broken,
            "newly_broken": lambda: (found for found in self.broken() if found["new"]),
            "mended": lambda: self.mended,
            "broken_seeds": self.broken_seeds,
            "anchors": lambda: links.anchors,
            "soft_404": links.soft_404,
            "malformed": links.malformed,
            "unverified": links.unverified,
            "missing_titles": lambda: self._pages.missing("title"),
            "repeated_titles": lambda: self._pages.repeated("title"),
            "missing_descriptions": lambda: self._pages.missing("description"),
            "repeated_descriptions": lambda: self._pages.repeated("description"),
            "missing_alt": links.missing_alt,
            "mixed_content": links.mixed_content,
            "canonicals": links.canonicals,
            "sitemap_broken": links.sitemap_broken,
            "orphans": links.orphans,
            "unfinished": self._unfinished,
            "redirects": self.redirects,
            "duplicates": self.duplicates,
            "near_duplicates": lambda: self.near_duplicates or [],
        }
        yield from lists[key]()

    def _unfinished(self) -> Iterator[Finding]:
        records = self._catalogue.records(f"reason IN {tuple(map(str, UNFINISHED + UNFOLLOWED_LINKS))}")
        return ({"url": record.url, "reason": record.reason, "problem": cause(record)} for record in records)

    @cached_property
    def _pages(self) -> PageFindings:
        return PageFindings(self._audit, self._inbound, self._links.soft_404_signs)

    @cached_property
    def spellings(self) -> dict[str, str]:
        return Spelling(self._catalogue).of_odd_queries()

    @cached_property
    def unchecked(self) -> int:
        """The number of URLs outside the scope that were never requested."""
        return self._audit.unchecked()

    @cached_property
    def unfollowed(self) -> dict[str, int]:
        """How many `actions` and `views` were not requested, and so not checked."""
        counts = {total.value: total.urls for total in self.totals["reason"]}
        return {"actions": counts.get(Reason.ACTS.value, 0), "views": counts.get(Reason.VIEW.value, 0)}

    @property
    def unfollowed_in_words(self) -> str:
        actions, views = self.unfollowed.values()
        said = [ngettext("%(count)s action", "%(count)s actions", actions)] if actions else []
        said += [ngettext("%(count)s view", "%(count)s views", views)] if views else []
        return gettext(" and ").join(said)

    def not_checked(self) -> Iterator[str]:
        if self.unchecked:
            yield f"{counted(self.unchecked, 'outside link')}; --check-links checks such links"
        if self.unfollowed_in_words:
            yield f"{self.unfollowed_in_words} (FOLLOW_ACTIONS, FOLLOW_VIEWS)"
        for code, count, _ in self.totals["reason"]:
            if (reason := Reason(str(code))) not in _NO_GAP:
                yield f"{counted(count, 'URL')}: {reason.meaning}" + f" ({reason.setting})" * bool(reason.setting)

    @cached_property
    def mended(self) -> list[Finding]:
        return list(self._links.mended())

    @cached_property
    def _scope(self) -> Scope:
        return rules_of(self._catalogue.plan, self.findings.moves()).scope.scope

    def is_outside(self, url: str) -> bool:
        return bool(host := host_of(url)) and not self._scope.has_host(host)

    def dead_host(self, found: Finding) -> str | None:
        """The host of a broken URL, if that is another site and gives no proper answer."""
        is_down = "status" in found and (found["status"] or 500) >= 500
        return host_of(found["url"]) if is_down and self.is_outside(found["url"]) else None

    def shown(self, text: str) -> str:
        """A hook to rewrite the URLs in a text for display. `BuiltReport` overrides it."""
        return text

    def file_of(self, url: str) -> str | None:
        """The file in which a page is written, if that is known."""
        return None

    def broken(self) -> Iterator[Finding]:
        return self._links.broken()

    def broken_seeds(self) -> Iterator[Finding]:
        return (fault(seed) | self._links.age_of(seed.id) for seed in self.findings.broken_seeds())

    def faults(self) -> Iterator[Finding]:
        """What people are shown as broken: the site's own URLs first, new ones first; then unlinked seeds."""
        seeds = {seed["url"]: seed | {"kind": "seed"} | linked_from([]) for seed in self.broken_seeds()}
        for found in self._links.broken(new_first=True, last=self.is_outside):
            seeds.pop(found["url"], None)
            yield found
        yield from seeds.values()

    @cached_property
    def ages(self) -> Counter[bool | None]:
        """Counts `faults` by age: True for new, False for known before, None if the age is unknown."""
        return Counter(found["new"] for found in self.faults())

    @property
    def failed_besides(self) -> int:
        """How many more failed than `faults` has. They are no longer linked, or only went unanswered."""
        return max(self.findings.count_failed() - self.ages.total(), 0)

    def redirects(self) -> Iterator[Finding]:
        for record in self.findings.chain_starts():
            chain = self._catalogue.redirects_from(record)
            yield {
                "url": record.url,
                "chain": [hop.url for hop in chain],
                "statuses": [hop.status for hop in chain],
                "ends": cause(chain[-1]) or chain[-1].state,
                "loop": chain[-1].reason == Reason.REDIRECT_LOOP,
            }

    def duplicates(self) -> Iterator[list[str]]:
        return ([url for _, url in twins] for _, twins in groupby(self.findings.identical_pages(), itemgetter(0)))

    @cached_property
    def near_duplicates(self) -> list[list[str]] | None:
        """Without the groups whose pages are all identical, which `duplicates` has."""
        if not self._wants_similar:
            return None
        return [group for group in similar_groups(self._catalogue, self._progress) if self._differ(group)]

    def _differ(self, urls: list[str]) -> bool:
        digests = (record.sha256 for url in urls if (record := self._catalogue.by_url(url)))
        first = next(digests, None)
        return any(digest != first for digest in digests)

    @cached_property
    def largest(self) -> list[Finding]:
        records = self.findings.highest("size", TOP)
        return [{"url": r.url, "size": r.size, "content_type": r.content_type} for r in records]

    @cached_property
    def slowest(self) -> list[Finding]:
        records = self.findings.highest("elapsed", TOP)
        return [{"url": r.url, "elapsed": round(r.elapsed or 0, 3), "status": r.status} for r in records]

    @cached_property
    def top_pages(self) -> list[Finding]:
        scores = link_analysis(self._catalogue)
        best = heapq.nlargest(TOP, self.findings.page_ids(), key=scores.__getitem__)
        return [
            {"url": page.url, "title": page.title, "rank": scores[page.id][0], "inlinks": scores[page.id][1]}
            for page in filter(None, map(self._catalogue.by_id, best))
        ]
