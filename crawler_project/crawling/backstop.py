"""The last guard of a signed-in crawl, against links that change something on the site but look harmless.

Links of an unfamiliar kind are requested one at a time. If the answer is a page, the kind becomes familiar. If the
answer leads back, as after an action, the kind is blocked. So the harm is one request, not one for every such link.
"""

import logging

from crawler_project.classify.login_wall import BACK, traits_of
from crawler_project.crawling.visit import Findings, Visit
from crawler_project.crawling.worker import Worker
from crawler_project.policy.actions import ActionRule
from crawler_project.policy.commands import leads_back
from crawler_project.store.captures import Capture
from crawler_project.store.recent import Recent
from crawler_project.store.records import Outcome, State, Task
from crawler_project.web import urls
from crawler_project.web.encoding import decode_html
from crawler_project.web.links import Links
from crawler_project.web.media import HTML
from crawler_project.web.reasons import ANSWERED_AS_ACTION, Cause, Reason
from crawler_project.web.roles import REDIRECT, REFRESH, SEED
from crawler_project.web.text import shown_url

logger = logging.getLogger(__name__)

_KINDS_KEPT = 20_000  # forgetting a kind is safe: its links are requested one at a time again
_MOVED_FOR_GOOD = (301, 308)
_NOTICE_SIZE = 4000  # bytes
_NO_CONTENT = (204, 205)


class Backstop:
    def __init__(self, rule: ActionRule, worker: Worker) -> None:
        self._rule, self._worker = rule, worker
        self._familiar: Recent[bool] = Recent(_KINDS_KEPT)
        self._under_way: dict[str, int] = {}  # by kind, the entry whose answer the others wait for
        self.acting: dict[str, str] = {}  # for each blocked kind, the URL that answered like an action

    def _kind_of(self, task: Task) -> str | None:
        """None if the task is exempt. The user chose the seeds, and a URL with a saved copy is known to be a page."""
        is_exempt = not task.link_kind or task.path or task.roles & SEED or self._rule.lets_through(task.url)
        return None if is_exempt or not self._rule.signed_in else task.link_kind

    def refuse(self, task: Task) -> Cause | None:
        if first := self.acting.get(self._kind_of(task) or ""):
            return Cause(Reason.ACTS, f"in an earlier request, {first[:200]} answered as an action does")
        return None

    def must_wait(self, task: Task) -> bool:
        return self._kind_of(task) in self._under_way

    def started(self, task: Task) -> None:
        if (kind := self._kind_of(task)) and not self._familiar.get(kind):
            self._under_way[kind] = task.id

    def ended(self, task: Task) -> None:
        if task.link_kind and self._under_way.get(task.link_kind) == task.id:
            del self._under_way[task.link_kind]

    async def stop_at_action(self, visit: Visit, found: Findings) -> Findings | Outcome:
        """Learns from an answer whether its kind of link leads to pages."""
        task, capture, links = visit.task, found.capture, found.links
        if not (kind := self._kind_of(task)) or self._familiar.get(kind):
            return found
        if not _answers_as_action(task, capture, links):
            if capture.status == 200:
                self._familiar.put(kind, True)
            return found
        logger.warning("%s answered as an action does. No more links of its kind are requested.", shown_url(task.url))
        self.acting[kind] = task.url
        self._worker.batch.acted.append((kind, task.url))
        return visit.outcome_for(State.SKIPPED, Cause(Reason.ACTS, ANSWERED_AS_ACTION))


def _answers_as_action(task: Task, capture: Capture, links: Links) -> bool:
    """Many forums say "Done" on a page that then leads back by a meta refresh or a script."""
    if capture.status in _MOVED_FOR_GOOD:
        return False
    targets = [url for url, kind in links.kinds.items() if kind & (REDIRECT | REFRESH)]
    if capture.media_type in HTML and capture.body.size < _NOTICE_SIZE:
        hop = traits_of(decode_html(capture.body.read(), capture.header("Content-Type"), capture.url)).leads_to
        if hop == BACK:
            return True
        targets += filter(None, [hop and urls.resolve(hop, capture.url)])
    return capture.status in _NO_CONTENT or any(leads_back(task.url, target, task.referrer) for target in targets)
