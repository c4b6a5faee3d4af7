"""What a crawl tells its user to do next, or to look out for."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from crawler_project.config.naming import arguments_naming
from crawler_project.crawling.crawl import Crawl
from crawler_project.store.readers.summary import Summary, first_seed, out_of_scope, queued_urls
from crawler_project.system import console
from crawler_project.web import urls
from crawler_project.web.reasons import Reason
from crawler_project.web.roles import SEED
from crawler_project.web.scope import Prefix, Scope, site_of
from crawler_project.web.text import printable, shown_url

_MUCH_OUTSIDE = 5  # URLs outside the scope that prompt advice, or a tenth of the saved pages if that is more
_FOLDERS_NAMED = 3
_MOST_PREFIXES = 10  # in a line that is to be pasted

_LONG = 100  # queued URLs that prompt advice
_KINDS_NAMED, _LEAST_SHARE = 3, 0.1  # the most patterns to suggest, and the share of the queue that each must match
_NEARLY = 0.9  # of the commonest pattern's URLs; a narrower pattern that has as many is better


def next_steps(crawl: Crawl) -> list[str]:
    """Each line may be pasted as it is."""
    program, options = console.program(), crawl.options
    where = arguments_naming(options.output_dir, options.database_url, options.storage_url)
    steps = {
        "report --html report.html": "every finding, and where to mend it",
        "serve": "search and browse the copy",
    }
    if crawl.worker.frontier.run > 1:
        steps["diff"] = "what changed"
    lines = {f"{program} {words}{where}": meaning for words, meaning in steps.items()}
    return [f"Next:  {program} report{where}", *(f"       {line}" for line in console.explained(lines))]


def other_site(crawl: Crawl) -> str | None:
    """A warning, if the folder holds the crawl of a site that has nothing to do with these seeds."""
    db, frontier = crawl.worker.db, crawl.worker.frontier
    earlier = db.transact(lambda: first_seed(db))
    if not earlier or crawl.rules.scope.scope.has_host(urls.host_of(earlier)):
        return None
    if any(row.roles & SEED or row.path for row in frontier.look_up(list(crawl.options.seed_names())).values()):
        return None
    place, setting = (url, "STORAGE_URL") if (url := crawl.options.storage_url) else (crawl.options.output_dir, "--dir")
    return printable(
        f"{place} holds a crawl of {shown_url(earlier)}, and this site will be added to it. "
        f"To keep them apart, stop with Ctrl-C and give another {setting}."
    )


def wider_scope(crawl: Crawl, summary: Summary) -> list[str]:
    """When much of the site lies outside the scope: which folders, and the setting that admits them."""
    much, scope, db = max(_MUCH_OUTSIDE, summary.pages // 10), crawl.rules.scope.scope, crawl.worker.db
    if sum(count for _, reason, count in summary.reasons if reason == Reason.SCOPE) < much:
        return []
    counts = db.transact(lambda: _by_folder(out_of_scope(db, crawl.worker.frontier.run), scope))
    if counts.total() < much:
        return []
    commonest = counts.most_common(_FOLDERS_NAMED)
    commonest = [(folder, count) for folder, count in commonest if count * 10 > commonest[0][1]]
    named = ", ".join(f"{folder} ({count:,})" for folder, count in commonest)
    return [printable(f"  Most often outside the scope: {named}"), printable(_admitting(scope, dict(commonest)))]


def _by_folder(skipped: Iterable[str], scope: Scope) -> Counter[str]:
    """Links to other people's sites are no surprise, so only the crawl's sites and their subdomains count."""
    inside = [prefix.rpartition("://")[2].removeprefix("www.") for prefix in scope.prefixes()]
    above = {prefix[: end + 1] for prefix in inside for end, char in enumerate(prefix) if char == "/"}
    counts: Counter[str] = Counter()
    for url in skipped:
        labels = site_of(urls.host_of(url)).split(".")
        if any(".".join(labels[start:]) in scope.sites for start in range(len(labels))):
            counts[_widest_folder(url, above)] += 1
    # A folder with `*` or `,` in its name cannot be given as a prefix.
    return Counter({folder: count for folder, count in counts.items() if not {"*", ","} & set(folder)})


def _widest_folder(url: str, above: set[str]) -> str:
    """The first folder on the URL's path that does not contain the scope, or else the URL's own folder."""
    folder = ""
    for name in str(Prefix.of(url.partition("?")[0].partition("#")[0])).split("/")[:-1]:
        folder += f"{name}/"
        if folder not in above:
            break
    return folder


def _admitting(scope: Scope, folders: Iterable[str]) -> str:
    prefixes = list(dict.fromkeys([*scope.prefixes(), *folders]))
    if len(prefixes) > _MOST_PREFIXES:
        return "  To crawl them too, give them with the present scope in INCLUDE_PREFIXES."
    needed = [
        prefix for prefix in prefixes if not any(prefix != wider and prefix.startswith(wider) for wider in prefixes)
    ]
    return f"  To crawl them too, add: -s {console.quote('INCLUDE_PREFIXES=' + ' '.join(needed))}"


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
    for _ in range(_KINDS_NAMED):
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
    """Regexes that match the URL: for each parameter with and without its value, each folder, and the path's end."""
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
