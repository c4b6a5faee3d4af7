"""Which pages `--unique` leaves out. Search groups pages that are merely alike; here no content may be lost."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from hashlib import sha256

from crawler_project.export.canonicals import unrecorded_canonicals
from crawler_project.search import words
from crawler_project.store import redirects
from crawler_project.store.meter import Meter
from crawler_project.store.readers import corpus, indexable
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.inbound import Inbound
from crawler_project.store.readers.pages import HAS_TEXT
from crawler_project.store.records import State
from crawler_project.store.texts.reader import Texts
from crawler_project.text.model import MainText
from crawler_project.text.template import without_stamps
from crawler_project.web.roles import CANONICAL

_SHORT = 200  # characters; a shorter text must have the same links and images too
# How many runs of three words a page may have that its canonical lacks, such as "Back to the article".
_MOST_OWN, _MOST_OWN_SHARE = 25, 0.1
_TARGET = re.compile(r"\]\(<?([^\s)>#]+)")  # of a link or an image in Markdown


def copies_in(part: Catalogue, texts: Texts, progress: Meter) -> dict[int, int]:
    """For the id of each copy among these pages and documents, the id of the one that is kept in its place."""
    kept: dict[int, int] = {}
    linked, canonicals = Inbound(part).leading_away(CANONICAL), {}
    same_bytes, groups, preference = dict[str | None, bytes](), defaultdict(list), {}
    count = part.count(HAS_TEXT)
    with progress(count, "Finding copies") as advance, closing(texts.read_all(corpus.saved_texts(part), count)) as read:
        for page, text in read:
            if text:  # a damaged file cannot replace its copies
                groups[same_bytes.setdefault(page.as_seen.sha256, _content(page, text))].append(page.id)
                if canonical := linked.get(page.id) or next(_other_canonicals(part, page), None):
                    canonicals[page.id] = canonical
                preference[page.id] = _preference(page, names_another=page.id in canonicals)
            advance()
    for group in groups.values():
        named = {canonicals.get(page_id) for page_id in group}
        best = min(group, key=lambda page_id: (preference[page_id][0], page_id not in named, preference[page_id]))
        kept |= dict.fromkeys(group, best)
    for page_id, canonical in canonicals.items():
        # Only a page that is still kept may be replaced, and never by itself, so that no cycle forms.
        if kept[page_id] == page_id and canonical in kept:
            original = redirects.chain(canonical, lambda one: kept[one] if kept[one] != one else None)[-1]
            if original != page_id and _adds_nothing(texts, page_id, original):
                kept[page_id] = original
    copies = {page_id: other for page_id, other in kept.items() if other != page_id}
    return {page_id: redirects.chain(page_id, copies.get)[-1] for page_id in copies}


def _content(page: Record, text: MainText) -> bytes:
    """Equal for pages with the same main text. One with none, or that was not read whole, has only its bytes."""
    if text.problem or not text.markdown:
        return (page.as_seen.sha256 or "").encode()
    content = text.text if len(text.text) >= _SHORT else text.markdown.replace(f"({page.url}#", "(#")
    return sha256(content.encode(errors="replace")).digest()


def _other_canonicals(catalogue: Catalogue, page: Record) -> Iterator[int]:
    for url in unrecorded_canonicals(catalogue, page, indexable.past_of(catalogue, page)):
        if (end := catalogue.destination(url)) and end.id != page.id:
            yield end.id


def _has_left(page: Record) -> bool:
    return page.state in (State.GONE, State.REDIRECT)


def _preference(page: Record, *, names_another: bool) -> tuple[int, ...]:
    """A sort key: of a group of copies, the page with the smallest key is kept."""
    return _has_left(page), names_another, bool(page.noindex), "?" in page.url, len(page.url), page.id


def _adds_nothing(texts: Texts, page_id: int, canonical_id: int) -> bool:
    """Whether the page has no content beyond its canonical's. Paginated lists often name page 1 as canonical."""
    page, canonical = map(texts.catalogue.by_id, (page_id, canonical_id))
    if not (page and canonical) or _has_left(canonical):
        return False
    ours, theirs = texts.read(page), texts.read(canonical)
    if not (ours and theirs and ours.text) or ours.problem or _has_own_words(ours, theirs):
        return False
    own_targets = set(_TARGET.findall(ours.markdown)).difference(_TARGET.findall(theirs.markdown))
    return all(_leads_back(texts.catalogue, url, page, canonical) for url in own_targets)


def _has_own_words(ours: MainText, theirs: MainText) -> bool:
    """Whether `ours` has too much text that `theirs` lacks. Any extra number counts, such as a price."""
    our_runs, their_runs = _runs(ours), _runs(theirs)
    own = our_runs - their_runs
    own_words = set().union(*own).difference(*their_runs)
    too_many = len(own) > min(_MOST_OWN, _MOST_OWN_SHARE * len(our_runs))
    return too_many or any(character.isdigit() for word in own_words for character in word)


def _runs(text: MainText) -> set[tuple[str, ...]]:
    lines = (words.tokens(without_stamps(line)) for line in text.text.split("\n"))
    return {tuple(line[start : start + 3]) for line in lines if line for start in range(max(len(line) - 2, 1))}


def _leads_back(catalogue: Catalogue, url: str, *pages: Record) -> bool:
    """Whether it is one of these pages, or a view of one that the crawl did not save."""
    if saved := catalogue.copy_of(url):
        return any(saved.id == page.id for page in pages)
    return any(url.partition("?")[0] == page.url.partition("?")[0] for page in pages)
