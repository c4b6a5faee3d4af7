"""One task's way through Scrapy. It travels in `request.meta["visit"]`."""

from dataclasses import dataclass, field

from scrapy import Request
from scrapy.http import Response

from crawler_project.run.host import Host
from crawler_project.store.records import Offer, Outcome, State, Task
from crawler_project.web.reasons import Refusal


@dataclass(slots=True, eq=False)
class Visit:
    """Components write what they learn into `outcome`; the scheduler settles it when Scrapy is done."""

    task: Task
    host: Host
    request: Request
    outcome: Outcome
    started: float = 0.0
    decided: bool = False
    recorded: bool = True  # false for a plug-in's own request, and once the lease on the task is lost
    media: str = ""
    sniffing: tuple[str, bytes] | None = None  # the declared type and the first bytes, until `media` is known
    is_page: bool = False
    noindex: bool = False
    saved_body: bytes | None = None  # the copy of an earlier run, if it matches its digest
    response: Response | None = None  # for the pipelines
    offered: dict[str, Offer] = field(default_factory=dict)  # on their way through the spider middlewares
    successor: Request | None = None  # a downloader middleware wants this sent instead
    resent: int = 0

    def conclude(self, state: State, refusal: Refusal | None = None) -> None:
        self.decided = True
        self.outcome.state, self.outcome.refusal = state, refusal

    def skip(self, refusal: Refusal) -> None:
        self.conclude(State.SKIPPED, refusal)

    def put_back(self, retry_in: float = 0.0, attempts: int | None = None) -> None:
        self.decided = True
        self.outcome, self.response = Outcome(self.task, retry_in=retry_in, attempts=attempts), None


def visit_of(request: Request) -> Visit | None:
    """None for a plug-in's request too, even one that copies the meta of ours."""
    visit: Visit | None = request.meta.get("visit")
    return visit if visit and visit.request is request else None
