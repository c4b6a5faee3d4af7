"""A small site on a real loopback server, which records what it is asked."""

import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de"
    "0000000c49444154789c63f8cfc0000003010100c9fe92ef0000000049454e44ae426082"
)


@dataclass
class Reply:
    body: bytes | str = b""
    type: str | None = "text/html; charset=utf-8"
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0.0
    send: object = None  # writes the whole response itself, given the handler

    @property
    def data(self):
        return self.body.encode() if isinstance(self.body, str) else self.body


@dataclass
class Hit:
    path: str
    headers: Message
    time: float
    number: int  # of the requests for this path, from 1
    status: int = 0
    method: str = "GET"
    body: bytes = b""


def page(*links, title="", extra=""):
    anchors = "".join(f'<a href="{link}">link</a>' for link in links)
    return f"<!doctype html><title>{title}</title>{anchors}{extra}"


def image(mark=""):
    return Reply(PNG + mark.encode(), "image/png")


def text(body, type="text/plain", **rest):
    return Reply(body, type, **rest)


def redirect(target, status=302, **headers):
    return Reply(status=status, headers={"Location": target, **headers})


def tree(count, fan=5):
    """`count` pages, each with links to its children, its parent and the root."""

    def path(number):
        return f"/p{number}.html" if number else "/"

    return {
        path(n): page(
            *map(path, [*range(n * fan + 1, min(n * fan + fan + 1, count)), max(n - 1, 0) // fan, 0]), title=n
        )
        for n in range(count)
    }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        hit = site.begin(self)
        hit.method, hit.body = self.command, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            reply = site.reply_to(hit)
            time.sleep(reply.delay + site.delay)
            etag = reply.headers.get("ETag")
            hit.status = 304 if etag and etag == self.headers["If-None-Match"] else reply.status
        finally:
            site.end()  # before the client can see the answer and ask again
        if reply.send:
            self.close_connection = True
            reply.send(self)
        else:
            self._send(reply, hit.status)

    do_POST = do_PUT = do_DELETE = do_CONNECT = do_OPTIONS = do_GET

    def _send(self, reply, status):
        body = b"" if status in (204, 304) else reply.data
        self.send_response(status)
        for name, value in {"Content-Type": reply.type, "Content-Length": len(body), **reply.headers}.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def server_bind(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)  # the base class would look its own name up

    def handle_error(self, request, client_address):
        pass  # clients hang up on purpose


class Site:
    """`pages` maps a path, escaped or not, to HTML, a Reply, or a function of the Hit. `*` is any other path."""

    def __init__(self, pages, host="127.0.0.1", *, delay=0.0, tls=None):
        self.pages, self.host, self.delay, self._tls = pages, host, delay, tls
        self.hits, self.port, self.peak = [], 0, 0
        self._counts, self._active, self._connections = {}, 0, set()
        self._lock, self._server = threading.Lock(), None
        self.start()

    def start(self):
        server = _Server((self.host, self.port), _Handler, bind_and_activate=False)
        if ":" in self.host:
            server.socket.close()
            server.socket = socket.socket(socket.AF_INET6)
        server.server_bind()
        server.server_activate()
        if self._tls:
            server.socket = self._tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        self._server, server.site, self.port = server, self, server.socket.getsockname()[1]
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._connections.clear()

    def url(self, path="/"):
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"http{'s' if self._tls else ''}://{host}:{self.port}{path}"

    def begin(self, handler):
        with self._lock:
            self._connections.add(handler.connection)
            self._active += 1
            self.peak = max(self.peak, self._active)
            number = self._counts[handler.path] = self._counts.get(handler.path, 0) + 1
            self.hits.append(hit := Hit(handler.path, handler.headers, time.monotonic(), number))
        return hit

    def end(self):
        with self._lock:
            self._active -= 1

    def reply_to(self, hit):
        keys = [key for key in (hit.path, unquote(hit.path), "*") if key in self.pages]
        reply = self.pages[keys[0]] if keys else Reply("not found", status=404)
        reply = reply(hit) if callable(reply) else reply
        return reply if isinstance(reply, Reply) else Reply(reply)

    def asked(self):
        """The paths requested, in order, without the crawl's own probes."""
        return [hit.path for hit in self.hits if hit.path not in ("/robots.txt", "/sitemap.xml")]

    def hits_on(self, path):
        return [hit for hit in self.hits if hit.path == path]

    def forget(self):
        self.hits.clear()
        self._counts.clear()
