"""The process pool: its order, its limits, and what it leaves alone in its caller."""

import os
import subprocess
import sys
import time
from contextlib import closing
from operator import call
from pathlib import Path

import psutil
import pytest

from crawler_project.system import pool_worker
from crawler_project.system.pool import Failed, Job, Pool

OVERRUN = Failed("it takes too much time or memory")


def results(*calls, seconds=60):
    with closing(Pool()) as pool:
        return [result for _, result in pool.run_all(call, [Job(None, each, 0, seconds) for each in calls], 1)]


def test_the_order_is_kept_and_closing_does_not_wait():
    pool, before = Pool(), set(psutil.Process().children())
    jobs = [Job("late", (3600,), 0, 0.01), Job("passed", None, 0, 0), Job("fine", (0,), 0, 60)]
    found = pool.run_all(time.sleep, [*jobs, Job("endless", (3600,), 0, 3600)], 100)
    late, (passed, _), fine = (next(found) for _ in jobs)
    assert (late, passed, fine) == (("late", OVERRUN), "passed", ("fine", None))
    pool.close()
    assert set(psutil.Process().children()) <= before


def test_a_job_that_fails_takes_no_other_with_it():
    assert results((os._exit, 1), (abs, -1), (int, "x"), (abs, -2)) == [OVERRUN, 1, Failed("ValueError"), 2]


def test_the_parent_ends_a_job_that_runs_wild():
    no_watchdog = "import faulthandler, re; faulthandler.cancel_dump_traceback_later(); re.match('(a*)*b', 'a' * 100)"
    assert results((exec, no_watchdog), (abs, -1), seconds=0.3) == [OVERRUN, 1]


def test_the_parent_ends_a_job_that_takes_too_much_memory(monkeypatch):
    monkeypatch.setattr(pool_worker, "MEMORY", 100_000_000)  # in the parent alone, as where the system sets no limit
    assert results((exec, "import time; held = b'x' * 150_000_000; time.sleep(3600)"), (abs, -1)) == [OVERRUN, 1]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux refuses the memory")
def test_linux_refuses_too_much_memory_at_once():
    assert results((bytearray, 2 * pool_worker.MEMORY)) == [Failed("it takes too much memory")]


def test_a_script_needs_no_main_guard_and_stays_the_main_module(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import sys\n"
        "from crawler_project.system.pool import Job, Pool\n"
        "main, seen = sys.modules['__main__'], set()\n"
        "sys.addaudithook(lambda *event: seen.add(sys.modules.get('__main__')))\n"
        "print(list(Pool().run_all(abs, [Job('a', (-1,), 0, 60)], 1)), seen == {main})\n"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(pool_worker.__file__).parents[2])}
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("[('a', 1)] True\n", "")
