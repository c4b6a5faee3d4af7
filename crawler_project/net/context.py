"""The request context: all our state for a request, in one object under one key of its `meta`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from hashlib import sha256
from typing import NamedTuple

from scrapy import Request
from scrapy.http import Headers, Response

from crawler_project.store.bodies import Bodies
from crawler_project.store.body import Body

KEY = "crawl_context"


class Purpose(StrEnum):
    PAGE = "page"
    ASSET = "asset"
    SITEMAP = "sitemap"
    ROBOTS = "robots"
    PROBE = "probe"  # whether a host is up, or for a seed's cookie
    CHECK = "check"  # whether a link that leaves the scope works
    LOGIN = "login"  # the user has named the form, so no rule stands in the way, and nothing records it
    SESSION = "session"  # whether the crawl is still signed in
    VISITOR = "visitor"  # what a page is like without the session
    BROWSER = "browser"
    PLUGIN = "plug-in"


class Reply(NamedTuple):
    """An answer as the handler receives it, before any middleware. Its body grows until the download ends."""

    status: int
    headers: Headers
    body: Body


@dataclass(slots=True, eq=False)
class RequestContext:
    purpose: Purpose
    request: Request = field(repr=False)
    booked: bool = False  # the scheduler has already taken the host's next turn for it
    judged: str | None = None  # the URL that the scheduler has just let through the rules and robots.txt
    bodies: Bodies | None = None  # takes a large body; without it, the body stays in memory
    is_parsed: bool = True  # the body will be read into memory, so the lower size limit applies
    can_go_on: bool = False  # the download failed but made progress, so the next try can resume it
    archived: str | None = None  # where the WARC files have the earlier copy, and then this one
    read_at_most: int = 0  # bytes; a longer body is truncated, not refused
    silence: float | None = None  # seconds for which the host may send nothing
    started: float = 0.0  # when it was admitted
    elapsed: float | None = None  # seconds from admission to the end of the download
    reply: Reply | None = None
    on_stall: Callable[[], object] | None = None  # called once it has waited unusually long for an answer
    presented: float = 0.0  # when it was given its credentials and cookies

    def __post_init__(self) -> None:
        self.request.meta[KEY] = self

    @property
    def is_judged(self) -> bool:
        return self.request.url == self.judged

    def forget_reply(self) -> None:
        if self.reply:
            self.reply.body.discard()
        self.reply = None

    def body_of(self, response: Response) -> Body:
        """The body that was received, unless a plug-in has put another in the response."""
        if self.reply:
            body, data = self.reply.body, response.body
            if (not data or sha256(data).hexdigest() == body.sha256) if body.file else data == body.read():
                return body
        return Body.of(response.body)

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        """A plug-in may copy or store a request's meta; the context holds for the original alone."""
        return type(None), ()


def context_of(request: Request) -> RequestContext | None:
    """None for a plug-in's new request, even one that copies the meta of ours."""
    context = request.meta.get(KEY)
    return context if context and context.request is request else None
