"""The search: relevance beside plain FTS5, the cost of an index, and the latency of `serve`.

    python -m benchmarks.search [relevance] [chinese] [speed] [--tuning]

The judgments are the index of PostgreSQL's manual (PostgreSQL Global Development Group, PostgreSQL
Licence), which maps terms to pages. That page is left out of the crawl.
"""

import argparse
import hashlib
import http.client
import random
import re
import sqlite3
import statistics
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from urllib.parse import urlencode

from parsel import Selector

from benchmarks import measure
from benchmarks.sites import fetch, free_port, isolated, root_of, running, served
from crawler_project.api.site import Site
from crawler_project.search.question import is_question
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.readers.pages import IS_PAGE
from crawler_project.text.page import plain_page, read_page

Engine = Callable[[str], list[str]]  # a query to the URLs of its first ten results
Judgments = dict[str, set[str]]

MANUAL, CHINESE, LARGE = "postgresql-doc-15", "debian-reference-zh-cn", "openjdk-17-doc"
SCRAPY = [sys.executable, "-m", "scrapy"]
# Model-labelled: the chapters on packages, and those with sections on the kernel.
CHAPTERS = {"软件包": {"ch02.zh-cn.html"}, "内核": {"ch03.zh-cn.html", "ch09.zh-cn.html"}}
QUERIES_OF_A_KIND = 100


@contextmanager
def crawled(package: str) -> Iterator[Path]:
    with measure.scratch() as folder:
        with served(package) as url:
            line = measure.ours([url], folder, EXCLUDE_PATTERNS="bookindex", OFFSITE_ASSETS=False)
            measure.check(measure.start(line).wait() == 0, f"the crawl of {package}")
        yield folder


def judgments(*, tuning: bool) -> Judgments:
    """One half of the index's entries. A sub-entry is read after its term, and falls in the same half."""
    index = Selector((root_of(MANUAL) / "bookindex.html").read_text(), type="html")
    pages: Judgments = defaultdict(set)
    for entry in index.xpath("//dt[a[@class='indexterm']]"):
        path = [*entry.xpath("ancestor::dd/preceding-sibling::dt[1]"), entry]
        names = [term.xpath("normalize-space(text()[1])").get("").rstrip(" ,(") for term in path]
        if (hashlib.sha256(names[0].lower().encode()).digest()[0] % 2 == 0) == tuning:
            pages[" ".join(names)] |= {href.partition("#")[0] for href in entry.css("a.indexterm::attr(href)").getall()}
    return pages


def mrr(engine: Engine, judged: Judgments) -> float:
    def reciprocal_rank(query: str) -> float:
        return next((1 / place for place, url in enumerate(engine(query), 1) if _name(url) in judged[query]), 0)

    return statistics.mean(map(reciprocal_rank, judged))


def _name(url: str) -> str:
    return url.rpartition("/")[2]


def plain_fts5(catalogue: Catalogue, tokenizer: str, operator: str) -> Engine:
    """BM25 over all the text of each page."""
    db = sqlite3.connect(":memory:")
    db.execute(f"CREATE VIRTUAL TABLE pages USING fts5(url UNINDEXED, text, tokenize='{tokenizer}')")
    for record in catalogue.records(IS_PAGE):
        text = plain_page(catalogue.html(record) or "").text
        db.execute("INSERT INTO pages VALUES (?, ?)", (record.url, f"{record.title} {text}"))

    def engine(query: str) -> list[str]:
        expression = f" {operator} ".join('"{}"'.format(word.replace('"', "")) for word in query.split())
        return [url for (url,) in db.execute("SELECT url FROM pages(?) ORDER BY rank LIMIT 10", (expression,))]

    return engine


def ours(catalogue: Catalogue) -> Engine:
    site = Site(catalogue)
    return lambda query: [result.url for result in site.search(query)]


def relevance(*, tuning: bool) -> bool:
    judged = judgments(tuning=tuning)
    print(f"MRR@10 on {len(judged):,} {'tuning' if tuning else 'held-out'} terms of {MANUAL}")
    with crawled(MANUAL) as folder, Catalogue(folder) as catalogue:
        baselines = {}
        for tokenizer in ("unicode61", "porter"):
            for operator in ("AND", "OR"):
                score = baselines[tokenizer, operator] = mrr(plain_fts5(catalogue, tokenizer, operator), judged)
                print(f"  {f'plain FTS5, {tokenizer}, {operator}':28} {score:.3f}")
        score = mrr(ours(catalogue), judged)
    gain = score / max(baselines.values()) - 1
    print(f"  {'scrapy search':28} {score:.3f}")
    return _verdict(f"{gain:+.1%} over the best baseline (target: +10%)", gain >= 0.1)


def chinese() -> bool:
    print(CHINESE)
    with crawled(CHINESE) as folder, Catalogue(folder) as catalogue:
        firsts = {word: list(map(_name, ours(catalogue)(word)[:3])) for word in CHAPTERS}
    met = [_verdict(f"{word}: {' '.join(found)}", found[0] in CHAPTERS[word]) for word, found in firsts.items()]
    return all(met)


def speed() -> bool:
    with crawled(LARGE) as folder, Catalogue(folder) as catalogue:
        print(f"{LARGE}, {catalogue.count(IS_PAGE):,} pages")
        cost = indexed(folder)
        # Times depend on the machine, so a missed one is printed and does not fail the run.
        _verdict("target: 60 s", cost.wall < 60)
        answers_within(50, catalogue)
        return _verdict("target: 400 MB", cost.megabytes < 400)


def indexed(folder: Path) -> measure.Cost:
    cost = measure.measure([*SCRAPY, "search", "thread", f"-sOUTPUT_DIR={folder}"])
    measure.check(cost.status in (0, 1), "the search")
    print(f"  {'index':16}{cost}, {(folder / 'search.db').stat().st_size / 1e6:.0f} MB on disk", flush=True)
    return cost


def answers_within(target: float, catalogue: Catalogue) -> bool:
    """Whether `serve` does, in milliseconds at the 95th percentile, for each kind of query."""
    port, met = free_port(), []
    with running([*SCRAPY, "serve", f"--port={port}", f"-sOUTPUT_DIR={catalogue.folder}"], port):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        kinds = _queries(catalogue)
        _latency(connection, "warm -up")
        for kind, queries in kinds.items():
            times = [_latency(connection, query) for query in queries]
            p95 = statistics.quantiles(times, n=20)[-1]
            facts = f"{kind}: median {statistics.median(times):.1f} ms, p95 {p95:.1f} ms (target: {target} ms)"
            met.append(_verdict(facts, p95 < target))
    return all(met)


def _queries(catalogue: Catalogue) -> dict[str, list[str]]:
    """Drawn from the pages. None comes twice, but for the last kind."""
    chance = random.Random(1)
    pages = chance.sample(list(catalogue.records(IS_PAGE)), 3 * QUERIES_OF_A_KIND)
    texts = [re.findall("[a-z]{2,}", read_page(catalogue.html(page) or "", page.url).text.lower()) for page in pages]
    commonest = Counter(word for text in texts for word in set(text)).most_common(QUERIES_OF_A_KIND)
    passages = [
        " ".join(text[(start := chance.randrange(len(text))) : start + chance.choice((2, 3))]) for text in texts
    ]
    kinds = {
        "page names": [_name(page.url).removesuffix(".html") for page in pages],
        "the commonest words": [word for word, _ in commonest],
        "two or three words of running text": [passage for passage in passages if " " in passage],
    }
    found = ours(catalogue)
    for kind, queries in kinds.items():
        # A question, or a search that finds nothing, gets passages too. benchmarks.ask times those.
        searches = (query for query in dict.fromkeys(queries) if not is_question(query) and found(query))
        kinds[kind] = list(islice(searches, QUERIES_OF_A_KIND))
    return kinds | {"repeated queries": kinds["the commonest words"]}


def _latency(connection: http.client.HTTPConnection, query: str) -> float:
    start = time.perf_counter()
    connection.request("GET", "/?" + urlencode({"q": query}))
    response = connection.getresponse()
    response.read()
    measure.check(response.status == 200, f"the query {query!r}")
    return (time.perf_counter() - start) * 1000


def _verdict(facts: str, met: bool) -> bool:
    print(f"  {facts}{'' if met else '  MISSED'}", flush=True)
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help="relevance, chinese or speed (default: all)")
    parser.add_argument("--tuning", action="store_true", help="judge on the half of the terms that is for tuning")
    options = parser.parse_args()
    parts: dict[str, tuple[str, Callable[[], bool]]] = {
        "relevance": (MANUAL, lambda: relevance(tuning=options.tuning)),
        "chinese": (CHINESE, chinese),
        "speed": (LARGE, speed),
    }
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {unknown.pop()}")
    chosen = [parts[name] for name in options.parts or parts]
    fetch(*(package for package, _ in chosen))
    isolated()
    met = [part() for _, part in chosen]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
