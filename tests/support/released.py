"""The source of a release, from the project's history."""

import io
import shutil
import subprocess
import tarfile

from tests.support.crawler import ROOT
from tests.support.needs import need

COMMITS = ("a3aa271", "4aba0f7", "fef155c")  # formats 1, 2 and 3


def unpack_release(folder, commit=COMMITS[0]):
    git = need(shutil.which("git"), "Git")
    archive = subprocess.run([git, "archive", commit, "crawler_project", "settings"], cwd=ROOT, capture_output=True)
    need(archive.returncode == 0, f"The history back to commit {commit}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder
