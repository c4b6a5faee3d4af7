"""What the seeds' answers mean for the whole crawl: a redirect moves the scope, and a cookie opens a session."""

from crawler_project.crawling.worker import Worker
from crawler_project.dupefilter import BloomDupeFilter
from crawler_project.net.hosts import Hosts
from crawler_project.policy.rules import Rules
from crawler_project.web import urls
from crawler_project.web.roles import SEED


class Seeds:
    """Notes what this process sees, and learns what earlier processes and other workers saw."""

    def __init__(self, worker: Worker, rules: Rules, hosts: Hosts, dupefilter: BloomDupeFilter) -> None:
        self._worker, self._rules, self._hosts, self._dupefilter = worker, rules, hosts, dupefilter
        self._moves: set[tuple[str, str]] = set()
        self._sessions: set[str] = set()
        self.learn(worker.moves, worker.frontier.sessions)

    def redirected(self, source: str, target: str) -> None:
        if (source, target) not in self._moves:
            self._worker.batch.moves.append((source, target))
            self.learn([(source, target)], [])

    def set_cookie(self, seed: str) -> None:
        if seed not in self._sessions:
            self._sessions.add(seed)
            self._worker.batch.sessions.append(seed)

    def learn(self, moves: list[tuple[str, str]], sessions: list[str]) -> None:
        for move in moves:
            if move not in self._moves:
                self._moves.add(move)
                self._rules.scope.scope.move(*move)
                self._dupefilter.forget()
        for seed in sessions:
            if seed not in self._sessions and not self._rules.refuse(seed, 0, SEED):
                self._sessions.add(seed)
                self._hosts.sessions.setdefault(urls.host_of(seed), seed)
