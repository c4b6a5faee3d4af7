"""One task's way through Scrapy."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from scrapy import Request

from crawler_project.extract.extractor import PageFacts
from crawler_project.net.context import Ticket, ticket_of
from crawler_project.net.host import Host
from crawler_project.store.body import Body
from crawler_project.store.captures import Capture
from crawler_project.store.records import Offer, Outcome, State, Task
from crawler_project.web.reasons import Refusal


class Unsaved(NamedTuple):
    """What an item stands for, on its way to the pipelines."""

    capture: Capture
    facts: PageFacts
    dom: "Unsaved | None" = None
    screenshot: Body | None = None  # a PNG


@dataclass(slots=True, eq=False, kw_only=True)
class Visit(Ticket):
    """The ticket of a task. Each stage that decides replaces `outcome`; it is settled when Scrapy is done."""

    task: Task
    host: Host
    outcome: Outcome | None = None
    unsaved: Unsaved | None = None
    recorded: bool = True  # false for a plug-in's own request, and once the lease on the task is lost
    offered: dict[str, Offer] = field(default_factory=dict)  # on their way through the spider middlewares
    successor: Request | None = None  # a downloader middleware wants this sent instead
    resent: int = 0

    def conclude(self, state: State, refusal: Refusal | None = None, media_type: str | None = None) -> None:
        """What an earlier stage found, such as the links, still holds."""
        status = self.reply.status if self.reply else None
        so_far = self.outcome or Outcome(self.task, status=status, elapsed=self.elapsed, content_type=media_type)
        self.outcome, self.unsaved = replace(so_far, state=state, refusal=refusal), None

    def skip(self, refusal: Refusal) -> None:
        self.conclude(State.SKIPPED, refusal)

    def put_back(self, retry_in: float = 0.0, attempts: int | None = None) -> None:
        self.outcome, self.unsaved = Outcome(self.task, retry_in=retry_in, attempts=attempts), None


def visit_of(request: Request) -> Visit | None:
    """None for a plug-in's request too, even one that copies the meta of ours."""
    ticket = ticket_of(request)
    return ticket if isinstance(ticket, Visit) else None
