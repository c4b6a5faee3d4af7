"""Debian's DokuWiki on loopback, with pages and accounts of its own. Only `ann` and `admin` may read `members:`."""

import hashlib
import http.cookiejar
import shutil
import socket
import subprocess
import urllib.request
from pathlib import Path

from tests.support.crawler import wait_until
from tests.support.needs import need
from tests.support.postgres import free_port

PROGRAM = Path("/usr/share/dokuwiki")
PASSWORD = "a-word-for-tests"
MINUTES = 8
_FOLDERS = "attic cache index locks log media media_attic media_meta meta pages/members tmp"


class DokuWiki:
    def __init__(self, folder):
        need(shutil.which("php") and PROGRAM.is_dir(), "DokuWiki")
        self._folder, self._data, self._port = folder, folder / "data", free_port()
        for name in _FOLDERS.split():
            (self._data / name).mkdir(parents=True)
        self._configure()
        links = "".join(f"  * [[minutes{n}]]\n" for n in range(MINUTES))
        self.write("start", "====== Club ======\n[[members:start|Members]] [[no such page]]")
        self.write("members/start", f"====== Members ======\n{links}")
        for n in range(MINUTES):
            self.write(f"members/minutes{n}", f"====== Minutes {n} ======\nSECRET kiln{n} was mended. [[start]]")
        php = ["php", "-d", f"auto_prepend_file={folder}/first.php", "-d", f"session.save_path={folder}/data/tmp"]
        for revision in ("older", "newer"):  # so that there is something to revert to
            (folder / "edit.txt").write_text(f"====== Minutes 0 ======\nSECRET {revision} words.")
            edit = ["-u", "admin", "commit", "-m", revision, folder / "edit.txt", "members:minutes0"]
            subprocess.run([*php, PROGRAM / "bin/dwpage.php", *edit], check=True, capture_output=True, timeout=60)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._server = subprocess.Popen([*php, "-S", f"127.0.0.1:{self._port}", "-t", PROGRAM], **quiet)
        wait_until(self._is_up)

    def _configure(self):
        digest = hashlib.md5(PASSWORD.encode()).hexdigest()
        files = {
            "first.php": f"<?php define('DOKU_CONF', '{self._folder}/');",
            "local.php": f"<?php $conf['savedir'] = '{self._data}'; $conf['useacl'] = 1; $conf['updatecheck'] = 0;"
            " $conf['superuser'] = '@admin'; $conf['license'] = ''; $conf['dnslookups'] = 0;",
            "acl.auth.php": "*\t@ALL\t1\n*\t@user\t16\nmembers:*\t@ALL\t0\nmembers:*\t@user\t16\n",
            "users.auth.php": f"ann:{digest}:Ann:ann@club.test:user\nadmin:{digest}:Admin:admin@club.test:admin,user\n",
        }
        for name, content in files.items():
            (self._folder / name).write_text(content)

    def _is_up(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0

    def write(self, name, text):
        (self._data / f"pages/{name}.txt").write_text(text)

    def url(self, query="id=start"):
        return f"http://127.0.0.1:{self._port}/doku.php?{query}"

    def sign_in(self, user, file):
        """Writes the session's cookies to `file`."""
        jar = http.cookiejar.MozillaCookieJar(file)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(jar))
        opener.open(self.url(), f"do=login&u={user}&p={PASSWORD}".encode(), timeout=60).close()
        jar.save(ignore_discard=True)
        return file

    def contents(self):
        """All that an edit, a revert or a lock would change."""
        paths = (path for name in ("pages", "attic", "locks", "media") for path in (self._data / name).rglob("*"))
        return {path: path.read_bytes() for path in paths if path.is_file()}

    def stop(self):
        self._server.kill()
        self._server.wait()
