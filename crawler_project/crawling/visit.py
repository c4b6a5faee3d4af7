"""One task's way through Scrapy."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from scrapy import Request

from crawler_project.extract.extractor import PageFacts
from crawler_project.net.context import RequestContext, context_of
from crawler_project.net.host import Host
from crawler_project.store.body import Body
from crawler_project.store.captures import Capture
from crawler_project.store.records import Candidate, Outcome, State, Task
from crawler_project.web.links import Links
from crawler_project.web.reasons import Cause


class Unsaved(NamedTuple):
    """The content that the pipelines are to save for an item."""

    capture: Capture
    facts: PageFacts
    dom: "Unsaved | None" = None
    screenshot: Body | None = None  # a PNG


@dataclass(slots=True, eq=False, kw_only=True)
class Visit(RequestContext):
    """The context of a task. Each stage that decides replaces `outcome`; it is settled when Scrapy is done."""

    task: Task
    host: Host
    outcome: Outcome | None = None
    unsaved: Unsaved | None = None
    recorded: bool = True  # false for a plug-in's own request, and once the lease on the task is lost
    candidates: dict[str, Candidate] = field(default_factory=dict)  # on their way through the spider middlewares
    successor: Request | None = None  # a downloader middleware wants this sent instead
    resent: int = 0

    def outcome_for(self, state: State, cause: Cause | None = None, media_type: str | None = None) -> Outcome:
        """An outcome with this state and cause, which keeps what earlier stages found, such as the links."""
        status = self.reply.status if self.reply else None
        so_far = self.outcome or Outcome(self.task, status=status, elapsed=self.elapsed, content_type=media_type)
        return replace(so_far, state=state, cause=cause)

    def conclude(self, state: State, cause: Cause | None = None, media_type: str | None = None) -> None:
        self.outcome, self.unsaved = self.outcome_for(state, cause, media_type), None

    def skip(self, cause: Cause) -> None:
        self.conclude(State.SKIPPED, cause)

    def put_back(self, retry_in: float = 0.0, attempts: int | None = None) -> None:
        self.outcome, self.unsaved = Outcome(self.task, retry_in=retry_in, attempts=attempts), None


def visit_of(request: Request) -> Visit | None:
    """None for a plug-in's request too, even one that copies the meta of ours."""
    context = context_of(request)
    return context if isinstance(context, Visit) else None


class Findings(NamedTuple):
    capture: Capture
    links: Links
    facts: PageFacts
    answer: str | None = None  # a fingerprint, to notice many URLs turning into the same page
    dom: "Findings | None" = None  # of the page as a browser built it; its links are among `links`
    read_as: str | None = None  # a digest of the parser's inputs; set only if the stored findings can be reused
    screenshot: Body | None = None  # with `dom`
    has_called: bool = False  # its scripts asked its own site for data
    refused: tuple[tuple[str, int], ...] = ()  # (URL, response size) of those calls that the site refused
    loses_text: bool = False  # this and `swap` are copied from the `Judgement` to the `Outcome`
    swap: tuple[str, str] | None = None

    @property
    def seen(self) -> "Findings":
        return self.dom or self
