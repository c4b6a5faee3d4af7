"""A million pages beside 20,000: the cost of a page, and of the commands that read the crawl.

python -m benchmarks.scale [PAGES]
"""

import statistics
import sys
from pathlib import Path

from benchmarks import search, sites
from benchmarks.generated import generated
from benchmarks.measure import check, measure, ours, scratch, until_request
from crawler_project.store.readers.catalogue import Catalogue

_SMALL, _SEARCHED = 20_000, 100_000
_LEFT_TO_DO = 1.01  # the site is a little larger than the crawl, so that there is a run to resume


def _line(port: int, folder: Path, pages: int = 0) -> list[str]:
    return ours([f"http://127.0.0.1:{port}/"], folder, CONCURRENT_REQUESTS=16, MAX_PAGES=pages)


def _crawl(port: int, folder: Path, pages: int) -> float:
    """The seconds for a page, without the start."""
    with generated(int(pages * _LEFT_TO_DO), port=port):
        cost = measure(_line(port, folder, pages))
    with Catalogue(folder) as catalogue:
        ((saved, seconds),) = catalogue.db.query("SELECT count(*), max(fetched_at) - min(fetched_at) FROM captures")
    check(saved == pages, f"{saved:,} of {pages:,} pages")
    print(f"  {f'{pages:,} pages':16}{cost}   {seconds / pages * 1000:.2f} ms a page", flush=True)
    return float(seconds / pages)


def _commands(port: int, folder: Path, out: Path) -> None:
    print(f"  {'resuming':16}{until_request(_line(port, folder), port):7.2f} s to the first request")
    for name, arguments in {
        "why": ["why", "/p/12345.html"],
        "report": ["report", "--quick"],
        "select": ["select", "title::text"],
        "export sitemap": ["export", "sitemap", str(out / "sitemap")],
        "export jsonl": ["export", "jsonl", str(out / "pages.jsonl")],
    }.items():
        cost = measure([*search.SCRAPY, *arguments, f"--dir={folder}"])
        check(cost.status == 0, f"{name} ended with status {cost.status}")
        print(f"  {name:16}{cost}", flush=True)


def run(pages: int = 1_000_000) -> None:
    port = sites.free_port()
    with scratch() as work:
        # Small crawls go before and after the large one, since the machine's speed drifts.
        small = [_crawl(port, work / f"before-{turn}", _SMALL) for turn in range(2)]
        large = _crawl(port, work / "large", pages)
        small += [_crawl(port, work / f"after-{turn}", _SMALL) for turn in range(2)]
        print(f"  {large / statistics.median(small) - 1:+.0%} a page")
        for name, size in (("before-0", _SMALL), ("large", pages)):
            print(f"Commands on {size:,} pages")
            (out := work / f"{name}-exports").mkdir()
            _commands(port, work / name, out)
        print("Search")
        _crawl(port, work / "searched", min(pages, _SEARCHED))
        search.indexed(work / "searched")
        with Catalogue(work / "searched") as catalogue:
            search.answers_within(200, catalogue)


if __name__ == "__main__":
    sites.require("time")
    sites.isolated()
    run(*map(int, sys.argv[1:]))
