"""Each host's template, learnt from a sample of its pages when it is first needed."""

import math
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue, Record, Version
from crawler_project.store.texts import work
from crawler_project.store.texts.cache import Cache, Key
from crawler_project.store.texts.version import VERSION
from crawler_project.store.texts.work import FAILURE_SECONDS, seconds_for
from crawler_project.system.pool import Failed, Job, Pool
from crawler_project.text.template import FEWEST_PAGES, learn_template

_SAMPLE = 24  # pages of a host, drawn by URL, so that the sample hardly changes as the site grows
_EARLIER_RUNS = 5  # the sample is also read as it was before each of the latest runs that changed it


class Template(NamedTuple):
    fingerprints: frozenset[int] = frozenset()
    digest: str = ""


class Templates:
    def __init__(self, catalogue: Catalogue, cache: Cache, pool: Pool) -> None:
        self._catalogue, self._cache, self._pool = catalogue, cache, pool
        self._by_host: dict[str, Template] = {}

    def of(self, host: str) -> Template:
        if host not in self._by_host:
            found = self._settled(host)
            digest = blake2b(work.packed_numbers(found), digest_size=8).hexdigest() if found else ""
            self._by_host[host] = Template(found, digest)
        return self._by_host[host]

    @cached_property
    def _samples(self) -> dict[str, list[int]]:
        return corpus.samples(self._catalogue, _SAMPLE)

    def _settled(self, host: str) -> frozenset[int]:
        """Keeps the stored template while it covers the newly learnt one, since a change means rereading every page."""
        sample = list(filter(None, map(self._catalogue.by_id, self._samples.get(host, ()))))
        learnt = self.learn(sample) if len(sample) >= FEWEST_PAGES else frozenset()
        pages, stored = self._cache.template(host)
        if pages >= len(sample) and learnt <= (known := work.unpacked_numbers(stored)):
            return known
        self._cache.put_template(host, len(sample), work.packed_numbers(learnt))
        return learnt

    def learn(self, sample: list[Record]) -> frozenset[int]:
        """Learns from current and earlier versions, so that a changed banner is removed from both."""
        histories = [self._catalogue.versions(record) for record in sample]
        runs = sorted({version.replaced for history in histories for version in history} - {0})[-_EARLIER_RUNS:]
        states = [sample, *([_before(run, history) for history in histories] for run in runs)]
        prints = self._fingerprints({_digest(record): record for state in states for record in state})
        return frozenset().union(*(learn_template(prints[_digest(record)] for record in state) for state in states))

    def _fingerprints(self, records: dict[str, Record]) -> dict[str, frozenset[int]]:
        found = {digest: self._cache.get(_key(digest)) for digest in records}
        missing = [records[digest] for digest, value in found.items() if value is None]
        with closing(self._pool.run_all(work.read_fingerprints, self._jobs(missing), len(missing))) as read:
            for digest, result in read:
                found[digest] = value = b"" if isinstance(result, Failed) else result
                self._cache.put(_key(digest), value, FAILURE_SECONDS if isinstance(result, Failed) else math.inf)
        return {digest: work.unpacked_numbers(value or b"") for digest, value in found.items()}

    def _jobs(self, records: list[Record]) -> Iterator[Job[str]]:
        for record in records:
            if source := self._catalogue.source(record):
                yield Job(_digest(record), (source,), len(source.body), seconds_for(source))


def _before(run: int, history: list[Version]) -> Record:
    """The copy that a page had when that run began. `history` starts with the current one."""
    return next((version for version in reversed(history) if version.replaced >= run), history[0]).record


def _digest(record: Record) -> str:
    return record.as_seen.sha256 or ""


def _key(digest: str) -> Key:
    return Key("fingerprints", digest, f"{VERSION}.1")  # under the bare version, a failure may be stored for ever
