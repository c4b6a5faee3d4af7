"""What a rendered page's request may carry of the user's session. The browser decides, and the middlewares obey."""

from dataclasses import dataclass, field
from enum import Enum, auto

from scrapy import Request

from crawler_project.web.cookies import Cookie

KEY = "browser_request"

Pair = tuple[bytes, bytes]  # a cookie's name and value


class Access(Enum):
    SAME_SITE = auto()  # all cookies, and the password
    CROSS_SITE = auto()  # to another site of the crawl: cookies with SameSite=None, and the password
    ANONYMOUS = auto()  # the request's credentials mode allows neither
    FOREIGN = auto()  # to a site that the crawl does not cover: not even the user's extra headers


@dataclass(slots=True)
class BrowserRequest:
    access: Access
    by_script: bool  # by `fetch` or XMLHttpRequest
    is_repeat: bool  # the page has sent this request before, and may be polling
    own: list[Pair]  # cookies that only the browser has, most of them set by scripts
    removed: set[bytes]  # names of the jar's cookies that scripts have deleted or replaced
    set_earlier: list[bytes] = field(default_factory=list)  # the Set-Cookie values of an answer that is replayed

    @property
    def uses_jar(self) -> bool:
        return self.access in (Access.SAME_SITE, Access.CROSS_SITE)

    def allows(self, cookie: Cookie) -> bool:
        """Whether the request may send this cookie of the jar's, or put it there."""
        return self.access == Access.SAME_SITE or (self.access == Access.CROSS_SITE and cookie.same_site == "None")

    def cookies(self, held: list[Cookie]) -> list[Pair]:
        """The cookies to send, given what the jar holds for the URL."""
        allowed = [cookie for cookie in held if self.allows(cookie)]
        hidden = {cookie.name for cookie in allowed if cookie.http_only}  # no script can replace these
        own = [pair for pair in self.own if pair[0] not in hidden]
        replaced = (self.removed - hidden) | {name for name, _ in own}
        return [(cookie.name, cookie.value) for cookie in allowed if cookie.name not in replaced] + own

    def headers(self, private: dict[str, str], request: Request) -> dict[str, str]:
        """Those of the user's private headers to send. A password gives way to the script's own token."""
        if self.access == Access.FOREIGN:
            return {}
        allowed = dict(private)
        if self.access != Access.SAME_SITE:
            allowed.pop("Cookie", None)
        is_password = allowed.get("Authorization", "").startswith("Basic ")
        if is_password and (self.access == Access.ANONYMOUS or "Authorization" in request.headers):
            del allowed["Authorization"]
        return allowed


def browser_request(request: Request) -> BrowserRequest | None:
    """None unless a rendered page made the request. Also works on a plug-in's copy of the request."""
    return request.meta.get(KEY)
