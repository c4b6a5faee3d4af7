"""Runs the app on loopback."""

import logging
import socket
from collections.abc import Callable

import waitress

from crawler_project.errors import CrawlError
from crawler_project.export.unique import copies_in
from crawler_project.search.asking import Asker
from crawler_project.search.index import Index
from crawler_project.search.passages import SIZE
from crawler_project.search.tables import edition
from crawler_project.serve.app import create_app
from crawler_project.serve.token import guard
from crawler_project.store.meter import Meter
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.system.sockets import cause_of

_THREADS = 8  # a browser opens six connections for a page's images


def serve(
    open_catalogue: Callable[[], Catalogue], port: int, progress: Meter, *, size: int = SIZE, model: str | None = None
) -> None:
    """Returns on Ctrl-C. The port is taken first, so that a refusal does not come after a long wait."""
    with open_catalogue() as catalogue:
        listener = _listen(port)
        asker = Asker(catalogue.folder, size, copies_in, model)
        index = Index(catalogue.folder)
        index.read_fresh(catalogue, edition, progress)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request waits
    app = create_app(index, open_catalogue, asker)
    query = guard(app, catalogue.folder)
    server = waitress.create_server(app, sockets=[listener], threads=_THREADS)
    print(f"Serving at http://127.0.0.1:{listener.getsockname()[1]}/{query} (Ctrl-C stops it)", flush=True)
    server.run()


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = cause_of(error.errno or 0)
        raise CrawlError(f"Cannot listen on port {port}: {cause}. Choose another with --port.") from None
