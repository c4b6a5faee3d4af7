"""Released calls whose parts have been replaced, made over the new parts."""

from collections import Counter
from collections.abc import Awaitable

from scrapy import Request
from scrapy.core.downloader.handlers import DownloadHandlers
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler_project.config.options import Options
from crawler_project.net.host import Host
from crawler_project.net.probes import Prober
from crawler_project.run import tickets
from crawler_project.run._breeding import Suspects, may_breed
from crawler_project.run._findings import Findings
from crawler_project.run.crawl import Crawl
from crawler_project.run.requests import purpose_of
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.recent import Recent
from crawler_project.store.records import Offer, Outcome, Task
from crawler_project.web.media import HTML, TypeRule
from crawler_project.web.reasons import Reason, Refusal

visit_of = tickets.visit_of

# Of a visit:
decided = property(lambda visit: visit.outcome is not None)
media = property(lambda visit: (visit.outcome and visit.outcome.content_type) or "")
is_page = property(lambda visit: visit.media in HTML)
noindex = property(lambda visit: bool(visit.unsaved and visit.unsaved.facts.noindex))
# Of a crawl:
types = property(lambda crawl: TypeRule(crawl.options.accept_type))


class Visit(tickets.Visit):
    """What the stages now return, such as `media`, is derived from the outcome and not from these arguments."""

    def __init__(
        self, task: Task, host: Host, request: Request, outcome: Outcome, started: float = 0.0, decided: bool = False,
        recorded: bool = True, media: str = "", sniffing: tuple[str, bytes] | None = None, is_page: bool = False,
        noindex: bool = False, saved_body: bytes | None = None, response: Response | None = None,
        offered: dict[str, Offer] | None = None, successor: Request | None = None, resent: int = 0,
    ) -> None:  # fmt: skip
        super().__init__(
            purpose_of(task.roles), request, started=started, task=task, host=host, recorded=recorded,
            outcome=outcome if decided else None, offered=offered or {}, successor=successor, resent=resent,
        )  # fmt: skip
        self.sniffing, self.saved_body, self.response = sniffing, saved_body, response


def seed_led(crawl: Crawl, source: str, target: str) -> None:
    if source == target:
        crawl.seeds.set_cookie(source)
    else:
        crawl.seeds.redirected(source, target)


def learn_move(crawl: Crawl, source: str, target: str, *, ours: bool = False) -> None:
    crawl.seeds.learn([(source, target)] if source != target else [], [source] if source == target and not ours else [])


class Errands(Prober):
    def __init__(self, crawler: Crawler, options: Options) -> None:
        super().__init__(lambda request: crawler.engine.download_async(request), options)


def redirects_from(catalogue: Catalogue, record: Record) -> list[Record]:
    return catalogue.redirects_from(record)


class Breeding:
    """With its counts in this object, where a crawl has them in its catalogue."""

    def __init__(self, budget: int) -> None:
        self._budget, self._suspects, self._spent = budget, Suspects(), Counter[str]()
        self._ancestors: Recent[list[str]] = Recent(50_000)

    def refuse(self, url: str, found: Findings, offers: list[Offer]) -> dict[str, Refusal]:
        if not (self._budget and may_breed(url, found)):
            return {}
        family, ancestors = url.partition("?")[0] + "?", [url, *(self._ancestors.get(url) or ())][:32]
        for offer in offers:
            self._ancestors.put(offer.url, ancestors if len(offer.url) > len(url) else [])
        suspects, room = self._suspects.among(offers, found, ancestors), max(self._budget - self._spent[family], 0)
        self._spent[family] += len(suspects)
        return dict.fromkeys(suspects[room:], Refusal(Reason.BREEDING, family[-500:]))


def download(handlers: DownloadHandlers, request: Request) -> Awaitable[Response]:
    return handlers.download_request_async(request)
