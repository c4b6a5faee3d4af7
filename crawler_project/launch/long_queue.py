"""When a crawl stops with a long queue: the few kinds of URL that fill it, and an exclusion for them."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from crawler_project.crawling.crawl import Crawl
from crawler_project.store.readers.summary import Summary, queued_urls
from crawler_project.system import console
from crawler_project.web import urls
from crawler_project.web.text import printable

_LONG = 100  # URLs
_NAMED, _LEAST_SHARE = 3, 0.1
_NEARLY = 0.9  # of the commonest pattern's URLs; a narrower pattern that has as many is better


def long_queue(crawl: Crawl, summary: Summary) -> list[str]:
    if crawl.worker.finished or summary.queued < _LONG:
        return []
    db = crawl.worker.db
    queued, seeds = db.transact(lambda: queued_urls(db)), list(crawl.options.seed_names())
    found = list(_commonest(queued, seeds))
    if not found:
        return []
    patterns = [*(pattern.pattern for pattern in crawl.options.exclude_patterns), *(pattern for pattern, _ in found)]
    setting = "EXCLUDE_PATTERNS=" + json.dumps(patterns, ensure_ascii=False)
    return [
        "  Most of the queue:",
        *(f"  {len(some) / len(queued):5.0%} like {printable(urls.readable(some[0]))[:200]}" for _, some in found),
        f"  If you do not need these, add: -s {printable(console.quote(setting))}",
    ]


def _commonest(queued: list[str], seeds: list[str]) -> Iterator[tuple[str, list[str]]]:
    rest, of_seeds = (
        {url: list(_patterns(url)) for url in queued},
        {p for seed in seeds[:1000] for p in _patterns(seed)},
    )
    for _ in range(_NAMED):
        counts = Counter(pattern for patterns in rest.values() for pattern in patterns if pattern not in of_seeds)
        most = max(counts.values(), default=0)
        if most < max(len(queued) * _LEAST_SHARE, 2):
            return
        best = max((pattern for pattern, count in counts.items() if count >= most * _NEARLY), key=_narrowness)
        yield best, [url for url, patterns in rest.items() if best in patterns]
        rest = {url: patterns for url, patterns in rest.items() if best not in patterns}


def _narrowness(pattern: str) -> tuple[bool, int]:
    return "=" in pattern, len(pattern)


def _patterns(url: str) -> Iterator[str]:
    """Each of its parameters, with its value and without, each folder on its path, and the path's end."""
    path, _, query = urls.split(urls.readable(url))[2].partition("?")
    before, after = ("[?&;]", "([&;]|$)") if ";" in query else ("[?&]", "(&|$)")
    for key, equals, value in (pair.partition("=") for pair in re.split("[&;]", query)[:20] if pair):
        yield f"{before}{_literal(key)}{equals}"
        if value and not re.search(r"\d", value):
            yield f"{before}{_literal(key)}={_literal(value)}{after}"
    steps = [re.sub(r"\d+", r"\\d+", _literal(step)) for step in path.split("/")[1:12]]
    yield from (f"^https?://[^/]+/{'/'.join(steps[:count])}/" for count in range(1, len(steps)))
    if steps[-1]:
        yield rf"/{steps[-1]}($|\?)"


def _literal(text: str) -> str:
    return re.sub(r"([.^$*+?{}\[\]\\|()])", r"\\\1", text)
