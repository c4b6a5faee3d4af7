"""Resumes an interrupted download with a Range request, but never joins parts of two different files."""

import asyncio
import re

from scrapy.exceptions import ResponseDataLossError
from scrapy.http import Headers

from crawler_project.net.context import Reply
from crawler_project.net.messages import as_headers, as_pairs, declared_length, header_text
from crawler_project.store.bodies import Bodies
from crawler_project.store.body import IN_MEMORY, Body

OVERLAP = 1024  # bytes that are asked for again, to see that the rest fits what we have
_CONTENT_RANGE = re.compile(r"\s*bytes[ =](\d{1,18})-\d+/(\d{1,18})")


def _validator(headers: Headers) -> str:
    """If-Range takes no weak ETag."""
    etag = header_text(headers, "ETag")
    return etag if etag and not etag.startswith("W/") else header_text(headers, "Last-Modified")


class Resumption:
    """One try at one URL."""

    def __init__(self, bodies: Bodies, url: str) -> None:
        self._bodies, self._url = bodies, url
        self._partial = bodies.partial(url) if bodies.may_have_partials else None
        self._earlier: Reply | None = None
        self._had, self._trusted, self._dropped = 0, True, False
        self.length = -1  # of the whole file, once this try has resumed an earlier one

    async def load(self) -> None:
        if self._partial and self._partial.exists() and (found := await asyncio.to_thread(self._partial.load)):
            note, body = found
            self._had, self._trusted = body.size, note["trusted"]
            if self._trusted and body.size > OVERLAP:
                self._earlier = Reply(200, as_headers(note["headers"]), body)

    def ask(self, headers: Headers) -> Headers:
        """The request's headers, for the rest of the file if we have its start."""
        if not self._earlier:
            return headers
        rest = Headers({name: values for name, values in headers.items() if not name.startswith(b"If-")})
        validator, start = _validator(self._earlier.headers).encode("latin-1"), self._earlier.body.size - OVERLAP
        rest.update({"Range": f"bytes={start}-", "If-Range": validator})
        return rest

    def answers_range(self, status: int) -> bool:
        return self._earlier is not None and status in (206, 416)

    def go_on(self, headers: Headers, overlap: bytes) -> Reply:
        """Returns the earlier reply, with its partial body. Raises if this response does not continue that body."""
        assert self._earlier
        assert self._partial
        _, first, body = self._earlier
        span = _CONTENT_RANGE.match(header_text(headers, "Content-Range"))
        same = all(
            headers.get(name, first.get(name)) == first.get(name)
            for name in ("ETag", "Last-Modified", "Content-Encoding")
        )
        fits = span and int(span[1]) == body.size - OVERLAP and declared_length(first) in (-1, int(span[2]))
        if not (span and same and fits and len(overlap) == OVERLAP and body.ends_with(overlap)):
            self._partial.begin({"trusted": False})
            self._dropped = True
            raise ResponseDataLossError("the server's range does not fit what we have")
        self.length = int(span[2])
        return self._earlier

    def new_body(self, status: int, headers: Headers) -> Body:
        def draft() -> str:
            private = self._bodies.draft()
            self._partial = self._partial or self._bodies.partial(self._url)
            can_go_on = status == 200 and self._trusted and _validator(headers)
            return (can_go_on and self._partial.begin({"trusted": True, "headers": as_pairs(headers)})) or private

        return Body(draft)

    def interrupted(self, body: Body | None) -> bool:
        """Keeps the partial body. Returns whether the next try can do better than this one."""
        if body and body.file and body.file.endswith(".partial"):
            body.close()
            body.placed = True
        if self._partial:
            self._partial.release()
        return self._dropped or bool(body and body.placed and body.size > self._had + IN_MEMORY)

    def ended(self, reply: Reply | None) -> None:
        """Call when the body is complete or unwanted. After an error status, an earlier part stays for the next try."""
        if not self._partial:
            return
        if self._partial.is_held and not (reply and reply.status >= 400):
            self._partial.finish(reply.body if reply else None, self._bodies.draft())
        self._partial.release()
