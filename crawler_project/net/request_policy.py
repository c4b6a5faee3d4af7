"""The one policy on whether a request may go. The scheduler asks it ahead of time, and `Admission` asks it always."""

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
    if verdict := Verdict(State.SKIPPED, cause) if cause else objection(host, url, robots=obeys_robots):
        return verdict
    return Signal.WAIT if obeys_robots and not host.knows_robots(url) else Signal.GO


def objection(host: Host, url: str, *, robots: bool) -> Verdict | None:
    """Why `url` is not to be requested, as far as is known of its host."""
    if host.given_up and time.monotonic() < host.given_up_until:
        return host.given_up
    if not (robots and host.knows_robots(url)):
        return None
    access = host.access[url[:5]]
    return access.verdict or (None if access.robots.allows(url) else _DISALLOWED)
