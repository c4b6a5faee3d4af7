"""Real sites for the benchmarks: Debian's documentation packages, served by nginx."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tests.support.postgres import free_port

WORK = Path(__file__).parent / ".work"
ROOTS = {
    "postgresql-doc-15": "usr/share/doc/postgresql-doc-15/html",
    "gimp-help-en": "usr/share/gimp/2.0/help/en",
    "debian-reference-zh-cn": "usr/share/debian-reference",
    "python3.11-doc": "usr/share/doc/python3.11/html",
    "openjdk-17-doc": "usr/share/doc/openjdk-17-jre-headless/api",
}
_INSIDE = "BENCHMARK_IS_ISOLATED"
_NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr crit;
events {{ worker_connections 4096; }}
http {{
    include /etc/nginx/mime.types; access_log {log}; sendfile on; keepalive_requests 1000000;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{ {listen} root {root}; index index.html index.zh-cn.html; }}
}}
"""


def require(*programs: str) -> None:
    os.environ["PATH"] += os.pathsep + "/usr/sbin"
    if missing := [program for program in programs if not shutil.which(program)]:
        sys.exit(f"The benchmark needs {', '.join(missing)}; docs/benchmarks.md lists the packages.")


def fetch(*packages: str) -> None:
    """Downloads and unpacks those that are not yet there."""
    WORK.mkdir(exist_ok=True)
    for package in packages:
        if not (WORK / package).exists():
            require("apt-get", "dpkg-deb")
            with tempfile.TemporaryDirectory(dir=WORK) as folder:
                subprocess.run(["apt-get", "-qq", "download", package], cwd=folder, check=True)
                subprocess.run(["dpkg-deb", "-x", next(Path(folder).glob("*.deb")), f"{folder}/tree"], check=True)
                Path(folder, "tree").rename(WORK / package)


def root_of(package: str) -> Path:
    return WORK / package / ROOTS[package]


def isolated() -> None:
    """Starts this program again with only loopback, since real pages link to outside hosts."""
    if os.environ.get(_INSIDE):
        return
    require("unshare", "ip")
    as_user = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # installed code is not compiled at every start
    line = ["unshare", "--net", *as_user, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable]
    sys.stdout.flush()
    os.execvpe("unshare", [*line, *sys.orig_argv[1:]], environment | {_INSIDE: "1"})


@contextmanager
def running(line: Sequence[str | Path], port: int) -> Iterator[None]:
    """Runs a server, from when it accepts connections."""
    with subprocess.Popen(line) as server:
        try:
            for _ in range(500):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.02)
            else:
                sys.exit(f"{line[0]} did not start.")
            yield
        finally:
            server.terminate()


@contextmanager
def served(
    site: str | Path, *, certificate: Path | None = None, log: Path | None = None, address: str = "127.0.0.1"
) -> Iterator[str]:
    """Serves a package, or a folder; with a certificate, over TLS and gzipped. Gives its URL."""
    require("nginx")
    root, port = root_of(site) if isinstance(site, str) else site, free_port()
    listen = f"listen {address}:{port};"
    if certificate:
        listen = f"{listen[:-1]} ssl; ssl_certificate {certificate}; ssl_certificate_key {certificate}; gzip on;"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "nginx.conf").write_text(_NGINX.format(listen=listen, root=root, log=log or "off"))
        with running(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port):
            yield f"http{'s' if certificate else ''}://127.0.0.1:{port}/"
