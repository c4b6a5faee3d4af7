"""The requests and answers in an archive, and which of them a replay is to have.

A replay tool gives whichever answer is nearest in time. So one that the crawl did not accept, such as a sign-in form
or a 503 before the retry, would take the place of the page.
"""

import gzip
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

from warcio.recordloader import ArcWarcRecord

from crawler_project.export.warc import parsed_head
from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.records import State
from crawler_project.store.warc_files import warc_date, warc_digest, whole_records
from crawler_project.web.media import declared_type

_REVISIT = "warc/revisit"


@dataclass(slots=True, eq=False)
class Exchange:
    """An answer's record, and the records after it that belong to it."""

    url: str
    date: str
    status: int
    mime: str
    digest: str
    is_usable: bool  # a replay can do nothing with a part of a body, or a 304 that refers to none
    offset: int
    length: int  # of the answer's record
    end: int = 0  # of the last record
    method: str = "GET"
    request_type: str = ""
    request_body: bytes = b""

    @property
    def is_fault(self) -> bool:
        """Whether the status is an error about the client or the server, such as 403 or 503, and not about the URL."""
        return self.status >= 400 and self.status not in (404, 410)


def read_exchanges(warc: BinaryIO) -> list[Exchange]:
    exchanges: list[Exchange] = []
    requests: list[tuple[Exchange, int]] = []
    warc.seek(0)
    for offset, length, head in whole_records(warc):
        record = parsed_head(head)
        if record.rec_type in ("response", "revisit"):
            exchanges.append(_exchange(record, offset, length))
        elif record.rec_type == "request" and record.http_headers.protocol != "GET":
            requests.append((exchanges[-1], offset))
        if record.rec_type != "warcinfo":
            exchanges[-1].end = offset + length
    for exchange, offset in requests:  # a body may be longer than the head that the scan gives
        warc.seek(offset)
        record = parsed_head(gzip.decompress(warc.read(exchange.end - offset)))
        exchange.method, exchange.request_body = record.http_headers.protocol, record.raw_stream.read()
        exchange.request_type = record.http_headers["Content-Type"] or ""
    return exchanges


def _exchange(record: ArcWarcRecord, offset: int, length: int) -> Exchange:
    fields, http, is_revisit = record.rec_headers, record.http_headers, record.rec_type == "revisit"
    code = "200" if is_revisit else http.get_statuscode() if http else ""  # a 304's revisit has no head
    mime = _REVISIT if is_revisit else declared_type((http and http["Content-Type"]) or "")
    status = int(code) if code.isdecimal() else 0
    is_usable = status not in (0, 206, 304) and not fields["WARC-Truncated"]
    url, date, digest = fields["WARC-Target-URI"], fields["WARC-Date"], fields["WARC-Payload-Digest"]
    return Exchange(url, date, status, mime, digest, is_usable, offset, length)


def to_replay(exchanges: Iterable[Exchange], catalogue: Catalogue) -> Iterator[Exchange]:
    runs = sorted(warc_date(started_at) for (started_at,) in catalogue.db.query("SELECT started_at FROM runs"))
    by_request = defaultdict(list)
    for exchange in sorted(exchanges, key=lambda exchange: exchange.date):
        if exchange.is_usable:
            by_request[exchange.method, exchange.url, exchange.request_body].append(exchange)
    for (method, url, _), answers in by_request.items():
        answers = [answer for answer in answers if not answer.is_fault] or answers
        yield from _accepted(answers, catalogue.by_url(url), runs) if method == "GET" and answers[1:] else answers


def _accepted(answers: list[Exchange], record: Record | None, runs: list[str]) -> list[Exchange]:
    """Of a URL's answers, oldest first: the saved copy, the versions before it, and its move or removal since."""
    if not (record and record.sha256):
        return _last_of_each_run(answers, runs)
    # A WARC record's digest is of the body as it was sent, which may be compressed.
    digests = {warc_digest(record.sha256), *(record.archived or "").split()[2:3]}
    if not (copies := [answer for answer in answers if answer.digest in digests and answer.status < 300]):
        return _last_of_each_run(answers, runs)
    # A revisit shows that the crawl had kept that body, and it cannot be replayed without it.
    digests |= {answer.digest for answer in answers if answer.mime == _REVISIT}
    kept = [answer for answer in answers if answer.digest in digests and answer.status < 300]
    taken = {bisect(runs, answer.date) for answer in kept}
    since = bisect(runs, max((copy.date for copy in copies if copy.mime != _REVISIT), default=""))
    earlier = [a for a in answers if a.status < 300 and (run := bisect(runs, a.date)) < since and run not in taken]
    has_left = record.state in (State.GONE, State.REDIRECT) and answers[-1].status >= 300
    return kept + _last_of_each_run(earlier, runs) + (answers[-1:] if has_left else [])


def _last_of_each_run(answers: list[Exchange], runs: list[str]) -> list[Exchange]:
    """Keeps each run's last answer. A run repeats a request only if it rejected the earlier answer."""
    return list({bisect(runs, answer.date): answer for answer in answers}.values())
