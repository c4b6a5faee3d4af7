"""The frontier and the dupefilter with no network: each task "finds" twenty new links and ten old ones."""

import asyncio
import sys
from contextlib import closing
from pathlib import Path

from scrapy.utils.project import get_project_settings

from benchmarks.measure import check, measure, scratch
from crawler_project.config.load import load_options
from crawler_project.crawling.crawl import Crawl
from crawler_project.store.records import Batch, Candidate, HostUse, LeaseRequest, Outcome, State
from crawler_project.web.links import Links
from crawler_project.web.roles import PAGE, SEED

_NEW_LINKS = 20


def _url(number: int) -> str:
    return f"https://h{number % 50}.test/section-{number % 997}/article-{number}.html"


async def _fill(folder: Path, urls: int, database_url: str | None) -> None:
    """Goes on until the frontier has met `urls` URLs; with 0, until it hands out its first tasks."""
    settings = {"seeds": [f"h{n}.test" for n in range(50)], "output_dir": folder, "database_url": database_url}
    with closing(Crawl(load_options(get_project_settings(), settings))) as crawl:
        identity, batch, met = crawl.options.identity(), Batch([Candidate(_url(0), 0, PAGE | SEED)]), 1
        lease_request = LeaseRequest({}, HostUse(waiting=0, active=0, permitted=0, concurrency=4, delay=0.0, pause=0.0))
        while True:
            lease, batch = crawl.worker.frontier.sync(batch, lease_request), Batch()
            check(lease.tasks, "the frontier handed out nothing")
            if met >= urls:
                break
            for task in (task for tasks in lease.tasks.values() for task in tasks):
                links = Links(identity)
                numbers = [*range(met, min(met + _NEW_LINKS, urls)), *range(8), met // 2, met // 3]
                links.kinds = dict.fromkeys(map(_url, numbers), PAGE)
                met = min(met + _NEW_LINKS, urls)
                batch.candidates += filter(crawl.dupefilter.note, await crawl.dupefilter.filter_new(task, links))
                batch.outcomes.append(Outcome(task, State.READ, status=200, links=links.kinds))
        check(lease.progress.done + lease.progress.queued >= urls, "the frontier lost URLs")
        crawl.worker.frontier.leave(Batch(), lease_request)


def run(urls: int, database_url: str = "") -> None:
    with scratch() as folder:
        line = [sys.executable, "-m", "benchmarks.frontier", str(folder), database_url]
        filling = measure([*line, str(urls)])
        resuming = measure([*line, "0"])
        check(filling.status == resuming.status == 0, "the frontier failed")
        size = sum(path.stat().st_size for path in folder.iterdir())
        on_disk = "" if database_url else f", {size / urls:.0f} bytes each on disk"
        print(f"  {'filling':16}{filling} {urls / filling.wall:,.0f} new URLs a second{on_disk}")
        print(f"  {'resuming':16}{resuming}")


def on_sqlite() -> None:
    run(1_000_000)


if __name__ == "__main__":
    asyncio.run(_fill(Path(sys.argv[1]), int(sys.argv[3]), sys.argv[2] or None))
