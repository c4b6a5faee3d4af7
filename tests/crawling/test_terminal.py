"""What a person sees."""

import contextlib
import os
import subprocess
import sys

from tests.support.server import Reply, page, tree
from tests.support.system import not_on_windows


@not_on_windows("there are no pseudo-terminals")
def test_a_terminal_gets_the_scope_a_live_bar_and_a_summary(crawl, serve):
    site = serve(tree(30) | {"/p29.html": page("/\x1b]0;title\x07")}, delay=0.1)
    screen, device = os.openpty()
    line = [sys.executable, "-m", "scrapy", "crawl", "site", "-s", f"SEEDS={site.url()}", "-s", "DOWNLOAD_DELAY=0"]
    environment = crawl.environment | {"TERM": "xterm", "COLUMNS": "100"}
    shown = b""
    with subprocess.Popen(line, cwd=crawl.work, env=environment, stdout=device, stderr=device):
        os.close(device)
        with contextlib.suppress(OSError):
            while data := os.read(screen, 4096):
                shown += data
    os.close(screen)
    for part in ("Scope: 127.0.0.1", "queued, 0 failed", "━", "Saved: 30 pages", "1 broken", "Next:  scrapy report\r"):
        assert part.encode() in shown
    assert b"INFO" not in shown
    assert b"\x1b]0;" not in shown


def test_elsewhere_progress_is_plain_log_lines(crawl, serve):
    log = crawl(serve({"/": page("/slow"), "/slow": Reply(delay=1.5)}), LOGSTATS_INTERVAL=0.25).log
    assert "INFO: 2 done, 1 queued, 0 failed" in log
    assert "\x1b" not in log
