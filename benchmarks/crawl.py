"""`make bench`: the crawl beside its peers. Arguments choose rows by a word of their name."""

import os
import re
import statistics
import subprocess
import sys
import venv
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import trustme

from benchmarks import frontier, sites
from benchmarks.generated import generated
from benchmarks.measure import Cost, check, digests, measure, ours, scratch, until_request

_RUNS = 5
_ENOUGH = 35.0  # seconds of runs, after which a crawler gets no more turns
_PAGE_OR_IMAGE = re.compile(r"\.(html?|png|jpe?g|gif|svg|webp|ico|css|js|woff2?|ttf)(\?|$)", re.I)
_CRAWLEE = sites.WORK / "crawlee"
_SITECRAWL = [sys.executable, "-m", "crawler_project"]
_WGET = ["-q", "-r", "-p", "-np"]
_Line = Callable[[str, Path], list[str]]  # a crawler's command, given its seed and its folder
_LINES: dict[str, _Line] = {
    "sitecrawl": lambda seed, folder: ours([seed], folder, CONCURRENT_REQUESTS=16),
    "tutorial Scrapy": lambda seed, folder: [sys.executable, "-m", "benchmarks.peers.tutorial", seed, str(folder)],
    "Crawlee": lambda seed, folder: [
        str(_CRAWLEE / "bin/python"),
        "-m",
        "benchmarks.peers.with_crawlee",
        seed,
        str(folder),
    ],
    "wget": lambda seed, folder: ["wget", *_WGET, "-l", "inf", "-P", str(folder), seed],
    "wget2": lambda seed, folder: ["wget2", *_WGET, "-l", "0", "--max-threads=16", "-P", str(folder), seed],
}
_PEERS = tuple(_LINES)[1:]


def _take_turns(lines: dict[str, Callable[[Path], list[str]]]) -> dict[str, tuple[Cost, dict[str, str]]]:
    """Each one's median run, and its files. They take turns, so that a slow spell of the machine hits all alike."""
    costs: dict[str, list[Cost]] = {name: [] for name in lines}
    # The folders go only at the end: deleting files slows the making of new ones for a while.
    with scratch() as work:
        for turn in range(_RUNS):
            for name, line in lines.items():
                if sum(cost.wall for cost in costs[name]) < _ENOUGH:
                    costs[name].append(measure(line(work / f"{name}-{turn}")))
        return {name: (statistics.median_low(costs[name]), digests(work / f"{name}-0")) for name in lines}


def _compare(seed: str, peers: Sequence[str], our_line: _Line = _LINES["sitecrawl"]) -> None:
    results = _take_turns(
        {"sitecrawl": partial(our_line, seed)} | {name: partial(_LINES[name], seed) for name in peers}
    )
    our_cost, our_files = results.pop("sitecrawl")
    check(our_cost.status == 0, f"the crawl ended with status {our_cost.status}")
    print(f"  {'sitecrawl':16}{our_cost} {_count(our_files):7,} files")
    saved = set(our_files.values())
    for peer, (cost, files) in results.items():
        print(f"  {peer:16}{cost} {len(files):7,} files   we are {cost.wall / our_cost.wall:.2f}x as fast")
        missed = [path for path, digest in files.items() if digest not in saved and _PAGE_OR_IMAGE.search(path)]
        check(files, f"{peer} saved nothing")
        check(not missed, f"{peer} saved {len(missed)} files that we did not, such as {missed[:3]}")


def _count(files: dict[str, str]) -> int:
    return sum(path.startswith("files/") for path in files)


def manual(package: str, peers: Sequence[str] = _PEERS) -> None:
    with sites.served(package) as seed:
        _compare(seed, peers)


def latency() -> None:
    with generated(4000, delay=0.05) as (seed,):
        _compare(seed, ["wget2"])


def default_pace() -> None:
    with generated(150, delay=0.05, images=4) as (seed,):
        _compare(seed, ["wget"], lambda seed, folder: ours([seed], folder, CONFIG=""))


def _alone(seeds: list[str], pages: int, **settings: object) -> None:
    cost, files = _take_turns({"ours": lambda folder: ours(seeds, folder, **settings)})["ours"]
    check(cost.status == 0 and _count(files) >= pages, f"status {cost.status}, {_count(files)} of {pages} pages")
    print(f"  {'sitecrawl':16}{cost} {_count(files):7,} files   {cost.wall / _count(files) * 1000:.2f} ms each")


def tls() -> None:
    authority = trustme.CA()
    with (
        authority.cert_pem.tempfile() as trusted,
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.tempfile() as certificate,
        sites.served("postgresql-doc-15", certificate=Path(certificate)) as seed,
    ):
        os.environ["SSL_CERT_FILE"] = trusted
        _alone([seed], 1170, CONCURRENT_REQUESTS=16)
        del os.environ["SSL_CERT_FILE"]


def hosts() -> None:
    with generated(100, delay=0.05, hosts=200) as seeds:
        _alone(seeds, 20_000, CONFIG="cluster")


def _with_seeds(site: str, count: int, folder: Path) -> list[str]:
    (seeds := folder.with_suffix(".txt")).write_text("".join(f"{site}p/{n}/\n" for n in range(count)))
    return ours([], folder, SEEDS_FILE=seeds, MAX_PAGES=50)


def many_seeds() -> None:
    with generated(50_000) as (site,):
        results = _take_turns({f"{count:,} seeds": partial(_with_seeds, site, count) for count in (500, 50_000)})
    for name, (cost, files) in results.items():
        check(_count(files) == 50, f"{_count(files)} of 50 pages")
        print(f"  {name:16}{cost}   {cost.wall / results['500 seeds'][0].wall:.1f} times as long")


def start_up() -> None:
    names = "sitecrawl", "tutorial Scrapy"
    turns = [[_first_request(name) for name in names] for _ in range(15)]
    for name, times in zip(names, zip(*turns, strict=True), strict=True):
        print(f"  {name:16}{statistics.median(times):7.2f} s")


def _first_request(name: str) -> float:
    port = sites.free_port()
    with scratch() as folder:
        return until_request(_LINES[name](f"http://127.0.0.1:{port}/", folder), port)


def refresh() -> None:
    with scratch() as work:
        log, firsts, agains, starts = work / "access.log", [], [], []
        with sites.served("postgresql-doc-15", log=log) as seed:
            for turn in range(_RUNS):
                line = _LINES["sitecrawl"](seed, work / str(turn))
                firsts.append(measure(line))
                log.write_text("")
                agains.append(measure(line))
                check('HTTP/1.1" 200 ' not in log.read_text(), "the refresh transferred a body")
                starts.append(measure(ours([f"{seed}stylesheet.css"], work / f"start-{turn}")))
    first, again, start = map(statistics.median_low, (firsts, agains, starts))
    print(f"  {'first crawl':16}{first}\n  {'refresh':16}{again}   {again.wall / first.wall:.2f} times as long")
    print(f"  {'one file':16}{start}   less that: {(again.wall - start.wall) / (first.wall - start.wall):.2f} times")


def look_ups() -> None:
    """Whole commands, on the PostgreSQL manual. The first search builds the index."""
    with scratch() as folder:
        with sites.served("postgresql-doc-15") as seed:
            measure(_LINES["sitecrawl"](seed, folder))
        for arguments in ["why", "/sql-select.html"], ["search", "vacuum"], ["ask", "How do I change a password?"]:
            costs = [measure([*_SITECRAWL, *arguments, f"--dir={folder}"]) for _ in range(15)]
            check(not any(cost.status for cost in costs), f"{arguments[0]} failed")
            print(f"  {arguments[0]:16}{statistics.median_low(costs)}")


def markdown() -> None:
    with scratch() as work:
        with sites.served("python3.11-doc") as seed:
            for turn in range(3):
                measure(_LINES["sitecrawl"](seed, work / str(turn)))
        for name in "from nothing", "from the cache":
            lines = ([*_SITECRAWL, "export", "markdown", f"{work}/{name}{n}", f"--dir={work}/{n}"] for n in range(3))
            costs = list(map(measure, lines))
            check(not any(cost.status for cost in costs), "the export failed")
            print(f"  {name:16}{statistics.median_low(costs)}")


_ROWS: dict[str, Callable[[], None]] = {
    "postgresql-doc-15, small pages": partial(manual, "postgresql-doc-15"),
    "gimp-help-en, mostly images": partial(manual, "gimp-help-en"),
    "debian-reference-zh-cn, Chinese": partial(manual, "debian-reference-zh-cn", ["wget"]),
    "python3.11-doc, link-dense": partial(manual, "python3.11-doc"),
    "openjdk-17-doc, 10,000 pages": partial(manual, "openjdk-17-doc", ["wget", "wget2"]),
    "latency: 4,000 pages, 50 ms a response": latency,
    "defaults: 150 pages of four images each, 50 ms a response": default_pace,
    "tls: the PostgreSQL manual over TLS, gzipped": tls,
    "hosts: 200 of 100 pages each, 50 ms a response, default manners": hosts,
    "seeds: 50,000 beside 500, in folders of their own, MAX_PAGES=50": many_seeds,
    "refresh: the PostgreSQL manual, unchanged": refresh,
    "frontier and dupefilter alone, a million URLs": frontier.on_sqlite,
    "start-up to the first request": start_up,
    "look-ups: why, search and ask": look_ups,
    "markdown: an export of the Python manual": markdown,
}


def _install_crawlee() -> None:
    """In a venv of its own: Scrapy would import its pydantic at every start."""
    if not (_CRAWLEE / "installed").exists():
        venv.create(_CRAWLEE, with_pip=True)
        subprocess.run([_CRAWLEE / "bin/pip", "install", "--quiet", "crawlee[parsel]>=1,<2"], check=True)
        (_CRAWLEE / "installed").touch()


def main() -> None:
    sites.require("nginx", "wget", "wget2", "time")
    _install_crawlee()
    sites.fetch(*sites.ROOTS)
    sites.isolated()
    for name, row in _ROWS.items():
        if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
            print(name, flush=True)
            row()


if __name__ == "__main__":
    main()
