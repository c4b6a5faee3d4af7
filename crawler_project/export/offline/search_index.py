"""The index behind a mirror's search.html: small scripts, of which a query loads only those that it needs."""

import sqlite3
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np

from crawler_project.export.offline.runtime import OWN_FOLDER, script_giving
from crawler_project.search import words
from crawler_project.store.recent import Recent
from crawler_project.text.template import FEWEST_PAGES, without_stamps

_FOLDER = f"{OWN_FOLDER}/search"
_POSTINGS_HELD = 500_000  # in memory
_POSTINGS_IN_A_SHARD, _LETTERS_IN_A_SHARD = 20_000, 100_000
_LONGEST_TEXT = 30_000  # characters of a page that a snippet may come from; all of its words are found
_TITLE, _HEADING, _TEXT, _ASIDE = 80, 30, 10, 1  # what a word there counts
_BOXES_COUNTED = 20_000
_SATURATION, _LENGTH_WEIGHT, _STEPS = 1.2, 0.75, 99  # BM25's k1 and b, and the steps in which a weight is stored
_HAN = range(0x3400, 0xA000)


class Findable(NamedTuple):
    href: str
    url: str
    title: str
    headings: list[str]
    text: str
    asides: list[str]


def index_files(pages: Iterable[Findable]) -> Iterator[tuple[str, bytes]]:
    """Names and contents. `search.js` reads them."""
    with closing(sqlite3.connect("")) as db:
        index = _Index(db)
        first_pages, first_terms = [], []
        for number, shard in enumerate(_shards(map(index.add, pages), _LETTERS_IN_A_SHARD)):
            first_pages.append(index.count - len(shard))
            yield f"{_FOLDER}/pages-{number}.js", script_giving(shard)
        for number, shard in enumerate(_shards(index.terms(), _POSTINGS_IN_A_SHARD)):
            first_terms.append(shard[0][0])
            yield f"{_FOLDER}/terms-{number}.js", script_giving(shard)
    directory = {"count": index.count, "pages": first_pages, "terms": first_terms}
    yield f"{_FOLDER}/directory.js", script_giving(directory | {"simplified": _simplified() if index.has_han else {}})


def _shards(entries: Iterable[tuple[Any, int]], room: int) -> Iterator[list[Any]]:
    shard, size = [], 0
    for entry, its_size in entries:
        shard.append(entry)
        if (size := size + its_size) >= room:
            yield shard
            shard, size = [], 0
    if shard:
        yield shard


def _simplified() -> dict[str, str]:
    return {old: new for old in map(chr, _HAN) if (new := words.simplified(old)) != old}


class _Index:
    """A browser has no stemmer, so each word as it is written is a term too, which names its stem."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db, self._lengths = db, array("I")
        self._postings: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))  # page, count, page, count…
        self._stems: dict[str, str] = {}
        self._held, self.has_han = 0, False
        self._boxes = Recent[int](_BOXES_COUNTED)  # how many pages have had each
        db.execute("CREATE TABLE terms (key BLOB, postings BLOB, stem TEXT)")

    @property
    def count(self) -> int:
        return len(self._lengths)

    def add(self, page: Findable) -> tuple[list[str], int]:
        """Gives what a result shows of it, and the size of that."""
        counts, asides = Counter[str](), "\n".join(filter(self._is_own, page.asides))
        for text, weight in (
            (page.text, _TEXT),
            ("\n".join(page.headings), _HEADING),
            (page.title, _TITLE),
            (asides, _ASIDE),
        ):
            for word, times in Counter(words.words(text)).items():
                for token in self._tokens(word):
                    counts[token] += times * weight
        for token, times in counts.items():
            self._postings[token].extend((self.count, times))
        self._lengths.append(counts.total())
        self._held += len(counts)
        if self._held > _POSTINGS_HELD:
            self._store()
        shown = [page.href, page.url, page.title, " ".join(f"{page.text} {asides}"[:_LONGEST_TEXT].split())]
        return shown, sum(map(len, shown))

    def _is_own(self, aside: str) -> bool:
        """A footer that most pages have is found only on the first few."""
        key = str(hash(without_stamps(aside)))
        self._boxes.put(key, pages := (self._boxes.get(key) or 0) + 1)
        return pages < max(FEWEST_PAGES, self.count / 2)

    def _tokens(self, word: str) -> Iterable[str]:
        tokens = words.word_tokens(word)
        if not word.isascii() and words.is_unspaced(word):
            self.has_han = True
            return tokens
        if tokens and (written := words.folded(word)) != tokens[0]:
            self._stems[written] = tokens[0]
        return chain(tokens, words.identifier_parts(word))

    def _store(self) -> None:
        """Keys are in UTF-16, so that they sort as JavaScript's strings do."""
        postings = ((term.encode("utf-16-be"), found.tobytes(), None) for term, found in self._postings.items())
        stems = ((term.encode("utf-16-be"), b"", stem) for term, stem in self._stems.items())
        self._db.executemany("INSERT INTO terms VALUES (?, ?, ?)", chain(postings, stems))
        self._postings.clear()
        self._stems.clear()
        self._held = 0

    def terms(self) -> Iterator[tuple[list[Any], int]]:
        """In order: [term, its stem or "", the gap to each page that has it and its weight there], and a size."""
        self._store()
        lengths = np.array(self._lengths or [1], float)
        damping = _TEXT * _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths / max(lengths.mean(), 1))
        for key, group in groupby(self._db.execute("SELECT * FROM terms ORDER BY key, rowid"), lambda row: row[0]):
            rows = list(group)
            pages, counts = np.frombuffer(b"".join(row[1] for row in rows), np.uint32).reshape(-1, 2).T
            weights = np.ceil(_STEPS * counts / (counts + damping[pages])).astype(int)
            postings = np.column_stack([np.diff(pages.astype(int), prepend=0), weights]).ravel().tolist()
            yield [key.decode("utf-16-be"), next((row[2] for row in rows if row[2]), ""), postings], len(pages) + 3
