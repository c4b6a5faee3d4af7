"""A throwaway PostgreSQL server on loopback. The benchmarks use it too."""

import random
import shutil
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from crawler_project.system.processes import IS_ROOT

PASSWORD = "s3cret-word"


def free_port() -> int:
    """Below the ports that the system hands out, so that no connection takes it while its server is stopped."""
    for port in random.SystemRandom().sample(range(15_000, 32_000), 100):
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port
    raise OSError("no free port")


def find_programs() -> Path | None:
    """The folder of initdb, or None."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    found = shutil.which("initdb") or (debian and shutil.which("initdb", path=debian[-1]))
    return Path(found).resolve().parent if found else None


class Postgres:
    def __init__(self, *, durable: bool = False) -> None:
        self._programs, self._folder = find_programs(), Path(tempfile.mkdtemp(prefix="crawl-pg-"))
        self._user = "postgres" if IS_ROOT else None  # it refuses to run as root
        self._durable, self.port = durable, free_port()
        self.url = f"postgresql://crawler:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-U", "crawler", "--pwfile=password", "-A", "password", "-E", "UTF8", "--no-locale", "-N")
        self.start()

    def _run(self, program: str, *arguments: str) -> None:
        line = [f"{self._programs}/{program}", "-D", "data", *arguments]
        subprocess.run(line, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL, timeout=60)

    def start(self) -> None:
        options = f"-h 127.0.0.1 -p {self.port} -k {self._folder} -c fsync={'on' if self._durable else 'off'}"
        self._run("pg_ctl", "start", "-w", "-l", "log", "-o", options)

    def stop(self, mode: str = "fast") -> None:
        self._run("pg_ctl", "stop", "-w", "-m", mode)

    def remove(self) -> None:
        if (self._folder / "data" / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self._folder)
