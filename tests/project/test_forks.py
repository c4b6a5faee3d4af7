"""The tests' own fork server: a forked command must be like a launched one."""

import os
import sys

import pytest

from tests.support.crawler import Process

pytestmark = pytest.mark.skipif(sys.platform != "linux" or "NO_FORK" in os.environ, reason="commands are not forked")

PROBE = """
import atexit, gc, json, os, signal, sys

class Last:
    def __del__(self, write=os.write):
        write(2, b"finalised")

last = Last()
atexit.register(print, "at exit", file=sys.stderr)
os.environ.pop("PYTEST_CURRENT_TEST", None)
state = [
    sys.argv, sys.path, os.getcwd(), dict(os.environ), os.getppid(), os.getsid(0) == os.getpid(), sys.stdin.read(),
    gc.isenabled(), [str(signal.getsignal(number)) for number in range(1, 16)],
]
print(json.dumps({"forked": "crawler_project.launch.process" in sys.modules, "hash": hash("a"), "state": state}))
sys.exit(7)
"""


@pytest.fixture
def probe(crawl):
    def run(**options):
        result = crawl.command("runspider", "probe.py", popen=options, status=7)
        assert result.log.endswith("at exit\nfinalised")
        return result.json()

    (crawl.work / "probe.py").write_text(PROBE)
    return run


@pytest.mark.parametrize("own_session", [False, True])
def test_a_forked_command_starts_and_ends_as_a_launched_one(probe, own_session):
    first, second, launched = (probe(fork=fork, start_new_session=own_session) for fork in (True, True, False))
    assert (first["forked"], second["forked"], launched["forked"]) == (True, True, False)
    assert first["state"] == second["state"] == launched["state"]
    assert first["hash"] != second["hash"] or "PYTHONHASHSEED" in os.environ


def test_so_does_a_line_of_code_with_a_variable_of_its_own(crawl):
    line, environment = [sys.executable, "-c", PROBE, "word"], crawl.environment | {"PGPASSWORD": "mine"}
    forked, launched = (Process(line, fork=fork, cwd=crawl.work, env=environment).finish(7) for fork in (True, False))
    assert forked.json()["forked"]
    assert forked.json()["state"] == launched.json()["state"]
    assert forked.log == launched.log


def test_what_would_change_an_import_gets_a_true_launch(probe, crawl):
    (crawl.work / "psycopg.py").touch()
    assert not probe()["forked"]
    (crawl.work / "psycopg.py").unlink()
    crawl.environment["SSL_CERT_FILE"] = os.devnull
    assert not probe()["forked"]
