"""Runs the web app on loopback."""

import logging
import socket
from collections.abc import Callable

import waitress
from flask import Flask, Response

from crawler_project.errors import CrawlError
from crawler_project.search.index import Index
from crawler_project.search.passages import SIZE
from crawler_project.serve.app import create_app
from crawler_project.serve.guard import Guard, refusal
from crawler_project.serve.reader import Reader
from crawler_project.store.last_settings import is_private
from crawler_project.store.meter import Meter
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.system.sockets import cause_of
from crawler_project.web.language import gettext

_THREADS = 8  # a browser opens six connections for a page's images


def serve(
    open_catalogue: Callable[[], Catalogue], port: int, progress: Meter, *, size: int = SIZE, model: str | None = None
) -> None:
    """Returns on Ctrl-C. The port is taken first, so that a refusal does not come after a long wait."""
    with open_catalogue() as catalogue:
        listener = listen(port)
        index = Index(catalogue.folder, model)
        _ = index.embeddings  # likewise for a bad model
        index.read_fresh(catalogue, lambda ranker: None, progress, size)
    app, query = create_app(Reader(index, open_catalogue, size)), ""
    if is_private(catalogue.folder):
        query = f"?token={Guard(app).token}"
    else:
        app.before_request(lambda: _too_late() if is_private(catalogue.folder) else None)
    print(f"Serving at {address_of(listener)}{query} (Ctrl-C stops it)", flush=True)
    run(app, listener)


def _too_late() -> Response:
    return refusal(gettext("This crawl has signed in since `sitecrawl serve` began. Start that again, to get a token."))


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = cause_of(error.errno or 0)
        raise CrawlError(f"Cannot listen on port {port}: {cause}. Choose another with --port.") from None


def address_of(listener: socket.socket) -> str:
    return f"http://127.0.0.1:{listener.getsockname()[1]}/"


def run(app: Flask, listener: socket.socket) -> None:
    """Returns on Ctrl-C."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request waits
    waitress.create_server(app, sockets=[listener], threads=_THREADS).run()
