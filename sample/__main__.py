"""Serves the sample site on loopback and crawls it. Arguments go to `sitecrawl crawl site`."""

import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

_PORT = 8765  # the same each time, so that a second crawl is a refresh


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *arguments: object) -> None:
        pass


def main() -> int:
    handler = partial(_Quiet, directory=str(Path(__file__).parent / "site"))
    try:
        server = ThreadingHTTPServer(("127.0.0.1", _PORT), handler)
    except OSError:
        server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    seed = f"SEEDS=http://127.0.0.1:{server.server_port}/"
    line = [sys.executable, "-m", "crawler_project", "crawl", "site", "-s", seed, "-s", "HTTPPROXY_ENABLED=False"]
    with subprocess.Popen([*line, *sys.argv[1:]]) as crawl:
        try:
            return crawl.wait()
        except KeyboardInterrupt:  # the crawl has had it too
            return crawl.wait()


if __name__ == "__main__":
    sys.exit(main())
