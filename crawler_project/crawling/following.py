"""From a page's links to the frontier."""

from collections import Counter
from dataclasses import replace

from crawler_project.crawling.crawl import Crawl
from crawler_project.crawling.findings import Findings
from crawler_project.crawling.query_traps import Suspects, may_breed
from crawler_project.store.frontier import memory
from crawler_project.store.records import Offer, Outcome, Task
from crawler_project.web import urls
from crawler_project.web.reasons import Reason, Refusal
from crawler_project.web.roles import PAGE


class Following:
    """Reads MAX_QUERY_REPEATS: how many suspect links from a path to itself are followed."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl, self._suspects = crawl, Suspects()

    async def new_links(self, outcome: Outcome, found: Findings) -> list[Offer]:
        """Those that are to be followed. The others go to the catalogue with their reasons."""
        crawl, task = self._crawl, outcome.task
        if outcome.links == {}:
            return []
        # Sifting counts a refused link as seen, so nothing may wait between that and the batch.
        ancestors, spent = await self._past_of(task, found)
        admitted, refused = await crawl.dupefilter.sift(task, found.links)
        crawl.sampling.give_shapes(outcome, found.links, admitted)
        if crawl.rules.actions.signed_in:
            self._give_kinds(found, admitted + refused)
        bred = self._bred(task, found, admitted, ancestors, spent) if ancestors else {}
        for offer in refused + [replace(offer, refusal=bred[offer.url]) for offer in admitted if offer.url in bred]:
            crawl.offer(offer)
        return [offer for offer in admitted if offer.url not in bred]

    def _give_kinds(self, found: Findings, offers: list[Offer]) -> None:
        """For the backstop. A redirect has been judged as the link that led to it."""
        rules = self._crawl.rules
        for offer in offers:
            is_link = offer.roles == PAGE and not (offer.listed or offer.hops)
            if is_link and rules.scope.scope.has_host(urls.host_of(offer.url)):
                offer.link_kind = rules.actions.kind_to_probe(offer.url, found.links.label(offer.url))

    async def _past_of(self, task: Task, found: Findings) -> tuple[list[str], int]:
        """If its query may breed: the page and those that led to it, and the suspect links that its path has had."""
        worker = self._crawl.worker
        if not (self._crawl.options.max_query_repeats and may_breed(task.url, found)):
            return [], 0
        return await worker.in_store(memory.query_history, worker.db, task.id, task.url.partition("?")[0])

    def _bred(
        self, task: Task, found: Findings, offers: list[Offer], ancestors: list[str], spent: int
    ) -> dict[str, Refusal]:
        path, uncommitted = task.url.partition("?")[0], self._crawl.worker.batch.query_repeats
        suspects = self._suspects.among(offers, found, ancestors)
        room = max(self._crawl.options.max_query_repeats - spent - uncommitted[path], 0)
        uncommitted += Counter({path: len(suspects)})
        return dict.fromkeys(suspects[room:], Refusal(Reason.BREEDING, f"{path}?"[-500:]))
