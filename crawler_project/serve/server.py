"""Runs the app on loopback. A token keeps a signed-in crawl from the machine's other users."""

import logging
import secrets
import socket
from collections.abc import Callable
from hmac import compare_digest
from pathlib import Path

import waitress
from flask import Flask, Response, request

from crawler_project.errors import CrawlError
from crawler_project.search.index import Index
from crawler_project.search.passages import SIZE
from crawler_project.serve.app import create_app
from crawler_project.store.last_settings import is_private
from crawler_project.store.meter import Meter
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.system.sockets import cause_of

_THREADS = 8  # a browser opens six connections for a page's images

_REFUSAL = "This copy is private. Open the address that `sitecrawl serve` printed, with its token.\n"
_TOO_LATE = (
    "This crawl has signed in since `sitecrawl serve` began. Start that again, to get an address with a token.\n"
)


def serve(
    open_catalogue: Callable[[], Catalogue], port: int, progress: Meter, *, size: int = SIZE, model: str | None = None
) -> None:
    """Returns on Ctrl-C. The port is taken first, so that a refusal does not come after a long wait."""
    with open_catalogue() as catalogue:
        listener = _listen(port)
        index = Index(catalogue.folder, model)
        _ = index.embeddings  # likewise for a bad model
        index.read_fresh(catalogue, lambda ranker: None, progress, size)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request waits
    app = create_app(index, open_catalogue, size)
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


def guard(app: Flask, folder: Path) -> str:
    """Requires a token for a signed-in crawl. Returns the query string for the first visit, which sets a cookie."""
    token = secrets.token_urlsafe(24) if is_private(folder) else None
    cookie = f"sitecrawl-{secrets.token_hex(4)}"  # servers on other ports share the browser's cookies

    def is_token(given: str | None) -> bool:
        return bool(token and given and compare_digest(given.encode(errors="replace"), token.encode()))

    @app.before_request
    def check() -> Response | None:
        if is_token(request.cookies.get(cookie)) or is_token(request.args.get("token")):
            return None
        if token or is_private(folder):
            return Response(_REFUSAL if token else _TOO_LATE, 403, mimetype="text/plain")
        return None

    @app.after_request
    def remember(response: Response) -> Response:
        if token and is_token(request.args.get("token")):
            response.set_cookie(cookie, token, httponly=True, samesite="Lax")
        return response

    return f"?token={token}" if token else ""
