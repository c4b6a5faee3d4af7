"""2,000 hosts, a tenth of them dead or hanging, beside the healthy ones alone; all within 1,024 open files."""

import sys
import time

from benchmarks import sites
from benchmarks.generated import address_of, generated, hanging
from benchmarks.measure import check, measure, ours, scratch
from crawler_project.store.readers.catalogue import Catalogue

_PAGES, _DELAY = 20, 0.1
_ANSWERS = (0, 1, 3)  # that a hanging host gives first: none, robots.txt, or that and two pages


def _spoilt(seed: str, host: int) -> str:
    kind = host // 10 % (len(_ANSWERS) + 1)
    if kind == len(_ANSWERS):
        return f"http://{address_of(host)}:1/"  # refuses
    return seed.replace(address_of(host), hanging(host, _ANSWERS[kind]))


def _crawl(name: str, seeds: list[str], healthy: int) -> tuple[float, float]:
    """The seconds until the last page of a healthy host, and until the end."""
    with scratch() as folder:
        started = time.time()
        cost = measure(["prlimit", "--nofile=1024", *ours(seeds, folder, CONFIG="")])
        with Catalogue(folder) as catalogue:
            ((pages, last),) = catalogue.db.query(
                "SELECT count(*), max(fetched_at) FROM urls WHERE host LIKE '127.0.%' AND state = 'saved'"
            )
    check(pages == healthy * _PAGES, f"{pages:,} of {healthy * _PAGES:,} pages")
    print(f"  {name:16}{cost}   the healthy hosts took {last - started:.1f} s", flush=True)
    return float(last - started), cost.wall


def run(hosts: int = 2000) -> None:
    with generated(_PAGES, _DELAY, hosts) as seeds:
        healthy = [seed for host, seed in enumerate(seeds) if host % 10]
        alone = _crawl("alone", healthy, len(healthy))
        mixed = [seed if host % 10 else _spoilt(seed, host) for host, seed in enumerate(seeds)]
        beside = _crawl("with the others", mixed, len(healthy))
        print(
            f"  the healthy hosts take {beside[0] / alone[0]:.2f} times as long, the crawl {beside[1] / alone[1]:.2f}"
        )


if __name__ == "__main__":
    sites.isolated()
    run(*map(int, sys.argv[1:]))
