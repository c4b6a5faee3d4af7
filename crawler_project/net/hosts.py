"""Politeness: a host is handed only the task that it may take now, so a slow one holds up no other."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Container, Coroutine, Iterable
from operator import attrgetter
from typing import Any

from crawler_project.config.options import Options
from crawler_project.net.host import Host, Verdict
from crawler_project.net.pace import Pace, is_static
from crawler_project.net.request_policy import Decision, Signal, judge_by_host
from crawler_project.store.recent import Recent
from crawler_project.store.records import Lease, LeaseRequest, Outcome, Permit, Task

_IDLE_HOSTS_KEPT = 2000  # with their robots.txt
_FIRST_TASKS = 4  # each host's first tasks get priority, so that the waits for dead hosts begin early and overlap

Job = Callable[[Host, str], Coroutine[Any, Any, None]]  # work for one host, given a URL of it


class Hosts:
    """`settle` takes the outcome of a task that is not to be requested; `wake` says that `take` may give one.

    `read_robots` and `open_session` run, where there is need, before a host gets its first task. A URL that is
    `answered` already costs its host no turn.
    """

    def __init__(
        self, options: Options, settle: Callable[[Outcome], None], wake: Callable[[], None],
        read_robots: Job | None = None, open_session: Job | None = None, answered: Container[str] = (),
    ) -> None:  # fmt: skip
        self._options, self._settle, self._wake = options, settle, wake
        self.read_robots, self.open_session = read_robots, open_session
        self.answered = answered
        self._busy: dict[str, Host] = {}
        self._idle: Recent[Host] = Recent(_IDLE_HOSTS_KEPT)
        self._line: deque[Host] = deque()
        self._newcomers: deque[Host] = deque()  # hosts still within their _FIRST_TASKS; served before `_line`
        self._unknown = self._new("").use(0.0)._replace(permitted=0)
        self.sessions: dict[str, str] = {}  # by host, a seed that gave another process a cookie
        self.wants_tasks = False  # some host could use tasks that the frontier may have

    def _new(self, name: str) -> Host:
        pace = Pace(self._options, name)
        return Host(name, pace, pace.concurrency)

    def get(self, name: str) -> Host:
        host = self._busy.get(name)
        if host is None:
            host = self._busy[name] = self._idle.get(name) or self._new(name)
        return host

    def any_held(self) -> bool:
        return any(host.tasks for host in self._busy.values())

    def expect(self, name: str) -> None:
        """Notes that the next commit adds a URL of this host."""
        host = self._busy.get(name)
        if host is None or host.running_low:
            self.wants_tasks = True
        if host:
            host.drained = False

    def add(self, name: str, tasks: Iterable[Task]) -> None:
        host = self.get(name)
        host.tasks = deque(sorted([*host.tasks, *tasks], key=attrgetter("rank")))
        if host.timer:  # a new task may belong to a lane that is free
            host.timer.cancel()
            host.timer = None
        self.line_up(host)

    def line_up(self, host: Host) -> None:
        if host.tasks and not (host.listed or host.timer):
            host.listed = True
            (self._newcomers if host.handed_out < _FIRST_TASKS else self._line).append(host)

    def take(self, judge: Callable[[Task, Host], Decision] | None = None) -> tuple[Task, Host] | None:
        """The next task that may start, with one of its host's connections set aside for it."""
        while line := self._newcomers or self._line:
            host = line.popleft()
            host.listed = False
            task = self._next_of(host, time.monotonic(), judge or self._judge_by_host)
            if host.running_low and not host.drained:
                self.wants_tasks = True
            if task:
                host.active += 1
                host.handed_out += 1
                self.line_up(host)
                return task, host
        return None

    def _judge_by_host(self, task: Task, host: Host) -> Decision:
        return judge_by_host(task.url, host, obeys_robots=self._options.robotstxt_obey)

    def _next_of(self, host: Host, now: float, judge: Callable[[Task, Host], Decision]) -> Task | None:
        while host.tasks and host.has_room:
            turn = self._next_turn(host, now)
            task = host.tasks[0]
            if isinstance(decision := judge(task, host), Verdict):
                self._settle(Outcome(host.tasks.popleft(), *decision))
            elif decision is Signal.HOLD:
                host.is_held = True
                break
            elif (task.href or task.url) in self.answered:
                return host.tasks.popleft()
            elif now < turn:
                host.timer = asyncio.get_running_loop().call_later(turn - now, self._resume, host)
                break
            elif decision is Signal.WAIT:
                host.note_referrer(task)
                self.read_robots_of(host, task.url)
            elif self.open_session and host.name in self.sessions:
                self.run_job(host, self.open_session(host, self.sessions.pop(host.name)))
            else:
                host.pace.started(now, static=host.pace.has_static_lane and is_static(task))
                return host.tasks.popleft()
        return None

    @staticmethod
    def _next_turn(host: Host, now: float) -> float:
        """When the host's first task may start. If a task of the other lane may start sooner, it becomes the first."""
        pace, tasks = host.pace, host.tasks
        if not pace.has_static_lane:
            return pace.not_before()
        static = is_static(tasks[0])
        turn, other_turn = pace.not_before(static=static), pace.not_before(static=not static)
        if max(now, other_turn) < turn and (other := next((t for t in tasks if is_static(t) != static), None)):
            tasks.remove(other)
            tasks.appendleft(other)
            return other_turn
        return turn

    def read_robots_of(self, host: Host, url: str) -> asyncio.Task[None]:
        assert self.read_robots
        return self.run_job(host, self.read_robots(host, url))

    def _resume(self, host: Host) -> None:
        host.timer = None
        self.line_up(host)
        self._wake()

    def release(self, host: Host) -> None:
        host.active -= 1
        self.line_up(host)

    def run_job(self, host: Host, job: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Starts `job`. The host gets no task until the job ends."""

        def ended(task: asyncio.Task[None]) -> None:
            host.job = None
            self.line_up(host)
            self._wake()

        host.job = asyncio.create_task(job)
        host.job.add_done_callback(ended)
        return host.job

    def cancel_jobs(self) -> None:
        for host in self._busy.values():
            if host.job:
                host.job.cancel()

    def remove_tasks(self, unwanted: Callable[[Task], bool]) -> list[Task]:
        return [task for host in self._busy.values() for task in self._remove(host, unwanted)]

    @staticmethod
    def _remove(host: Host, unwanted: Callable[[Task], bool]) -> list[Task]:
        # A task with no id is a plug-in's own request, which the frontier does not hold.
        removed = [task for task in host.tasks if task.id and unwanted(task)]
        host.tasks = deque(task for task in host.tasks if not (task.id and unwanted(task)))
        return removed

    def lease_request(self) -> LeaseRequest:
        now = time.monotonic()
        uses = {name: host.use(now) for name, host in self._busy.items()}
        for name, use in uses.items():
            if not (use.waiting or use.active or use.pause):
                self._idle.put(name, self._busy.pop(name))
        self.wants_tasks = False
        return LeaseRequest(uses, self._unknown)

    def receive(self, lease: Lease) -> None:
        for name, tasks in lease.tasks.items():
            self.add(name, tasks)
        for name, host in self._busy.items():
            if name in lease.tasks or name in lease.drained:
                host.drained = name in lease.drained
            if lease.permits is not None and name in lease.permits:
                self._permit(host, lease.permits[name])

    def _permit(self, host: Host, permit: Permit) -> None:
        host.permitted = permit.connections
        host.pace.pause(time.monotonic() + permit.pause if permit.pause else 0.0)
        if permit.connections:
            self.line_up(host)
        else:  # it is another worker's turn
            for task in self._remove(host, lambda task: True):
                self._settle(Outcome(task))
