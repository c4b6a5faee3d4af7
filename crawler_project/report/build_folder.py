"""A build folder, served on loopback as static hosts serve one, and the report on it."""

import os
import re
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from mimetypes import MimeTypes
from pathlib import Path
from socketserver import TCPServer
from typing import Any
from urllib.parse import quote, unquote_to_bytes

from crawler_project.config import addresses
from crawler_project.errors import BadSetting, CrawlError
from crawler_project.report.report import Report
from crawler_project.report.rows import Finding
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.system.sockets import MAY_REUSE_ADDRESS
from crawler_project.web import urls
from crawler_project.web.text import printable

HOST = "127.0.0.1"
_PAGES = {".html": "text/html", ".htm": "text/html", ".xhtml": "application/xhtml+xml"}
_TYPES = MimeTypes().types_map[True] | _PAGES  # Python's own, which are the same on every machine
_LINKING = (*_PAGES.values(), "text/css")
_NEVER_PUBLISHED = (".git", ".hg", ".svn")


def _files_in(folder: Path, prefix: bytes = b"/", above: tuple[Path, ...] = ()) -> Iterator[tuple[bytes, Path]]:
    """Each with its unescaped path on the site. Symbolic links are followed, but not in a circle."""
    above = (*above, folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.is_file():
            yield prefix + os.fsencode(path.name), path
        elif path.is_dir() and path.name not in _NEVER_PUBLISHED and path.resolve() not in above:
            yield from _files_in(path, prefix + os.fsencode(path.name) + b"/", above)


def _parts_of(base_url: str) -> tuple[re.Pattern[bytes] | None, bytes]:
    """The pattern of the origin where a link to the published site begins, and the path that the site lies under."""
    try:
        _, host, path = urls.split(addresses.seed(HOST + base_url if base_url.startswith("/") else base_url))
    except ValueError as error:
        raise BadSetting(f"--base-url: {error}.") from None
    inside = re.escape(path.rstrip("/"))
    origin = rf"""(?:(?<=["'(\s,])|(?<=href=)|(?<=src=))(?:https?:)?//{re.escape(host)}(?={inside}[/"'?#)>\s])/?"""
    public = None if base_url.startswith("/") else re.compile(origin.encode(), re.I)
    return public, unquote_to_bytes(path.rstrip("/") + "/")


class BuiltSite(ThreadingHTTPServer):
    """Only the files that were listed at the start are served, so no path leads out, and case counts everywhere.

    A page's other addresses redirect to one, so that it is read once. Use it with `with`.
    """

    request_queue_size, allow_reuse_address = 64, MAY_REUSE_ADDRESS

    def __init__(self, folder: Path, port: int = 0, without: Iterable[Path] = (), base_url: str | None = None) -> None:
        self._public, prefix = _parts_of(base_url) if base_url else (None, b"/")
        self.folder, self.files = folder, dict(_files_in(folder, prefix))
        unread = set(map(os.path.abspath, without))  # the audit's own report may be written into the folder
        pages = ((name, path) for name, path in self.files.items() if path.suffix.lower() in _PAGES)
        self.pages = [name for name, path in pages if os.path.abspath(path) not in unread]
        if not self.pages:
            raise BadSetting(printable(f"{folder} holds no HTML page. Name the folder that the site is built into."))
        try:
            super().__init__((HOST, port), _Handler)
        except OSError as error:
            raise CrawlError(f"Cannot serve the folder on port {port}: {error.strerror}.") from None
        self.origin = f"http://{HOST}:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *error: object) -> None:
        self.shutdown()
        self.server_close()

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer's would look up the machine's name

    def name_at(self, target: str) -> bytes | None:
        """The file that answers for a request's path."""
        path = unquote_to_bytes(target.partition("?")[0].encode("latin-1", "replace"))
        index = path.removesuffix(b"/") + b"/index"
        names = (path, path + b".html", index + b".html", index + b".htm")
        return next((name for name in names if name in self.files), None)

    def local(self, text: bytes) -> bytes:
        """Makes links to the published site root-relative. Leading spaces, which URLs ignore, keep columns in place."""
        return self._public.sub(lambda match: b"/".rjust(len(match[0])), text) if self._public else text

    def address_of(self, name: bytes) -> str:
        folder = name.rpartition(b"/")[0] + b"/"
        return quote(folder if self.name_at(quote(folder)) == name else name, safe="/@!$&'()*+,=:")


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    server: BuiltSite

    def handle(self) -> None:
        with suppress(ConnectionError):  # the crawl abandons what it does not keep
            super().handle()

    def do_GET(self) -> None:
        if not (name := self.server.name_at(self.path)):
            return self._head(404)
        path, address = self.server.files[name], self.server.address_of(name)
        if name == b"/robots.txt":  # its rules are for other crawlers
            return self._head(200, {"Content-Type": "text/plain"})
        if path.suffix.lower() in _PAGES and self.path != address:
            return self._head(302, {"Location": address})
        # No charset is sent, so the page's own declaration applies.
        kind = _TYPES.get(path.suffix.lower(), "application/octet-stream")
        try:
            file = BytesIO(self.server.local(path.read_bytes())) if kind in _LINKING else path.open("rb")
        except OSError:
            return self._head(403)
        with file:
            self._head(200, {"Content-Type": kind, "Content-Length": str(file.seek(0, os.SEEK_END))})
            file.seek(0)
            return shutil.copyfileobj(file, self.wfile)

    def _head(self, status: int, headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in ({"Content-Length": "0"} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments: Any) -> None:
        """The crawl has its own record of each request."""


class BuiltReport(Report):
    """Shows files and paths instead of the temporary server's URLs, and leaves out that server's own redirects."""

    def __init__(self, catalogue: Catalogue, site: BuiltSite) -> None:
        super().__init__(catalogue, similar=False)
        self._site = site
        self.totals["host"] = [total for total in self.totals["host"] if f"http://{total.value}" != site.origin]

    @cached_property
    def summary(self) -> Finding:
        return super().summary | {"seeds": [printable(str(self._site.folder))]}

    def redirects(self) -> Iterator[Finding]:
        return (found for found in super().redirects() if not found["url"].startswith(f"{self._site.origin}/"))

    def listed(self, key: str) -> Iterator[Any]:
        return (found for found in super().listed(key) if key != "canonicals" or not self.file_of(found["url"]))

    def shown(self, text: str) -> str:
        start = f"{self._site.origin}/"
        return text.replace(start, "/").replace(quote(start), "/")

    def file_of(self, url: str) -> str | None:
        name = url.startswith(f"{self._site.origin}/") and self._site.name_at(url.removeprefix(self._site.origin))
        return self._site.files[name].as_posix() if name else None
