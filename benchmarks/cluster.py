"""Workers on PostgreSQL: their throughput on many slow hosts, and what the frontier sustains alone."""

import time

from benchmarks import ceiling, frontier, sites
from benchmarks.generated import generated
from benchmarks.measure import check, ours, scratch, start
from crawler_project.store.readers.catalogue import Catalogue
from tests.support.postgres import Postgres

_HOSTS, _PAGES, _DELAY = 100, 100, 0.25
_CONNECTIONS = 32  # a worker; few, so that four workers fit in two cores


def _crawl(workers: int, seeds: list[str], database_url: str) -> None:
    with scratch() as folder:
        line = ours(seeds, folder, CONFIG="cluster", DATABASE_URL=database_url, CONCURRENT_REQUESTS=_CONNECTIONS)
        started = time.monotonic()
        statuses = [process.wait(600) for process in [start(line) for _ in range(workers)]]
        seconds = time.monotonic() - started
        with Catalogue(folder, database_url) as catalogue:
            pages = catalogue.count("path IS NOT NULL")
        check(pages == _HOSTS * _PAGES and not any(statuses), f"{pages} pages, statuses {statuses}")
        print(f"  {workers} worker(s): {seconds:5.1f} s, {pages / seconds:4.0f} pages a second", flush=True)


def main() -> None:
    sites.isolated()
    server = Postgres(durable=True)
    try:
        print(f"{_HOSTS} hosts of {_PAGES} pages, {_DELAY * 1000:.0f} ms a response, {_CONNECTIONS} requests a worker")
        with generated(_PAGES, _DELAY, _HOSTS) as seeds:
            for workers in (1, 2, 4):
                _crawl(workers, seeds, server.url)
        print("the frontier alone, 500,000 URLs")
        frontier.run(500_000, server.url)
        print("the part of a batch that runs alone")
        ceiling.run(server.url)
    finally:
        server.remove()


if __name__ == "__main__":
    main()
