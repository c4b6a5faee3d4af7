"""What a crawl tells its user to do next, or to look out for."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from crawler_project.config.naming import arguments_naming
from crawler_project.crawling.crawl import Crawl
from crawler_project.policy.url_patterns import pattern_of
from crawler_project.store.frontier.deferred import count_deferred
from crawler_project.store.readers.summary import Summary, first_seed, out_of_scope, queued_urls
from crawler_project.system import console
from crawler_project.web import urls
from crawler_project.web.reasons import Reason
from crawler_project.web.roles import SEED
from crawler_project.web.scope import Prefix, Scope, site_of
from crawler_project.web.text import counted, printable, shown_url

_MUCH_OUTSIDE = 5  # URLs outside the scope that prompt advice, or a tenth of the saved pages if that is more
_FOLDERS_NAMED = 3
_MOST_PREFIXES = 10  # in a line that is to be pasted

_LONG = 100  # queued URLs that prompt advice
_KINDS_NAMED, _LEAST_SHARE = 3, 0.1  # the most patterns to name, and the share of the queue that each must match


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
    """What fills the queue. It suggests no exclusion: no one knows what a page holds before it is fetched."""
    if crawl.worker.finished or summary.queued < _LONG:
        return []
    db = crawl.worker.db
    queued, groups = db.transact(lambda: queued_urls(db)), defaultdict(list)
    for url in queued:
        groups[pattern_of(url)].append(url)
    largest = sorted(groups.values(), key=len, reverse=True)[:_KINDS_NAMED]
    lines = [
        f"  {len(some) / len(queued):5.0%} like {shown_url(some[0])[:200]}"
        for some in largest
        if len(some) >= len(queued) * _LEAST_SHARE
    ]
    if doubtful := db.transact(lambda: count_deferred(db)):
        lines.append(
            f"  {counted(doubtful, 'URL')} may be views. They come last, and are skipped if samples show that."
        )
    return ["  Most of the queue:", *lines] if lines else []
