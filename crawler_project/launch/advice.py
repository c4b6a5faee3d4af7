"""What a crawl tells its user to do next, or to look out for."""

import os
import shlex
import sys

from crawler_project.config.options import DEFAULT_FOLDER
from crawler_project.run.crawl import Crawl
from crawler_project.store.readers.summary import first_seed
from crawler_project.web import urls
from crawler_project.web.roles import SEED
from crawler_project.web.text import printable
from crawler_project.web.words import shown_url


def _program() -> str:
    return "sitecrawl" if os.path.basename(sys.argv[0]).startswith("sitecrawl") else "scrapy"


def next_steps(crawl: Crawl) -> list[str]:
    """Each line may be pasted as it is."""
    program, where = _program(), _where(crawl)
    steps = {
        "report --html report.html": "every finding, and where to mend it",
        "serve": "search and browse the copy",
    }
    if crawl.worker.frontier.run > 1:
        steps["diff"] = "what changed"
    lines = {f"{program} {words}{where}": meaning for words, meaning in steps.items()}
    width = max(map(len, lines))
    return [f"Next:  {program} report{where}", *(f"       {line:<{width}}  # {why}" for line, why in lines.items())]


def _where(crawl: Crawl) -> str:
    folder, database = crawl.options.output_dir, crawl.options.database_url
    where = "" if folder == DEFAULT_FOLDER else f" --dir {shlex.quote(str(folder))}"
    if not database:
        return where
    has_password = (
        "password" in database or ":" in urls.split(database)[1].rpartition("@")[0] or "@" in urls.split(database)[2]
    )
    return f"{where} -s " + (
        'DATABASE_URL="$DATABASE_URL"' if has_password else shlex.quote(f"DATABASE_URL={database}")
    )


def other_site(crawl: Crawl) -> str | None:
    """A warning, if the folder holds the crawl of a site that has nothing to do with these seeds."""
    db, frontier = crawl.worker.db, crawl.worker.frontier
    earlier = db.transact(lambda: first_seed(db))
    if not earlier or crawl.rules.scope.scope.has_host(urls.host_of(earlier)):
        return None
    if any(row.roles & SEED or row.path for row in frontier.look_up(list(crawl.options.seed_names())).values()):
        return None
    return printable(
        f"{crawl.options.output_dir} holds a crawl of {shown_url(earlier)}, and this site will be added to it. "
        "To keep them apart, stop with Ctrl-C and give another --dir."
    )
