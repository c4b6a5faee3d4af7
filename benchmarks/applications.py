"""Requests per article on a running application, beside wget.

python -m benchmarks.applications URL PATTERN [WGET_OPTION ...]

PATTERN is a regular expression for the URLs of the articles. The application must be your own, on this machine: wget
follows every link. Images, style sheets, scripts and fonts are not counted.
"""

import os
import re
import sqlite3
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from benchmarks.measure import check, measure, ours, scratch
from benchmarks.sites import require

_MOST = 500  # requests of wget, or pages of sitecrawl
_ASSET = re.compile(r"image/|font/|text/css|\w+/(?:x-)?javascript")


class Answer(NamedTuple):
    url: str
    status: int
    media_type: str


def _sitecrawl(seed: str) -> tuple[list[Answer], bool]:
    """Its answers, and whether it ended."""
    with scratch() as folder:
        measure(ours([seed], folder, MAX_PAGES=_MOST, OFFSITE_ASSETS=False))
        with closing(sqlite3.connect(folder / "crawl.db")) as db:
            rows = db.execute("SELECT url, status, coalesce(content_type, '') FROM urls WHERE status IS NOT NULL")
            answers = list(map(Answer._make, rows))
            return answers, not db.execute("SELECT 1 FROM urls WHERE state = 'queued'").fetchone()


def _wget(seed: str, options: Sequence[str]) -> tuple[list[Answer], bool]:
    answers: list[Answer] = []
    with scratch() as folder:
        line = ["wget", "-S", "-r", "-l", "inf", "-p", "-P", str(folder), *options, seed]
        environment = os.environ | {"LC_ALL": "C"}  # its log is read
        with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, errors="replace", env=environment) as wget:
            for answer in _answers_in(wget.stderr or ()):
                answers.append(answer)
                if _requests(answers) >= _MOST:
                    wget.terminate()
                    return answers, False
    return answers, True


def _answers_in(log: Iterable[str]) -> Iterator[Answer]:
    answer = Answer("", 0, "")
    for line in chain(log, ["--0--  end"]):
        if found := re.match(r"--[\d :-]+--  (\S+)", line):
            if answer.status:
                yield answer
            answer = Answer(found[1], 0, "")
        elif found := re.match(r"  HTTP/\S+ (\d+)", line):
            answer = answer._replace(status=int(found[1]))
        elif found := re.match(r"  Content-Type: (.*)", line, re.I):
            answer = answer._replace(media_type=found[1])


def _requests(answers: Iterable[Answer]) -> int:
    return sum(not _ASSET.match(answer.media_type) for answer in answers)


def main(seed: str, pattern: str, *options: str) -> None:
    require("wget", "timeout", "time")
    check(urlsplit(seed).hostname in ("127.0.0.1", "localhost"), "the application must be on this machine")
    for name, crawl in (("sitecrawl", _sitecrawl), ("wget", partial(_wget, options=options))):
        answers, ended = crawl(seed)
        requests = _requests(answers)
        articles = len(
            {unquote(answer.url) for answer in answers if answer.status == 200 and re.search(pattern, answer.url)}
        )
        check(articles, f"{name} got no article")
        end = "ended" if ended else "stopped"
        print(
            f"{name:10} {articles:4} articles {requests:6} requests {requests / articles:6.1f} each  {end}", flush=True
        )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
