"""Learns what changes on a page with every request, such as a clock, by comparing two answers for one URL."""

from crawler_project.classify.noise import noise_between
from crawler_project.crawling.crawl import Crawl
from crawler_project.crawling.visit import Findings, Visit
from crawler_project.extract.content import content_of
from crawler_project.policy.sampling import Score
from crawler_project.store.names import dom_name
from crawler_project.store.records import Outcome, State
from crawler_project.web.encoding import decode_html
from crawler_project.web.text import as_lines


async def compare_answers(crawl: Crawl, visit: Visit, found: Findings) -> Findings | Outcome:
    """The first answer stays the saved copy, so a feed gets one item for the URL."""
    task, seen = visit.task, found.seen.capture
    if task.score != Score.ASKED_AGAIN or not task.path:
        return found
    path, digest = (dom_name(task.url), task.dom_sha256) if task.dom_sha256 else (task.path, task.sha256)
    saved = await crawl.bodies.off_reactor(task.size or 0, crawl.bodies.read_current, path, digest or "")
    first, second = (
        content_of(decode_html(body, seen.header("Content-Type"), task.url), task.url)
        for body in (saved or b"", seen.body.read())
    )
    if first and second and saved and seen.status == 200:
        crawl.worker.batch.noise.append((task.url, as_lines(sorted(noise_between(first, second)))))
    return Outcome(task, State.READ)
