"""OUTPUT_DIR/embeddings.db: the vector of each passage. They are costly, so they outlive the index."""

import logging
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from crawler_project.search.passages import Passage, body_of, trail_of
from crawler_project.search.ranking import Listing, Ranker
from crawler_project.store.meter import Meter
from crawler_project.system.files import sqlite_uri

logger = logging.getLogger(__name__)

_TABLES = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS vectors (model TEXT, digest INTEGER, vector BLOB NOT NULL, PRIMARY KEY (model, digest));
"""
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_BATCH = 16  # passages; an interrupted run loses no more
_WORTH_TELLING = 500  # passages
# The least familiarity with which a model is trusted. A question is short, so one rare word counts for much in it.
_KNOWN_TEXT, _KNOWN_QUESTION = 0.55, 0.3


class Embeddings:
    """Vectors are keyed by a digest of the passage's text, so a repeated passage is embedded only once."""

    def __init__(self, folder: Path, name: str) -> None:
        from crawler_project.search.model import load_model  # it needs an extra

        self._model = model = load_model(name)
        self._file = _File(folder.resolve() / "embeddings.db", model.digest)
        self._busy, self._edition = threading.Lock(), ""
        self._digests, self._places = np.zeros(0, np.int64), np.zeros(0, np.int64)
        self._vectors = np.zeros((0, model.dimensions), np.float32)  # in the order of `_digests`

    def knows(self, question: str, best_by_words: list[Passage]) -> bool:
        """Whether the model knows the language. If it does not, it ranks far worse than the words alone."""
        sample = "\n".join(map(_wording, best_by_words)) or question
        return self._model.familiarity(question) >= _KNOWN_QUESTION and self._model.familiarity(sample) >= _KNOWN_TEXT

    def similarity(self, ranker: Ranker, wanted: np.ndarray, question: str, progress: Meter) -> np.ndarray | None:
        """Each passage's similarity to the question, or None if another thread is busy. Embeds new `wanted` ones."""
        if not self._busy.acquire(timeout=1):
            return None
        try:
            if self._edition != ranker.listing.edition:
                self._load(ranker.listing)
            places, firsts = np.unique(self._places[wanted], return_index=True)
            lacking = np.asarray(~self._vectors.any(axis=1))[places]  # zeros stand for no vector
            if lacking.any():
                self._embed(ranker, places[lacking], np.flatnonzero(wanted)[firsts][lacking], progress)
            return (self._vectors @ self._model.of_question(question))[self._places]
        finally:
            self._busy.release()

    def _load(self, listing: Listing) -> None:
        earlier, vectors = self._digests, self._vectors
        self._digests, self._places = np.unique(listing.digests, return_inverse=True)
        self._vectors = np.zeros((len(self._digests), self._model.dimensions), np.float32)
        _, now, before = np.intersect1d(self._digests, earlier, return_indices=True)
        self._vectors[now] = vectors[before]
        places, unused = {digest: place for place, digest in enumerate(self._digests.tolist())}, []
        for digest, vector in self._file.read():
            if digest not in places:
                unused.append(digest)
            elif len(vector) == 2 * self._model.dimensions:
                self._vectors[places[digest]] = np.frombuffer(vector, np.float16)
        if len(unused) > 2 * len(places):  # keep some: a page or an earlier CHUNK_SIZE may come back
            self._file.remove(unused)
        self._edition = listing.edition

    def _embed(self, ranker: Ranker, places: np.ndarray, passages: np.ndarray, progress: Meter) -> None:
        if len(places) >= _WORTH_TELLING:
            logger.warning(
                "Embedding %s passages. This is done once; if it is stopped, it goes on next time.", f"{len(places):,}"
            )
        with progress(len(places), "Embedding") as advance:
            for start in range(0, len(places), _BATCH):
                batch = slice(start, start + _BATCH)
                texts = [_wording(ranker.passage(passage)) for passage in passages[batch]]
                vectors = np.array([self._model.of_passage(text) for text in texts], np.float16)
                self._vectors[places[batch]] = vectors
                self._file.add(zip(self._digests[places[batch]].tolist(), map(bytes, vectors), strict=True))
                advance(len(texts))


def _wording(passage: Passage) -> str:
    return "\n".join([*trail_of(passage), *(line for block in body_of(passage) for line in block.plain_lines)])


class _File:
    """One model's stored vectors. Database errors are not raised, and a corrupt file is deleted and rebuilt."""

    def __init__(self, path: Path, model: str) -> None:
        self._path, self._model, self._has_warned = path, model, False

    def read(self) -> Iterator[tuple[int, bytes]]:
        if not self._path.exists():
            return
        # Only an immutable file can be read in a folder that cannot be written.
        mode = "mode=rw" if os.access(self._path.parent, os.W_OK) else "immutable=1"
        with self._faults(), closing(sqlite3.connect(f"{sqlite_uri(self._path)}?{mode}", uri=True)) as db:
            yield from db.execute("SELECT digest, vector FROM vectors WHERE model = ?", (self._model,))

    def add(self, vectors: Iterable[tuple[int, bytes]]) -> None:
        self._write("REPLACE INTO vectors VALUES (?, ?, ?)", vectors)

    def remove(self, digests: list[int]) -> None:
        self._write("DELETE FROM vectors WHERE model = ? AND digest = ?", zip(digests))

    def _write(self, sql: str, rows: Iterable[tuple[object, ...]]) -> None:
        with self._faults(), closing(sqlite3.connect(self._path)) as db, db:
            db.executescript(_TABLES)
            db.executemany(sql, ((self._model, *row) for row in rows))

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE and os.access(self._path.parent, os.W_OK):
                for suffix in ("", "-wal", "-shm"):
                    Path(f"{self._path}{suffix}").unlink(missing_ok=True)
            elif not self._has_warned:
                self._has_warned = True
                logger.warning("Embeddings cannot be kept in %s: %s.", self._path, error)
