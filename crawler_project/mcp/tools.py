"""What an assistant can do with crawls. The docstrings of the tools, and their errors, are read by a model."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice, zip_longest
from typing import Annotated, NamedTuple, TypeVar
from urllib.parse import unquote

from pydantic import Field

from crawler_project.api.page import Page
from crawler_project.api.site import Site
from crawler_project.errors import BadSetting, CrawlError
from crawler_project.history.changes import Change
from crawler_project.mcp.crawls import Crawls
from crawler_project.search.passages import Passage, blocks_with_fragments, trail_of
from crawler_project.search.results import Results
from crawler_project.store.readers import corpus, runs
from crawler_project.store.records import State
from crawler_project.web.text import counted, printable, shown_url

T = TypeVar("T")

PART_SIZE = 16_000  # characters; even in Chinese, that is within what the common clients take from a tool
_RESULTS = 10  # of a search, from each site
_LONGEST_TITLE = 200

Part = Annotated[int, Field(ge=1, le=1_000_000, description="Which part of a long result to give; the first is 1.")]
SiteName = Annotated[str, Field(description="The name of one of the sites. Leave it out for all of them.")]
Noindex = Annotated[bool, Field(description="Rank pages marked noindex like any other, and not last.")]


class Tools:
    def __init__(self, crawls: Crawls) -> None:
        self._crawls = crawls

    def ask(
        self,
        question: Annotated[str, Field(description="One question, in the language of the site.")],
        limit: Annotated[int, Field(ge=1, le=50, description="The most passages to give from each site.")] = 5,
        site: SiteName = "",
        part: Part = 1,
        noindex: Noindex = False,
    ) -> str:
        """Find the passages of the saved sites that answer a question best. Start here.

        Gives the passages themselves, as Markdown, each with its headings and a link to cite; it writes no answer.
        If they miss, ask again in the words that the site would use. `read` with a link gives the text that follows.
        """
        if not question.strip():
            raise BadSetting("The question is empty. Say what you want to know.")
        found, notes = self._crawls.each(site, lambda crawl: self._crawls.answers(crawl, question, limit, noindex))
        notes += dict.fromkeys(f"Did you mean: {one.suggestion}" for one in found.values() if one.suggestion)
        if any(answers.is_demoted for answers in found.values()):
            notes.append("A page that is marked noindex matches best. Its passages come last.")
        passages = _by_turns(answers.passages for answers in found.values())
        if not passages:
            notes.append("No passage matches. Try other words, in the language of the site; `pages` lists its topics.")
        entries = (_passage(number, passage) for number, passage in enumerate(passages, 1))
        return _part(_parts(f"{entry}\n" for entry in chain(notes, entries)), part)

    def search(
        self,
        query: Annotated[str, Field(description='Words, such as: vacuum "table lock" -autovacuum')],
        site: SiteName = "",
        part: Part = 1,
        noindex: Noindex = False,
    ) -> str:
        """Find the saved pages that have ALL of the given words. Gives titles, links and short snippets, best first.

        Use it for a name, a setting or an error message. For a question in everyday words, use `ask`.
        "two words" is a phrase, -word leaves pages out, site:example.com/docs keeps to a folder, type:pdf to PDFs.
        """
        if not query.strip():
            raise BadSetting("The query is empty. Give the words to search for.")
        shown = part * _RESULTS
        found, notes = self._crawls.each(site, lambda crawl: crawl.results(query, shown, noindex=noindex))
        total = sum(results.total for results in found.values())
        hits = _by_turns(results.hits[shown - _RESULTS :] for results in found.values())
        if total and not hits:
            raise _no_such_part(-(-max(results.total for results in found.values()) // _RESULTS))
        notes += dict.fromkeys(note for results in found.values() for note in _search_notes(results))
        head = f"Found {counted(total, 'page')}." if total else "No page has all of these words. Try fewer, or `ask`."
        entries = [f"{_title(hit.title.text)}\n{shown_url(hit.passage.link)}\n{hit.snippet.text}" for hit in hits]
        more = any(results.total > shown for results in found.values())
        return "\n\n".join([head, *notes, *entries, *[_go_on(part)] * more])

    def read(
        self,
        url: Annotated[str, Field(description="A URL from another tool or from a link, or a path such as /guide/.")],
        site: SiteName = "",
        part: Part = 1,
    ) -> str:
        """Give the main text of one saved page or document, as Markdown. A long one comes in parts.

        It reads only the saved copy. It cannot fetch other URLs or open local files.
        """
        found, notes = self._crawls.each(site, lambda crawl: _saved_or_why(crawl, url))
        copies = [copy for copy in found.values() if isinstance(copy, _Copy)]
        if not copies:
            reasons = " ".join(f"{name}: {why}" for name, why in found.items())
            raise CrawlError(" ".join(["No page is saved at that URL.", reasons, *notes, "Try `search` or `pages`."]))
        copy = max(copies, key=lambda copy: copy.preference)
        parts = list(_parts(copy.markdown.split("\n")))
        place = f"\nPart {part} of {len(parts)}" if parts[1:] else ""
        return f"{copy.head}{place}\n\n{_part(parts, part) or '(It has no text.)'}"

    def pages(
        self,
        contains: Annotated[str, Field(description="Only those with this text in the URL or title.")] = "",
        site: SiteName = "",
        part: Part = 1,
    ) -> str:
        """List the URL and title of every saved page and document, from the start page outwards.

        Use it to see what a site covers. A long list comes in parts, so narrow it with `contains`.
        """

        def listed(crawl: Site) -> list[str]:
            lines = (f"{shown_url(r.url)} {_title(r.title, '')}".strip() for r in corpus.current_texts(crawl.catalogue))
            return [line for line in lines if wanted in line.casefold()]

        wanted = shown_url(contains).casefold()
        found, notes = self._crawls.each(site, listed)
        lines = chain(notes, *([f"{name}: {counted(len(some), 'page')}", *some, ""] for name, some in found.items()))
        return _part(_parts(lines), part)

    def changes(
        self,
        url: Annotated[str, Field(description="Only this page, with all of its text if it is new or gone.")] = "",
        site: SiteName = "",
        part: Part = 1,
    ) -> str:
        """Tell what the latest refresh of the saved copy found: the pages that are new, changed, gone or moved.

        A changed page comes with the lines of main text that were added (+) and removed (-).
        """
        found, notes = self._crawls.each(site, lambda crawl: _changes(crawl, url, part))
        if not any(found.values()):
            raise CrawlError("No page is saved at that URL. Leave `url` out to see all changes.")
        lines = chain(notes, *([f"{name}:", *some, ""] for name, some in found.items() if some))
        return _part(_parts(lines), part)


class _Copy(NamedTuple):
    head: str
    markdown: str
    preference: tuple[bool, float]  # among several crawls that have the page


def _page_at(crawl: Site, url: str) -> Page | None:
    """Takes a URL as `why` does: also a path, or with no scheme."""
    with suppress(BadSetting):
        return crawl.get(url) or crawl.get(crawl.why(url)["url"])
    return None


def _saved_or_why(crawl: Site, url: str) -> _Copy | str:
    if not (page := _page_at(crawl, url)):
        return _why_not(crawl, url)
    has_left = page.state in (State.GONE, State.REDIRECT)
    head = [f"Title: {_title(page.title)}", f"URL: {shown_url(page.url)}", f"Saved: {page.fetched_at:%Y-%m-%d}"]
    if has_left:
        head.append("Note: This page has since gone from the site, or moved. This is its last copy.")
    if page.problem:
        head.append(f"Note: It could not be read as usual: {printable(page.problem)}.")
    if section := _from_section(page, url.partition("#")[2]):
        head.append("Note: This starts at the section that the URL names. Leave out its #fragment for the whole page.")
    return _Copy("\n".join(head), section or page.markdown, (not has_left, page.fetched_at.timestamp()))


def _from_section(page: Page, fragment: str) -> str:
    """The rest of a long page, from that section on. Otherwise a link would lead to a part that lacks its passage."""
    if not fragment or len(page.markdown) <= PART_SIZE:
        return ""
    rest = dropwhile(lambda located: unquote(located[1]) != unquote(fragment), blocks_with_fragments(page.main))
    return "".join(block.gap + block.text for block, _ in rest)


def _why_not(crawl: Site, url: str) -> str:
    try:
        answer = crawl.why(url)
    except BadSetting:
        return "It is not an http or https URL."
    answer = answer["destination"] or answer
    if answer["path"]:
        return printable(f"Its file ({answer['content_type']}) has no text, or is damaged.")
    if answer["rule"]:
        return printable(f"It was left out: {answer['rule']}.")
    if similar := answer.get("similar"):
        return f"Did you mean {shown_url(similar[0])}?"
    return "The crawl met no link to it." if answer["state"] == "unknown" else f"Its state is: {answer['state']}."


def _passage(number: int, passage: Passage) -> str:
    trail = " > ".join(map(_title, trail_of(passage)))
    return f"--- Passage {number}: {trail}\n{shown_url(passage.link)}\n\n{passage.text}"


def _search_notes(results: Results) -> Iterator[str]:
    yield from filter(None, (results.cut, results.partial))
    if results.loose:
        yield "No page has these words together. These pages have them apart."
    if results.demoted:
        yield f"{results.demoted_note}."
    if results.suggestion:
        yield f"Did you mean: {printable(results.suggestion)}"


def _changes(crawl: Site, url: str, part: int) -> list[str]:
    """Enough lines for that part, and to know whether another follows. Empty if the crawl lacks the URL."""
    page = _page_at(crawl, url) if url else None
    if url and not page:
        return []
    if crawl.catalogue.run == 1:
        return ["This is the first crawl, so every page is new. Changes show once the user has crawled again."]
    lines, room = [], (part + 1) * PART_SIZE
    for change in crawl.diff(page.url if page else None):
        lines += (some := list(_change_lines(change, whole=bool(url))))
        if (room := room - sum(map(len, some))) < 0:
            break
    missed = runs.caveat(crawl.catalogue, runs.runs(crawl.catalogue)[0])
    return [*filter(None, [missed]), *(lines or ["The latest refresh found no change in the main text."])]


def _change_lines(change: Change, *, whole: bool) -> Iterator[str]:
    moved = f" to {shown_url(change.location)}" if change.location else ""
    problem = f" ({printable(change.problem)})" if change.problem else ""
    yield f"{change.change}: {shown_url(change.url)}{moved}{problem}"
    for hunk in change.hunks if whole or change.change == "changed" else []:
        if hunk.place:
            yield f"@ {hunk.place}"
        yield from (f"{line.sign} {line.text}" for line in hunk)
        yield ""


def _title(title: str | None, otherwise: str = "(no title)") -> str:
    return printable(title or "")[:_LONGEST_TITLE] or otherwise


def _by_turns(rankings: Iterable[list[T]]) -> list[T]:
    """The best of each crawl, then the second best. Scores from different indexes cannot be compared."""
    return [entry for turn in zip_longest(*rankings) for entry in turn if entry is not None]


def _parts(lines: Iterable[str]) -> Iterator[str]:
    """At least one. They break between lines, unless a line is longer than a part."""
    held: list[str] = []
    size = 0
    for line in lines:
        for start in range(0, len(line) or 1, PART_SIZE):
            piece = line[start : start + PART_SIZE]
            if held and size + len(piece) > PART_SIZE:
                yield "\n".join(held)
                held, size = [], 0
            held.append(piece)
            size += len(piece) + 1
    yield "\n".join(held)


def _part(parts: Iterable[str], number: int) -> str:
    some = list(islice(parts, number + 1))
    if len(some) < number:
        raise _no_such_part(len(some))
    text = some[number - 1].strip("\n")
    return f"{text}\n\n{_go_on(number)}" if some[number:] else text


def _go_on(part: int) -> str:
    return f"[There is more. Call again with the same arguments and part={part + 1}.]"


def _no_such_part(last: int) -> BadSetting:
    return BadSetting(f"There is no such part. The last is part={last}.")
