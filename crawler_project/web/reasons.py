"""Every reason why a URL is not saved. The codes are stored in the catalogue."""

from enum import StrEnum
from typing import NamedTuple

from crawler_project.web.language import deferred, gettext


class Reason(StrEnum):
    """A code, with its meaning and the setting that changes the outcome."""

    meaning: str
    setting: str

    def __new__(cls, code: str, meaning: str = "", setting: str = "") -> "Reason":
        member = str.__new__(cls, code)
        member._value_, member.meaning, member.setting = code, meaning, setting
        return member

    SCOPE = "scope", "outside the scope", "INCLUDE_PREFIXES"
    OFFSITE_ASSET = "offsite-asset", "an asset on another site", "OFFSITE_ASSETS"
    EXCLUDED_PREFIX = "excluded-prefix", "under an excluded prefix", "EXCLUDE_PREFIXES"
    EXCLUDED_PATTERN = "excluded-pattern", "matches an excluded pattern", "EXCLUDE_PATTERNS"
    DEPTH = "depth", "too many links from a seed", "MAX_DEPTH"
    TYPE = "type", "a media type that is not kept", "ACCEPT_TYPE"
    NOT_ASSET = "not-asset", "used as an asset, but a page", "INCLUDE_PREFIXES"
    ROBOTS = "robots", "disallowed by robots.txt", "ROBOTSTXT_OBEY"
    PRIVATE = "private-address", "at a private address", "ALLOW_PRIVATE_ADDRESSES"
    SCHEME = "scheme", "not http or https"
    INVALID = "invalid", "not a valid URL"
    URL_LENGTH = "url-length", "the URL is too long", "URLLENGTH_LIMIT"
    SIZE = "size", "the body is too large", "DOWNLOAD_MAXSIZE"
    SITEMAP_SIZE = "sitemap-size", "the sitemap is too large", "MAX_SITEMAP_SIZE"
    LINK_COUNT = "link-count", "has more links than are followed", "MAX_LINKS_PER_PAGE"
    NESTING = "trap-nesting", "a path that repeats itself", "MAX_PATH_REPEATS"
    RELATIVE = "trap-relative", "a relative link that nests without end", "MAX_PATH_REPEATS"
    CHAIN = "trap-chain", "at the end of an endless chain of links", "MAX_LINK_CHAIN"
    VARIANTS = "trap-variants", "one of too many queries on one path", "MAX_QUERY_VARIANTS"
    FAMILY = "trap-family", "one of too many URLs of one shape", "MAX_URL_FAMILY"
    QUERY_TRAP = "trap-breeding", "a query that only grows, or keeps giving what we have", "MAX_QUERY_REPEATS"
    PUSHED = "trap-history", "one of too many addresses that a script gave its page"
    PLAINLY = "read-plainly", "too large to parse, so read plainly"
    ACTION = "script-action", "only a script leads there, and it may act"  # in crawls of format 3 and earlier
    ACTS = "action", "a link that may change something on the site", "FOLLOW_ACTIONS"
    VIEW = "view", "another view of what the crawl gets anyway", "FOLLOW_VIEWS"
    SHELL = "empty-shell", "looks like an empty shell that scripts fill; RENDER=auto runs them", "RENDER"
    WRITTEN_LINKS = "written-links", "a script writes links that were not followed; RENDER=auto runs it", "RENDER"
    FIRST_PAGE = "first-page", "a list that stops at page 1; RENDER_CLICK=auto turns its pages", "RENDER_CLICK"
    UNRENDERED = "render-failed", "the browser could not finish it", "RENDER_TIMEOUT"
    CUT_SHORT = "render-cut", "the browser stopped at a limit, so the page may have more"
    CALL_FAILED = "call-failed", "its scripts did not get their data"
    UNSENT = "unsent-call", "its scripts wanted to send a request that may change something", "FOLLOW_ACTIONS"
    UNPRESSED = "load-more", "has a “load more” button; RENDER_CLICK=auto presses it", "RENDER_CLICK"
    NO_SITEMAP = "no-sitemap", "no sitemap is there"
    WRONG_GUESS = "wrong-guess", "a script seemed to name a file, but none is there"
    NO_CONTENT = "no-content", "answered with no content"
    UNVERIFIED = "unverified", "the other side refused to say whether the link works"
    PLUGIN = "plugin", "refused by a plug-in"
    UNFOLLOWED = "plugin-link", "its link was refused by a plug-in"

    HTTP = "http-error", "answered with an error status"
    REDIRECT_LOOP = "redirect-loop", "redirects without end", "REDIRECT_MAX_TIMES"
    TIMEOUT = "timeout", "took too long", "DOWNLOAD_TIMEOUT"
    NETWORK = "network", "the connection failed", "RETRY_TIMES"
    DNS = "dns", "the host name was not found"
    CERTIFICATE = "certificate", "the certificate is not trusted", "DOWNLOAD_VERIFY_CERTIFICATES"
    HOST_DOWN = "host-down", "the host stopped answering", "OUTAGE_WAIT"
    LONG_WAIT = "long-wait", "the host asked for too long a wait", "MAX_HOST_WAIT"
    ROBOTS_DOWN = "robots-unavailable", "robots.txt could not be read", "ROBOTSTXT_OBEY"
    SAME_ANSWER = "same-answer", "it turned into an answer that is not its own", "ALLOW_SAME_ANSWER"
    HELD_BACK = "held-back", "the answer does not look like the page, so it was held back", "ALLOW_SAME_ANSWER"
    BOT_CHECK = "bot-check", "the site gave a bot check in place of the page"
    SOFT_404 = "soft-404", "the page now says that it is not there", "ALLOW_SAME_ANSWER"
    LOGIN_WALL = "refusal", "the site gave a sign-in form or a refusal in place of the page"
    WRITE = "write-error", "its file could not be written"
    ERROR = "error", "a component raised an exception"
    SETS_COOKIE = "sets-cookie", "a redirect that sets a cookie"


PASS_BY_HAND = deferred(
    "The crawl does not solve bot checks. Pass it yourself with `sitecrawl login URL`, or ask the site's owner."
)
ANSWERED_AS_ACTION = "it was requested, and answered as an action does"  # a detail of ACTS

# Decided from the URL, its depth and its roles alone, so a better path or wider settings undo them.
BY_RULE = frozenset({
    Reason.SCOPE, Reason.OFFSITE_ASSET, Reason.EXCLUDED_PREFIX, Reason.EXCLUDED_PATTERN, Reason.DEPTH,
    Reason.NESTING, Reason.CHAIN, Reason.VARIANTS, Reason.FAMILY, Reason.URL_LENGTH,
})  # fmt: skip

# A summary leaves these out, since nothing is missing for them.
UNREMARKABLE = (Reason.SETS_COOKIE, Reason.NO_SITEMAP, Reason.WRONG_GUESS)

# What CHECK_LINKS requests all the same.
OUTSIDE = (Reason.SCOPE, Reason.OFFSITE_ASSET)

# A URL refused for one of these is not checked for being an action or a view. One refused by another rule is checked,
# because that rule may allow it later in the run.
BEFORE_ACTIONS = frozenset({Reason.SCHEME, Reason.INVALID, Reason.EXCLUDED_PREFIX, Reason.EXCLUDED_PATTERN, *OUTSIDE})

# These came with a response, or in place of one. When their setting changes, only asking again can undo them.
BY_ANSWER = frozenset({
    Reason.TYPE, Reason.SIZE, Reason.ROBOTS, Reason.ROBOTS_DOWN, Reason.PRIVATE, Reason.CERTIFICATE,
    Reason.SITEMAP_SIZE, Reason.LINK_COUNT, Reason.SAME_ANSWER, Reason.SHELL, Reason.UNPRESSED, Reason.UNSENT,
    Reason.HELD_BACK, Reason.WRITTEN_LINKS, Reason.FIRST_PAGE,
})  # fmt: skip

# Decided from the page that holds the link, so a link from another page undoes them.
BY_SOURCE = frozenset({
    Reason.UNFOLLOWED, Reason.RELATIVE, Reason.QUERY_TRAP, Reason.ACTION, Reason.ACTS, Reason.VIEW, Reason.PUSHED,
})  # fmt: skip

# Remarks on a file that was saved all the same.
UNFINISHED = (Reason.UNRENDERED, Reason.CALL_FAILED, Reason.UNSENT, Reason.CUT_SHORT, Reason.UNPRESSED)
UNFOLLOWED_LINKS = (Reason.WRITTEN_LINKS, Reason.FIRST_PAGE)  # the file itself is whole
NOTES = frozenset({Reason.LINK_COUNT, Reason.PLAINLY, Reason.SHELL, *UNFINISHED, *UNFOLLOWED_LINKS})


class Cause(NamedTuple):
    reason: Reason
    detail: str | None = None

    def __str__(self) -> str:
        meaning = gettext(self.reason.meaning)
        return f"{meaning} ({self.detail})" if self.detail else meaning
