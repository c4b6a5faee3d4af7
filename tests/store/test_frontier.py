"""The frontier's contract, the same on SQLite and PostgreSQL."""

import random
import time
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count
from threading import Event

import pytest

from crawler_project.store.backends.folder import open_for_crawl
from crawler_project.store.folder_bodies import FolderBodies
from crawler_project.store.frontier import leases
from crawler_project.store.frontier.worker import Frontier
from crawler_project.store.records import Batch, Candidate, Copy, HostUse, LeaseRequest, Outcome, State
from crawler_project.web.roles import PAGE, SEED
from tests.config.test_settings import read
from tests.support.crawler import Crawler, wait_until

ANY_HOST = HostUse(waiting=0, active=0, permitted=0, concurrency=4, delay=0.0, pause=0.0)


def url(number):
    return f"https://a.test/{'x' * number}"


@pytest.fixture
def join(any_crawl):
    with ExitStack() as cleanup:
        db = open_for_crawl(any_crawl.folder, any_crawl.database_url, cleanup)

        def join(**settings):
            frontier = Frontier(db, FolderBodies(any_crawl.folder), read(**settings).plan())
            frontier.join()
            return frontier

        yield join


def sync(frontier, candidates=(), outcomes=(), *, idle=False):
    lease = frontier.sync(Batch(list(candidates), list(outcomes)), LeaseRequest({}, ANY_HOST, idle=idle))
    return lease, [task for tasks in lease.tasks.values() for task in tasks]


def test_a_url_is_handed_out_once_and_the_run_ends_only_when_it_is_settled(join):
    frontier = join()
    _, (task,) = sync(frontier, [Candidate(url(0), 0, PAGE | SEED)] * 2)
    lease, tasks = sync(frontier, [Candidate(url(0), 1, PAGE)], idle=True)
    assert not tasks
    assert not lease.finished
    sync(frontier, outcomes=[Outcome(task, State.READ)], idle=True)
    lease, _ = sync(frontier, idle=True)
    assert lease.finished
    assert (lease.progress.done, lease.progress.queued) == (1, 0)


def test_what_a_worker_leaves_undone_comes_back_and_a_retry_waits(join):
    first = join()
    _, (later, undone) = sync(first, [Candidate(url(1), 1, PAGE), Candidate(url(9000), 1, PAGE)])
    first.leave(Batch(outcomes=[Outcome(later, retry_in=600, attempts=1)]), LeaseRequest({}, ANY_HOST))
    second = join()
    lease, tasks = sync(second, idle=True)
    assert second.resumed
    assert tasks == [undone]
    assert not lease.finished


@pytest.mark.parametrize("seed", range(5))
def test_depths_are_shortest_paths_in_whatever_order_pages_arrive(join, any_crawl, seed):
    chance, frontier = random.Random(seed), join(MAX_DEPTH=5)
    graph = {url(n): [url(m) for m in chance.sample(range(120), 2)] for n in range(120)}
    depths, line = {url(0): 0}, deque([url(0)])
    while line and depths[source := line.popleft()] <= 5:
        for target in graph[source]:
            if target not in depths:
                depths[target] = depths[source] + 1
                line.append(target)

    rules, fetched = read(MAX_DEPTH=5).plan().rules, []
    _, held = sync(frontier, [Candidate(url(0), 0, PAGE | SEED)])
    while held:
        task = held.pop(chance.choice([-1, chance.randrange(len(held))]))
        depth, links = task.depth + 1, graph[task.url]
        candidates = [Candidate(link, depth, PAGE, task.id, cause=rules.refuse(link, depth, PAGE)) for link in links]
        held += sync(frontier, candidates, [Outcome(task, State.READ, links=dict.fromkeys(links, PAGE))])[1]
        fetched.append(task.url)
    assert sorted(fetched) == sorted(name for name, depth in depths.items() if depth <= 5)
    assert {name: row.depth for name, row in any_crawl.rows().items()} == depths


@pytest.fixture
def connect():
    """Gives a worker with a connection of its own."""
    with ExitStack() as cleanup:

        def connect(crawl, **settings):
            db = open_for_crawl(crawl.folder, crawl.database_url, cleanup)
            frontier = Frontier(db, FolderBodies(crawl.folder), read(**settings).plan())
            frontier.join()
            return frontier

        yield connect


class Killed(Exception):
    pass


def kill_at(frontier, statement):
    """The worker dies before that statement, in whichever transaction it falls."""
    query, statements = frontier.db.query, count(1)

    def dying(*arguments):
        if next(statements) == statement:
            raise Killed
        return query(*arguments)

    frontier.db.query = dying


def read_page(task, links, rules):
    depth = task.depth + 1
    candidates = [Candidate(link, depth, PAGE, task.id, cause=rules.refuse(link, depth, PAGE)) for link in links]
    copy = Copy("text/html", "[]", f"files/{task.url}", len(task.url), task.url, 2e9, None, 0, None)
    return candidates, Outcome(task, State.SAVED, copy=copy, links=dict.fromkeys(links, PAGE), content_type="text/html")


def work(frontier, graph, chance, settings):
    """Settles what it holds in any order, a few at a time, until the run ends."""
    rules, held, candidates, outcomes = (
        read(**settings).plan().rules,
        [],
        [Candidate(next(iter(graph)), 0, PAGE | SEED)],
        [],
    )
    with suppress(Killed):
        while True:
            lease, tasks = sync(frontier, candidates, outcomes, idle=not held)
            if lease.finished:
                return
            held += tasks
            time.sleep(0 if held else 0.02)
            chance.shuffle(held)
            pages = [read_page(task, graph.get(task.url, ()), rules) for task in held[:6]]
            held, candidates, outcomes = held[6:], [o for found, _ in pages for o in found], [o for _, o in pages]
    db = frontier.db
    db.transact(lambda: db.query("UPDATE workers SET expires = 0 WHERE id = ?", frontier.worker))


def result_of(db):
    """All but the ids, the order, and which members of a family got its places."""
    links = "SELECT s.url, t.url FROM links JOIN entries AS s ON s.id = source JOIN entries AS t ON t.id = target"
    return {
        "depths": dict(db.query("SELECT url, depth FROM entries")),
        "rows": sorted(db.query("SELECT url, state, reason, due, worker, path FROM urls WHERE url NOT LIKE '%n=%'")),
        "members": Counter(db.query("SELECT reason, due FROM entries WHERE url LIKE '%n=%'")),
        "links": sorted(db.query(links)),
        "families": db.query("SELECT * FROM families"),
        "counts": db.query("SELECT queued, done, failed, bytes FROM runs ORDER BY id"),
    }


@pytest.mark.parametrize("seed", range(2))
def test_workers_that_overlap_and_die_get_what_one_worker_gets(connect, postgres, tmp_path, seed):
    chance, settings = random.Random(seed), {"MAX_DEPTH": 5, "MAX_QUERY_VARIANTS": 40}
    names = [f"https://a.test/{''.join(chr(97 + int(digit)) for digit in str(n))}" for n in range(200)]
    graph = {name: chance.sample(names, 3) for name in names}
    for name in list(graph[names[0]]):
        graph[name] += [f"https://a.test/list?n={chance.randrange(100, 200)}" for _ in range(30)]
    alone, together = Crawler(tmp_path / "alone"), Crawler(tmp_path / "together", postgres.url)
    one = connect(alone, **settings)
    for _run in ("the first crawl", "a refresh"):
        work(one, graph, chance, settings)
        workers = [connect(together, **settings) for _ in range(6)]
        for worker in workers[2:]:
            kill_at(worker, chance.randrange(30, 200))
        with ThreadPoolExecutor(len(workers)) as threads:
            list(threads.map(lambda w: work(w, graph, random.Random(w.worker), settings), workers, timeout=120))
        assert result_of(workers[0].db) == result_of(one.db)
        assert one.db.value("SELECT members FROM families") == 40
        one.join()


def test_a_batch_is_written_while_another_worker_has_the_lock(connect, shared_crawl):
    first, second, third = (connect(shared_crawl) for _ in range(3))
    _, (task,) = sync(first, [Candidate(url(0), 0, PAGE | SEED)])
    candidates, outcome = read_page(task, [url(1), url(2)], read().plan().rules)
    written = (
        "SELECT count(DISTINCT relation) FROM pg_locks WHERE mode = 'RowExclusiveLock'"
        " AND relation IN ('entries'::regclass, 'captures'::regclass, 'links'::regclass)"
    )
    with ThreadPoolExecutor(1) as thread:

        def hold_the_lock():
            leases.lock(second.db)
            settling = thread.submit(sync, first, candidates, [outcome])
            wait_until(lambda: third.db.value(written) == 3)
            assert not settling.done()
            return settling

        _, tasks = second.db.transact(hold_the_lock).result()
    assert [task.url for task in tasks] == [url(1), url(2)]


@pytest.mark.parametrize("has_the_lock", [True, False])
def test_a_worker_that_stalls_within_a_statement_is_cut_off(connect, shared_crawl, has_the_lock):
    stalled, other = connect(shared_crawl), connect(shared_crawl)
    _, held = sync(stalled, [Candidate(url(0), 0, PAGE | SEED)])
    other.db.query("UPDATE workers SET expires = 0 WHERE id = ?", stalled.worker)
    asleep, awake = Event(), Event()

    def stall():
        if not asleep.is_set():
            leases.hold(stalled.db, stalled.worker)
            if has_the_lock:
                leases.lock(stalled.db)
            with stalled.db._db.cursor().copy("COPY links (source, target, kind) FROM STDIN") as copy:
                asleep.set()
                awake.wait(90)
                copy.write_row((1, 1, 1))

    with ThreadPoolExecutor(1) as thread:
        stalling = thread.submit(stalled.db.transact, stall)
        try:
            asleep.wait(60)
            wait_until(lambda: sync(other)[1] == held)
        finally:
            awake.set()
        stalling.result()
    assert sync(stalled)[0].lease_lost
    assert not other.db.query("SELECT * FROM links")


def test_a_worker_that_is_dismissed_before_it_claims_takes_nothing(connect, shared_crawl, monkeypatch):
    late, other = connect(shared_crawl), connect(shared_crawl)
    commit = late._commit

    def then_dismissed(work):
        result = commit(work)
        other.db.transact(lambda: leases.dismiss(other.db, [late.worker]))
        return result

    monkeypatch.setattr(late, "_commit", then_dismissed)
    assert not sync(late, [Candidate(url(0), 0, PAGE | SEED)])[1]
    assert sync(other)[1]
