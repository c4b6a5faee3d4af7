"""A throwaway S3 server on loopback: SeaweedFS."""

import json
import os
import secrets
import shutil
import subprocess
import tempfile
from datetime import timedelta
from pathlib import Path

from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.support.crawler import ROOT, wait_until
from tests.support.postgres import free_port

KEY, SECRET, BUCKET = "crawler-key-id", "s3cret-of-the-store", "crawls"
_PORTS = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


def find_weed():
    return shutil.which("weed") or shutil.which("weed", path=ROOT / ".venv/seaweedfs/bin")


class S3:
    def __init__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="crawl-s3-"))
        self._inside = {"cwd": self._folder, "env": os.environ | {"TMPDIR": str(self._folder)}}  # where it logs
        ports = set()
        while len(ports) < len(_PORTS):
            ports.add(free_port())
        self._ports = dict(zip(_PORTS, ports, strict=True))
        self.endpoint = f"http://127.0.0.1:{self._ports['s3.port']}"
        self.environment = {
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_ENDPOINT_URL": self.endpoint,
        }
        user = {"name": "crawler", "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
        user["actions"] = ["Read", "Write", "List"]  # without Admin, a write makes no bucket
        (self._folder / "s3.json").write_text(json.dumps({"identities": [user]}))
        self.start()
        wait_until(self._make_bucket)
        self.wait()

    def start(self):
        line = [
            find_weed(), "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
            "-master.volumeSizeLimitMB=64", "-master.electionTimeout=1s", "-master.raftHashicorp",
            "-volume.max=30", "-volume.minFreeSpace=0", "-volume.preStopSeconds=0", "-filer.localSocket=filer.sock",
            "-s3", "-s3.ip.bind=127.0.0.1", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock",
            *(f"-{name}={port}" for name, port in self._ports.items()),
        ]  # fmt: skip
        with open(self._folder / "log", "ab") as log:
            self._process = subprocess.Popen(line, **self._inside, stdout=log, stderr=log)

    def _make_bucket(self):
        line = [
            find_weed(),
            "shell",
            f"-master=127.0.0.1:{self._ports['master.port']}.{self._ports['master.port.grpc']}",
        ]
        script = f"s3.bucket.create -name {BUCKET}\ns3.bucket.list\n"
        said = subprocess.run(line, input=script, text=True, capture_output=True, **self._inside, timeout=60).stdout
        return f"{BUCKET}\tsize" in said

    def wait(self):
        wait_until(self._takes_objects)

    def _takes_objects(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()[-2000:]
        try:
            return self.client(f"s3://{BUCKET}").put("ready", b"ready")
        except BaseError:
            return False

    def stop(self):
        self._process.kill()
        self._process.wait()

    def remove(self):
        self.stop()
        shutil.rmtree(self._folder)

    def new_url(self):
        return f"s3://{BUCKET}/{secrets.token_hex(4)}/新闻"

    def client(self, url):
        bucket, _, prefix = url.removeprefix("s3://").partition("/")
        return S3Store(
            bucket, prefix=prefix or None, endpoint=self.endpoint, access_key_id=KEY, secret_access_key=SECRET,
            client_options={"allow_http": True}, retry_config={"max_retries": 0, "retry_timeout": timedelta(seconds=5)},
        )  # fmt: skip

    def keys(self, url, folder):
        return {meta["path"].rpartition("/")[2] for meta in self.client(url).list(folder).collect()}
