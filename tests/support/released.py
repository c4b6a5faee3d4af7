"""The source of the last release, from the project's history."""

import io
import subprocess
import tarfile

from tests.support.crawler import ROOT
from tests.support.needs import need

COMMIT = "a3aa271"  # format 1


def unpack_release(folder):
    archive = subprocess.run(["git", "archive", COMMIT, "crawler_project", "settings"], cwd=ROOT, capture_output=True)
    need(archive.returncode == 0, f"The history back to commit {COMMIT}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder
