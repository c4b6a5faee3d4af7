"""What a run has to tell: the text that changed, the links that broke, and what failed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from crawler_project.config.options import Options
from crawler_project.errors import NOT_WHOLE, CrawlError
from crawler_project.history.changes import Change, changes
from crawler_project.history.line_diff import KEPT
from crawler_project.notify.sending import Message
from crawler_project.report.report import Report
from crawler_project.report.rows import Finding
from crawler_project.store.last_ending import Ending, EndState
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.texts.reader import Texts
from crawler_project.web import urls
from crawler_project.web.text import counted, printable, shown_url

_NAMED = 10  # changes, and links
_LINES, _WIDTH = 4, 240  # of one change
_ORDER = ("changed", "new", "gone", "moved")
_HAS_NO_NEWS = (EndState.NO_SEED, EndState.ERROR, EndState.NOT_SIGNED_IN)


def message_about(options: Options, ending: Ending) -> Message | None:
    """None if there is nothing to tell. An interrupted run tells its news once it has been resumed."""
    if ending.state == EndState.INTERRUPTED:
        return None
    failure = "the copy is not whole" if ending.status == NOT_WHOLE else "the crawl failed"
    topics, parts = ([failure], ending.lines[:1]) if ending.status else ([], [])
    try:
        news = [] if ending.state in _HAS_NO_NEWS else _news(options)
    except (CrawlError, OSError) as error:
        news = [("its changes are not known", str(error))]
    topics, parts = topics + [topic for topic, _ in news], parts + [part for _, part in news]
    site = urls.host_of(urls.without_userinfo(options.seeds[0]))
    return Message(f"{site}: {', '.join(topics)}", "\n\n".join(parts), bool(ending.status)) if topics else None


def _news(options: Options) -> list[tuple[str, str]]:
    """Each with a few words for the title. The first run has none: it is what the others are compared with."""
    with Catalogue(options.output_dir, options.database_url) as catalogue, Texts(catalogue) as texts:
        if catalogue.run == 1:
            return []
        return [*_of_changes(changes(texts)), *_of_links(Report(catalogue, similar=False).listed("newly_broken"))]


def _of_changes(found: Iterable[Change]) -> Iterator[tuple[str, str]]:
    counts, shown = Counter[str](), list[tuple[int, str]]()
    for change in found:
        counts[change.change] += 1
        if counts[change.change] <= _NAMED:
            shown.append((_ORDER.index(change.change), "\n".join(_lines_of(change))))
    if counts:
        topic = ", ".join(f"{counted(counts[kind], 'page')} {kind}" for kind in _ORDER if counts[kind])
        parts = [part for _, part in sorted(shown, key=lambda pair: pair[0])[:_NAMED]]
        yield topic, "\n\n".join([*parts, *_rest(counts.total() - len(parts), "diff")])


def _lines_of(change: Change) -> Iterator[str]:
    yield f"{change.change.capitalize()}: {shown_url(change.url)}"
    if change.location or change.problem:
        yield f"to {shown_url(change.location)}" if change.location else printable(change.problem or "")
    lines = (line for hunk in change.hunks for line in hunk.shown() if line[0] != KEPT)
    for sign, pieces in islice(lines, _LINES):
        text = printable("".join(piece for piece, _ in pieces))
        yield f"{sign} {text[:_WIDTH]}{'…' * (len(text) > _WIDTH)}"


def _of_links(broken: Iterator[Finding]) -> Iterator[tuple[str, str]]:
    if lines := [_of_link(found) for found in islice(broken, _NAMED)]:
        rest = sum(1 for _ in broken)
        yield f"{counted(len(lines) + rest, 'link')} broke", "\n".join([*lines, *_rest(rest, "report")])


def _of_link(found: Finding) -> str:
    page = "".join(f", on {shown_url(page)}" for page in found["referrers"][:1])
    return f"Broken: {shown_url(found['url'])} ({printable(found['problem'])}){page}"


def _rest(count: int, command: str) -> list[str]:
    return [f"And {count:,} more; `sitecrawl {command}` has all."] if count else []
