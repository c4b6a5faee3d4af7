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
    is_repeat: bool  # the page has had an answer to it, and hopes for another
    own: list[Pair]  # cookies that only the browser has, most of them set by scripts
    removed: set[bytes]  # names of the jar's cookies that scripts have deleted or replaced
    set_earlier: list[bytes] = field(default_factory=list)  # the Set-Cookie values of an answer that is replayed

    def allows(self, cookie: Cookie) -> bool:
        return self.access == Access.SAME_SITE or (self.access == Access.CROSS_SITE and cookie.same_site == "None")

    def cookies(self, held: list[Cookie]) -> list[Pair]:
        """Those to send, given what the jar holds for the URL."""
        replaced = self.removed | {name for name, _ in self.own}
        return [(c.name, c.value) for c in held if self.allows(c) and c.name not in replaced] + self.own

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
    """It stays with the request even if a plug-in replaces that with a copy."""
    return request.meta.get(KEY)
