"""What passes between a crawl and its catalogue."""

import json
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from crawler_project.policy.rules import Rules
from crawler_project.policy.traps import Budgets
from crawler_project.web import media
from crawler_project.web.reasons import Cause

SERVED, RENDERED = "served", "rendered"  # the kinds of capture
SCREENSHOT = "screenshot"  # a third kind, which only a rendered page has


class State(StrEnum):
    """What last became of a URL. A URL is in the frontier while its `due` is set, whatever its state."""

    QUEUED = "queued"  # never settled
    SAVED = "saved"
    READ = "read"  # fetched for its links, but not kept
    CHECKED = "checked"  # it lies outside the scope, and works
    REDIRECT = "redirect"
    BROKEN = "broken"  # a lasting fault, such as 404
    GONE = "gone"  # 404 or 410 after it was saved; the copy stays
    FAILED = "failed"  # a passing fault, such as a time-out
    SKIPPED = "skipped"


class Limits(NamedTuple):
    pages: int | None
    bytes: int | None


@dataclass(frozen=True)
class Plan:
    """What a run is to do. Workers of one run must agree on `description`."""

    rules: Rules
    budgets: Budgets
    description: dict[str, Any]
    max_redirects: int = 20
    only_new: bool = False
    settings: dict[str, Any] = field(default_factory=dict)  # more that a run records; workers may differ in these
    versions: int = 0  # earlier bodies kept of each URL
    allow_same_answer: bool = False
    may_be_cut_short: bool = False  # by a limit of time or size, and then few saved pages should lack their assets
    shared_limits: Limits | None = None  # for all of the run's workers together


@dataclass(slots=True)
class Candidate:
    """A URL met by the crawl: to be fetched, unless it has a `cause`."""

    url: str
    depth: int
    roles: int
    parent: int | None = None
    href: str | None = None
    hops: int = 0  # redirects in a row that led here
    lastmod: float | None = None
    listed: bool = False  # it comes from a sitemap
    cause: Cause | None = None
    stored: bool = False  # deltafetch has it already: leave it as it is
    link_kind: str | None = None  # set if only the response can show whether the link triggers an action


class Task(NamedTuple):
    """A URL taken from the frontier, with what is known of its saved copy."""

    id: int
    url: str
    host: str
    href: str | None
    depth: int
    roles: int
    rank: int
    hops: int
    attempts: int
    path: str | None
    size: int | None
    sha256: str | None
    headers: str | None
    referrer: str | None
    variant: str | None = None
    title: str | None = None
    dom_sha256: str | None = None
    archived: str | None = None
    read_as: str | None = None
    score: int | None = None
    link_kind: str | None = None
    content_type: str | None = None


class Copy(NamedTuple):
    """A capture whose file is in place. The fields are columns of `captures`."""

    content_type: str
    headers: str
    path: str
    size: int
    sha256: str
    fetched_at: float
    title: str | None
    noindex: int
    fields: str | None
    status: int = 200
    kind: str = SERVED
    anchors: str | None = None
    variant: str | None = None  # a digest of the request's headers that `Vary` names
    archived: str | None = None  # the WARC record that has its body
    description: str | None = None  # empty if a page has none
    language: str | None = None


@dataclass(slots=True)
class Outcome:
    """What became of a task. With no `state` it goes back to the frontier."""

    task: Task
    state: State | None = None
    cause: Cause | None = None
    status: int | None = None
    elapsed: float | None = None
    content_type: str | None = None
    location: str | None = None
    href: str | None = None  # the spelling that the server wants, when it redirects a URL to itself
    copy: Copy | None = None
    links: dict[str, int] | None = None  # None leaves the stored links
    retry_in: float = 0.0
    attempts: int | None = None
    texts: dict[str, str] | None = None  # of the links that have one
    fragments: dict[str, str] | None = None  # of the links that have any, a line for each
    answer: str | None = None  # a fingerprint, equal for responses that look the same to a reader
    dom: Copy | None = None  # with `copy`, if the page was rendered
    read_as: str | None = None  # a digest of what the links were read from, and how
    has_stored_links: bool = False  # `links` came from the catalogue, and stay as they are
    screenshot: Copy | None = None  # with `dom`
    loses_text: bool = False  # it has much less text than the copy it replaces, which is therefore pinned
    # Used instead of `answer` when the main text was replaced: the digests of the new words and of the old text.
    swap: tuple[str, str] | None = None


@dataclass
class Spent:
    """What counts towards MAX_PAGES, MAX_BYTES and MAX_TIME."""

    settled: int = 0
    pages: int = 0
    files: int = 0
    bytes: int = 0
    seconds: float = 0.0

    def add(self, outcome: Outcome) -> None:
        self.settled += 1
        self.pages += outcome.links is not None and outcome.content_type in media.HTML
        if outcome.copy:
            self.files += 1
            if outcome.copy.sha256 != outcome.task.sha256:  # what a refresh finds unchanged is not saved again
                self.bytes += sum(copy.size for copy in (outcome.copy, outcome.dom, outcome.screenshot) if copy)


class AbsentPage(NamedTuple):
    """What a host answers in place of 404 for a page that does not exist: a redirect, or a page."""

    host: str
    location: str | None
    size: int = 0
    answer: str | None = None  # its fingerprint
    title: str | None = None


@dataclass
class Batch:
    """Work done since the last commit. A page's candidates come with its outcome or before it."""

    candidates: list[Candidate] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    moves: list[tuple[str, str]] = field(default_factory=list)  # the seeds' redirects
    dead_hosts: dict[str, tuple[State, Cause]] = field(default_factory=dict)
    sessions: list[str] = field(default_factory=list)  # seeds that set a cookie, which every process must fetch
    absent_pages: list[AbsentPage] = field(default_factory=list)
    robots: dict[str, str] = field(default_factory=dict)  # by origin, the lines of its robots.txt that hold for us
    imports: list[tuple[str, str, str]] = field(default_factory=list)  # host, name and URL, from its import maps
    query_repeats: Counter[str] = field(default_factory=Counter)  # suspect links, by path
    noise: list[tuple[str, str]] = field(default_factory=list)  # a URL, and its lines that change with each request
    acted: list[tuple[str, str]] = field(default_factory=list)  # a kind of link, and its URL that answered as an action

    def __bool__(self) -> bool:
        return any(vars(self).values())


class HostUse(NamedTuple):
    """One worker's use of one host."""

    waiting: int  # tasks held but not started
    active: int
    permitted: int  # connections
    concurrency: int
    delay: float
    pause: float  # seconds until it may be asked again


@dataclass
class LeaseRequest:
    """What a worker holds and wants. `unknown` stands for the hosts that it has yet to meet."""

    hosts: dict[str, HostUse]
    unknown: HostUse
    assets_only: bool = False
    idle: bool = False  # it has sent its seeds and has nothing in hand
    closed: tuple[str, ...] = ()  # hosts that it no longer asks


class Permit(NamedTuple):
    connections: int
    pause: float


@dataclass
class Progress:
    queued: int = 0
    done: int = 0
    failed: int = 0
    bytes: int = 0


@dataclass
class Lease:
    """The frontier's answer to a lease request."""

    progress: Progress
    tasks: dict[str, list[Task]] = field(default_factory=dict)
    drained: set[str] = field(default_factory=set)  # hosts with nothing more that is due
    permits: dict[str, Permit] | None = None  # None: this worker is the only one there can be
    moves: list[tuple[str, str]] = field(default_factory=list)
    lease_lost: bool = False  # drop every task: other workers may have them
    busy: bool = False  # ask again at once
    exhausted: bool = False  # nothing that the lease request asked for is left, now or later
    finished: bool = False
    sessions: list[str] = field(default_factory=list)
    spent: Spent | None = None  # by the whole run, if its limits are shared
    acting_kinds: dict[str, str] = field(default_factory=dict)  # link kind: the URL that proved it an action


class Met(NamedTuple):
    """What the dupefilter asks about a URL."""

    url: str
    id: int
    run: int
    depth: int
    roles: int
    state: str
    reason: str | None = None


class Known(NamedTuple):
    """What deltafetch asks about a URL."""

    url: str
    run: int
    depth: int
    roles: int
    state: str
    due: float | None
    path: str | None
    size: int | None
    fetched_at: float | None
    lastmod: float | None
    status: int | None
    reason: str | None = None


def header_pairs(stored: str | None) -> list[tuple[str, str]]:
    """A `headers` column as (name, value) pairs, each byte one Latin-1 character."""
    return [(name, value) for name, value in json.loads(stored or "[]")]


def header(stored: str | None, name: str) -> str:
    """The last value of one header in a `headers` column; empty if it is absent."""
    return next((v for n, v in reversed(header_pairs(stored)) if n.lower() == name.lower()), "")
