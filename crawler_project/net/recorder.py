"""WARC=True: records each request and response as it crossed the network, without the user's secrets."""

import re
import time
from collections.abc import Iterable
from itertools import chain

from crawler_project.config.options import Options
from crawler_project.net.context import Reply, RequestContext
from crawler_project.net.credentials import Credentials
from crawler_project.net.lenient import Tap
from crawler_project.net.messages import as_pairs
from crawler_project.store.bodies import Bodies
from crawler_project.store.body import Body, off_reactor
from crawler_project.store.recent import Recent
from crawler_project.store.warc_files import (
    REDACTED,
    WarcRecord,
    may_hold_tokens,
    new_id,
    open_warc_files,
    redacted,
    warc_date,
    warc_digest,
)
from crawler_project.web import urls
from crawler_project.web.cookies import Storage
from crawler_project.web.redactor import Redactor

_PROFILE = "http://netpreserve.org/warc/1.1/revisit/"
_PROXYS_PASSWORD = re.compile(rb"(?<=\n)proxy-authorization:[^\n]*\n", re.I)


class Recorder:
    """A context's `archived` is the file, date, payload digest and URL of the record that has its body."""

    def __init__(self, options: Options, bodies: Bodies) -> None:
        about = {"robots": "obey" if options.robotstxt_obey else "ignore"}
        self._redactor = Redactor(Credentials(options).tokens) if options.has_session else None
        self.files = open_warc_files(options.output_dir, bodies, about | (REDACTED if self._redactor else {}))
        self._aliases: Recent[bool] = Recent(50_000)
        self.hide(options.cookies_file.storage if options.cookies_file else {})

    def hide(self, storage: Storage) -> None:
        """Learns the tokens that scripts keep in the browser's storage."""
        for items in (items for areas in storage.values() for items in areas.values()) if self._redactor else ():
            for name, value in items.items():
                self._cleared(f"{name}={value}".encode(errors="replace"))

    def has(self, archived: str | None) -> bool:
        return bool(archived and self.files.has(archived.split()[0]))

    async def record(self, context: RequestContext, tap: Tap, *, whole: bool, joined: bool) -> None:
        """Returns once the records are in their file."""
        assert context.reply
        if tap.fault:
            raise tap.fault
        reply, request = context.reply, context.request
        head, body = (_head_of(reply), reply.body) if joined else (tap.head, tap.chunks or reply.body)
        sent = self._redactor.head(tap.sent) if self._redactor else _PROXYS_PASSWORD.sub(b"", tap.sent)
        sent += self._cleared(request.body)
        head, cleared = await self._cleared_response(head, reply.body)
        url, body = self._cleared_url(urls.without_userinfo(request.url).partition("#")[0]), cleared or body
        date, digest = warc_date(time.time()), warc_digest(body.sha256)
        fields = {"WARC-Type": "response", "WARC-Record-ID": new_id(), "WARC-Target-URI": url, "WARC-Date": date}
        asked = _message(
            fields
            | {"WARC-Type": "request", "WARC-Record-ID": new_id(), "WARC-Concurrent-To": fields["WARC-Record-ID"]},
            sent,
        )
        fields["WARC-Payload-Digest"] = digest
        if not whole:
            fields["WARC-Truncated"] = "unspecified"
        if joined or cleared:
            fields["Sitecrawl-Note"] = "tokens removed" if cleared else "joined from several ranges"
        revisit = self._revisit(context, reply.status, digest)
        if revisit and reply.status == 304:
            # A replay would pass the 304 on to a browser that has no copy. With no head, it takes the earlier one.
            answered = [WarcRecord(fields | revisit, 0, ()), _note_of(fields, head)]
        else:
            answered = [_message(fields | revisit, head, None if revisit else body)]
        name = await off_reactor(answered[0].size * 4, self.files.append, [*answered, asked])
        if not revisit:
            context.archived = f"{name} {date} {digest} {url}"

    def _revisit(self, context: RequestContext, status: int, digest: str) -> dict[str, str]:
        if not (context.archived and self.has(context.archived)):
            return {}
        _, date, earlier, url = context.archived.split(maxsplit=3)
        if status != 304 and (status, digest) != (200, earlier):
            return {}
        return {
            "WARC-Type": "revisit", "WARC-Payload-Digest": earlier, "WARC-Refers-To-Target-URI": url,
            "WARC-Refers-To-Date": date,
            "WARC-Profile": _PROFILE + ("server-not-modified" if status == 304 else "identical-payload-digest"),
        }  # fmt: skip

    def record_aliases(self, aliases: Iterable[tuple[str, str]]) -> None:
        """Records a redirect from each link as written, with its tracking parameters, to the URL that was fetched."""
        for linked, sent in (map(self._cleared_url, pair) for pair in aliases):
            if not self._aliases.get(linked):
                self._aliases.put(linked, True)
                fields = {"WARC-Type": "response", "WARC-Target-URI": linked, "WARC-Date": warc_date(time.time())}
                fields |= {"WARC-Payload-Digest": warc_digest(Body().sha256), "Sitecrawl-Note": "never requested"}
                head = f"HTTP/1.1 307 Internal Redirect\r\nLocation: {sent}\r\nContent-Length: 0\r\n\r\n"
                self.files.append([_message(fields, head.encode())])

    def _cleared(self, text: bytes) -> bytes:
        return self._redactor.text(text) if self._redactor else text

    def _cleared_url(self, url: str) -> str:
        return self._redactor.url(url) if self._redactor else url

    async def _cleared_response(self, head: bytes, body: Body) -> tuple[bytes, Body | None]:
        """The body is None if it stays as it is."""
        if not self._redactor:
            return head, None
        if not may_hold_tokens(head, body.size):
            return self._redactor.head(head), None
        return await off_reactor(body.size * 16, redacted, self._redactor, head, body.read())


def _message(fields: dict[str, str], head: bytes, body: Body | None = None) -> WarcRecord:
    kind = "request" if fields["WARC-Type"] == "request" else "response"
    block = chain([head], body.pieces() if body else ())
    return WarcRecord(
        fields | {"Content-Type": f"application/http; msgtype={kind}"}, len(head) + (body.size if body else 0), block
    )


def _note_of(revisit: dict[str, str], head: bytes) -> WarcRecord:
    """A metadata record with the head of a 304 response. Replay tools do not index such records."""
    fields = {"WARC-Type": "metadata", "WARC-Concurrent-To": revisit["WARC-Record-ID"]}
    fields |= {name: revisit[name] for name in ("WARC-Target-URI", "WARC-Date")}
    block = b"Status-Line: " + head
    return WarcRecord(fields | {"Content-Type": "application/warc-fields"}, len(block), [block])


def _head_of(reply: Reply) -> bytes:
    lines = (f"{name}: {value}\r\n" for name, value in as_pairs(reply.headers) if name != "Transfer-Encoding")
    return "".join(["HTTP/1.1 200 OK\r\n", *lines, "\r\n"]).encode("latin-1")
