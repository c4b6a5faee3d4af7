"""Decides which of a page's links go to the frontier, by the rules and by detecting endless query strings."""

import re
from collections import Counter
from dataclasses import replace
from itertools import takewhile
from urllib.parse import unquote

from crawler_project.crawling.crawl import Crawl
from crawler_project.crawling.visit import Findings
from crawler_project.extract import fingerprints
from crawler_project.policy.url_patterns import pattern_of
from crawler_project.store.frontier import memory
from crawler_project.store.recent import Recent
from crawler_project.store.records import Candidate, Outcome, Task
from crawler_project.web import media, urls
from crawler_project.web.links import Links
from crawler_project.web.reasons import BEFORE_ACTIONS, BY_RULE, Cause, Reason
from crawler_project.web.roles import LOADED, PAGE, SEED

_REMEMBERED = 50_000
_ESCAPED_AGAIN = re.compile(r"amp(?:;|%3B)|%25", re.I)
# After how many links in a row a growing query is suspect: if it repeats parts of itself, if it only gets longer,
# and if it gains slashes, as when it names ever deeper folders.
_REPEATING, _GROWING, _DESCENDING = 3, 6, 30


def may_be_a_query_trap(url: str, found: Findings) -> bool:
    path, mark, _ = url.partition("?")
    is_page = bool(mark) and found.capture.media_type in media.HTML
    return is_page and any(link.startswith(path + mark) for link in found.links.kinds)


class Suspects:
    """Only links from a path to itself are suspect, so a listing's real pages are still reached from one another."""

    def __init__(self) -> None:
        self._contents: Recent[str] = Recent(_REMEMBERED)  # the first URL seen with each content fingerprint

    def among(self, candidates: list[Candidate], found: Findings, ancestors: list[str]) -> list[str]:
        """The links to the page's own path that look like a trap: a duplicate leads to more of its pattern, or the
        query keeps growing.

        `ancestors` are the page's URL, and then the ever shorter URLs that led to it.
        """
        url = ancestors[0]
        family = url.partition("?")[0] + "?"
        others = (link for link, kind in found.links.kinds.items() if kind & LOADED or not link.startswith(family))
        content = family + fingerprints.of_content((found.dom or found).capture.body.read(), others)
        self._contents.put(content, first := self._contents.get(content) or url)
        generation = sum(1 for _ in takewhile(lambda earlier: earlier.startswith(family), ancestors))
        variants = [c.url for c in candidates if c.url.startswith(family) and not c.roles & LOADED]
        start, repeated = len(family), pattern_of(url) if first != url else None
        return [
            link
            for link in variants
            if (repeated and pattern_of(link) == repeated) or _has_only_grown(url[start:], link[start:], generation)
        ]


def _has_only_grown(before: str, after: str, generation: int) -> bool:
    if len(after) <= len(before):
        return False
    if _repeats(after) > _repeats(before):
        return generation >= _REPEATING
    return generation >= (_DESCENDING if unquote(after).count("/") > unquote(before).count("/") else _GROWING)


def _repeats(query: str) -> int:
    """Counts the double escapes and the duplicate parameters in a query."""
    pairs = query.split("&")
    return len(_ESCAPED_AGAIN.findall(query)) + len(pairs) - len(set(pairs))


class Following:
    """Reads MAX_QUERY_REPEATS: how many suspect links from a path to itself are followed."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl, self._suspects = crawl, Suspects()

    async def new_links(self, outcome: Outcome, found: Findings) -> list[Candidate]:
        """Returns the new links to follow. Refused links go to the catalogue with their reasons."""
        crawl, task = self._crawl, outcome.task
        if outcome.links == {}:
            return []
        ancestors, spent = await self._past_of(task, found)
        candidates = await crawl.dupefilter.filter_new(task, found.links)
        # Do not await until the refused links are in the batch. They count as seen at once, so another page
        # could otherwise commit a link to a row that does not exist yet.
        admitted, refused = self._apply_rules(candidates, task, found.links)
        if crawl.rules.actions.signed_in:
            self._give_kinds(found, admitted + refused)
        trapped = self._trapped(task, found, admitted, ancestors, spent) if ancestors else {}
        for candidate in refused + [
            replace(candidate, cause=trapped[candidate.url]) for candidate in admitted if candidate.url in trapped
        ]:
            crawl.add_candidate(candidate)
        return [candidate for candidate in admitted if candidate.url not in trapped]

    def _apply_rules(
        self, candidates: list[Candidate], source: Task, links: Links
    ) -> tuple[list[Candidate], list[Candidate]]:
        """Splits the candidates into (admitted, refused)."""
        admitted: list[Candidate] = []
        refused: list[Candidate] = []
        for candidate in candidates:
            candidate.cause = self._refuse(candidate, source, links)
            (refused if candidate.cause else admitted).append(candidate)
        for candidate in refused:
            if candidate.url not in links.refusals:  # else only this link is refused, and another may lead there
                self._crawl.dupefilter.note(candidate)
        return admitted, refused

    def _refuse(self, candidate: Candidate, source: Task, links: Links) -> Cause | None:
        """The URL is judged first, and then what this page's link to it shows."""
        rules, url = self._crawl.rules, candidate.url
        cause = rules.refuse(url, candidate.depth, candidate.roles)
        if cause and cause.reason in BEFORE_ACTIONS:
            # A later run with wider settings judges the link again, but only by its URL and text. So any sign of an
            # action that only this page shows must be checked now.
            is_shown = cause.reason in BY_RULE and (links.application or url in links.controls)
            of_link = rules.refuse_link(url, candidate.roles, links, from_seed=True) if is_shown else None
            if not (of_link and of_link.reason == Reason.ACTS):
                return cause
        if url in links.refusals:
            return cause or links.refusals[url]
        if of_link := rules.refuse_link(url, candidate.roles, links, from_seed=bool(source.roles & SEED)):
            links.refusals[url] = of_link
        return of_link or cause

    def _give_kinds(self, found: Findings, candidates: list[Candidate]) -> None:
        """Sets `link_kind` for `Backstop`. Redirect targets get none: the link that led to them was judged."""
        rules = self._crawl.rules
        for candidate in candidates:
            is_link = candidate.roles == PAGE and not (candidate.listed or candidate.hops)
            if is_link and rules.scope.scope.has_host(urls.host_of(candidate.url)):
                candidate.link_kind = rules.actions.kind_to_probe(candidate.url, found.links.label(candidate.url))

    async def _past_of(self, task: Task, found: Findings) -> tuple[list[str], int]:
        """For a possible query trap: the page's URL and its ancestors, and the count of its path's suspect links."""
        worker = self._crawl.worker
        if not (self._crawl.options.max_query_repeats and may_be_a_query_trap(task.url, found)):
            return [], 0
        return await worker.in_store(memory.query_history, worker.db, task.id, task.url.partition("?")[0])

    def _trapped(
        self, task: Task, found: Findings, candidates: list[Candidate], ancestors: list[str], spent: int
    ) -> dict[str, Cause]:
        path, uncommitted = task.url.partition("?")[0], self._crawl.worker.batch.query_repeats
        suspects = self._suspects.among(candidates, found, ancestors)
        room = max(self._crawl.options.max_query_repeats - spent - uncommitted[path], 0)
        uncommitted += Counter({path: len(suspects)})
        return dict.fromkeys(suspects[room:], Cause(Reason.QUERY_TRAP, f"{path}?"[-500:]))
