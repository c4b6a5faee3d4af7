"""The frontier's contract, the same on SQLite and PostgreSQL."""

import random
from collections import deque
from contextlib import ExitStack

import pytest

from crawler_project.store.backends.folder import open_for_crawl
from crawler_project.store.bodies import Bodies
from crawler_project.store.frontier.trade import Frontier
from crawler_project.store.records import Batch, Demand, HostUse, Offer, Outcome, State
from crawler_project.web.roles import PAGE, SEED
from tests.test_settings import read

ANY_HOST = HostUse(waiting=0, active=0, permitted=0, concurrency=4, delay=0.0, pause=0.0)


def url(number):
    return f"https://a.test/{'x' * number}"


@pytest.fixture
def join(any_crawl):
    with ExitStack() as cleanup:
        db = open_for_crawl(any_crawl.folder, any_crawl.database_url, cleanup)

        def join(**settings):
            frontier = Frontier(db, Bodies(any_crawl.folder), read(**settings).plan())
            frontier.join()
            return frontier

        yield join


def trade(frontier, offers=(), outcomes=(), *, idle=False):
    supply = frontier.exchange(Batch(list(offers), list(outcomes)), Demand({}, ANY_HOST, idle=idle))
    return supply, [task for tasks in supply.tasks.values() for task in tasks]


def test_a_url_is_handed_out_once_and_the_run_ends_only_when_it_is_settled(join):
    frontier = join()
    _, (task,) = trade(frontier, [Offer(url(0), 0, PAGE | SEED)] * 2)
    supply, tasks = trade(frontier, [Offer(url(0), 1, PAGE)], idle=True)
    assert not tasks and not supply.finished
    trade(frontier, outcomes=[Outcome(task, State.READ)], idle=True)
    supply, _ = trade(frontier, idle=True)
    assert supply.finished and (supply.progress.done, supply.progress.queued) == (1, 0)


def test_what_a_worker_leaves_undone_comes_back_and_a_retry_waits(join):
    first = join()
    _, (later, undone) = trade(first, [Offer(url(1), 1, PAGE), Offer(url(9000), 1, PAGE)])
    first.leave(Batch(outcomes=[Outcome(later, retry_in=600, attempts=1)]), Demand({}, ANY_HOST))
    second = join()
    supply, tasks = trade(second, idle=True)
    assert second.resumed and tasks == [undone] and not supply.finished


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
    _, held = trade(frontier, [Offer(url(0), 0, PAGE | SEED)])
    while held:
        task = held.pop(chance.choice([-1, chance.randrange(len(held))]))
        depth, links = task.depth + 1, graph[task.url]
        offers = [Offer(link, depth, PAGE, task.id, refusal=rules.refuse(link, depth, PAGE)) for link in links]
        held += trade(frontier, offers, [Outcome(task, State.READ, links=dict.fromkeys(links, PAGE))])[1]
        fetched.append(task.url)
    assert sorted(fetched) == sorted(name for name, depth in depths.items() if depth <= 5)
    assert {name: row.depth for name, row in any_crawl.rows().items()} == depths
