"""The one policy on whether a request may go. The scheduler asks it of its own, and `Admission` of all others."""

import time
from enum import Enum, auto

from crawler_project.net.host import Host, Verdict
from crawler_project.policy.rules import Rules
from crawler_project.store.records import State
from crawler_project.web.reasons import Cause, Reason

_DISALLOWED = Verdict(State.SKIPPED, Cause(Reason.ROBOTS))


class Signal(Enum):
    GO = auto()  # as soon as the host's pace allows
    WAIT = auto()  # until robots.txt has been read
    HOLD = auto()  # until another request of the host is settled, which puts the host in line again


Decision = Signal | Verdict  # a verdict refuses


def judge(url: str, host: Host, rules: Rules, *, obeys_robots: bool) -> Decision:
    cause = rules.form.refuse(url, 0, 0) or rules.exclude.refuse(url, 0, 0)
    return Verdict(State.SKIPPED, cause) if cause else judge_by_host(url, host, obeys_robots=obeys_robots)


def judge_by_host(url: str, host: Host, *, obeys_robots: bool) -> Decision:
    """For a URL that the rules have let through: whether its host is given up, and what its robots.txt says."""
    if host.given_up and time.monotonic() < host.given_up_until:
        return host.given_up
    if not obeys_robots:
        return Signal.GO
    if not host.knows_robots(url):
        return Signal.WAIT
    access = host.access[url[:5]]
    return access.verdict or (Signal.GO if access.robots.allows(url) else _DISALLOWED)
