"""Puts the library's routes and each crawl's together, for their owner alone."""

import secrets
import shutil
import tempfile
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread
from typing import Any

from flask import Flask, Response, abort, g, request

from crawler_project.errors import BadSetting, CrawlError, cannot_write
from crawler_project.serve import reading, server
from crawler_project.serve.app import bare_app
from crawler_project.serve.guard import Guard, is_same, refusal
from crawler_project.serve.library import crawl_routes, export_routes, library_routes
from crawler_project.serve.library.library import Library
from crawler_project.serve.pages import redirect
from crawler_project.store.backends.folder import holds_a_crawl
from crawler_project.system.files import take_lock
from crawler_project.web.language import gettext

_OWN = ".sitecrawl-app"  # in the library's folder: the lock, and temporary files
_LARGEST_FORM = 1 << 20  # bytes


def run_app(library: Library, port: int, *, opens_browser: bool) -> None:
    """Returns on Ctrl-C, once the crawls have stopped."""
    listener, stop = server.listen(port), Event()
    with _taken(library.folder):
        app, guard = create_app(library)
        print(f"{server.address_of(listener)}?token={guard.token}")
        print(f"Open that address in a browser. The copies are in {library.folder}. Ctrl-C stops the app.", flush=True)
        if opens_browser:  # a browser in the terminal would not return
            address = f"{server.address_of(listener)}?token={guard.invitation()}"
            Thread(target=webbrowser.open, args=[address], daemon=True).start()
        Thread(target=library.watch, args=[stop], daemon=True).start()
        server.run(app, listener)
        stop.set()
        library.stop()


@contextmanager
def _taken(folder: Path) -> Iterator[None]:
    """Two apps would refresh each crawl twice. From now on, temporary files lie in the folder too."""
    if holds_a_crawl(folder):
        raise BadSetting(f"{folder} is a crawl. Name the folder that holds your crawls, such as {folder.parent}.")
    scratch = folder / _OWN / "tmp"
    try:
        scratch.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = take_lock(scratch.with_name("lock"))
    except OSError as error:
        raise cannot_write(folder, error) from None
    if not lock:
        raise CrawlError(f"The app runs already for {folder}. Open the address that it printed.")
    try:
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(exist_ok=True)
        tempfile.tempdir = str(scratch)
        yield
    finally:
        lock.release()


def create_app(library: Library) -> tuple[Flask, Guard]:
    # Other servers on this machine cannot guess this path, so a browser never sends them the cookie.
    home, form_key = f"/{secrets.token_hex(6)}", secrets.token_urlsafe(24)
    app = bare_app()
    app.config["MAX_CONTENT_LENGTH"] = _LARGEST_FORM
    guard = Guard(app, home)
    app.add_url_rule("/", "entrance", lambda: redirect(f"{home}/"))
    app.register_blueprint(library_routes.routes, url_prefix=home)
    for routes in (reading.routes, crawl_routes.routes, export_routes.routes):
        app.register_blueprint(routes, url_prefix=f"{home}/c/<crawl>")

    @app.before_request
    def admit() -> Response | None:
        """Only our own pages have the key. A saved page has our origin and so the cookie, but cannot read them."""
        if request.method not in ("GET", "HEAD") and not is_same(request.form.get("key", ""), form_key):
            return refusal(gettext("This form is not the app's own, or is from before a restart. Reload its page."))
        g.library, g.home, g.form_key = library, home, form_key
        _choose_the_crawl(request.view_args or {})
        return None

    return app, guard


def _choose_the_crawl(arguments: dict[str, Any]) -> None:
    if (name := arguments.pop("crawl", None)) is not None:
        g.copy = g.library.get(name) or abort(404, gettext("The library has no such crawl."))
        g.root = library_routes.root_of(g.copy)
        if request.blueprint != crawl_routes.routes.name:  # those work before the crawl has begun
            g.reader = g.copy.reader
