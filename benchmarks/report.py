"""Times the report on a generated catalogue of 100,000 URLs and a million links: python -m benchmarks.report"""

import json
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.measure import check, measure, scratch
from crawler_project.config.options import Options
from crawler_project.store.backends.database import Row
from crawler_project.store.backends.sqlite import Sqlite
from crawler_project.web.roles import ENDORSED, PAGE, SEED

_URLS, _LINKS_EACH, _HOST = 100_000, 10, "example.test"
_ANCHORS = "\n".join(f"section-{number}" for number in range(20))
_COLUMNS = {
    "entries": "id url host run depth roles hops rank attempts state reason change status elapsed content_type",
    "captures": "entry kind run replaced status content_type path size sha256 fetched_at title noindex headers"
    " description anchors",
    "links": "source target kind text fragments",
}


def _url(number: int) -> str:
    return f"https://{_HOST}/docs/chapter-{number // 100}/page-{number}.html"


def _entries() -> Iterator[Row]:
    """One in a hundred is broken."""
    for n in range(1, _URLS + 1):
        outcome = ("saved", None, "new", 200) if n % 100 else ("broken", "http-error", None, 404)
        yield n, _url(n), _HOST, 1, len(str(n)), PAGE | SEED * (n == 1), 0, 0, 0, *outcome, n % 97 / 100, "text/html"


def _captures() -> Iterator[Row]:
    """One in ten shares its title, and one in ten has no description."""
    for n in (n for n in range(1, _URLS + 1) if n % 100):
        title, description = f"Page {n if n % 10 != 1 else n % 1000}", f"All about {n}" if n % 10 != 2 else ""
        copy = "text/html", f"files/{n}.html", 5000 + n, f"{n:064x}", 1.0
        yield n, "served", 1, 0, 200, *copy, title, 0, "[]", description, _ANCHORS


def _links() -> Iterator[Row]:
    """One in five has a fragment, and one in a thousand misses its anchor."""
    for n in range(1, _URLS + 1):
        for step in range(_LINKS_EACH):
            fragment = "lost" if (n % 100, step) == (5, 0) else None if step > 1 else f"section-{n % 20}"
            target = (n * 7919 + step * 10_473) % _URLS + 1
            yield n, target, PAGE | ENDORSED, f"See page {target}", fragment


def generate(folder: Path) -> None:
    plan = json.dumps(Options.of_plan({"SEEDS": [_url(1)]}).plan().description)

    def fill() -> None:
        db.insert("runs", ("id", "plan", "started_at", "finished_at"), [(1, plan, 1.0, 2.0)])
        for table, rows in (("entries", _entries()), ("captures", _captures()), ("links", _links())):
            db.insert(table, _COLUMNS[table].split(), rows)

    with closing(Sqlite(folder / "crawl.db", write=True)) as db:
        db.transact(fill)


def main() -> None:
    with scratch() as work:
        (folder := work / "crawl").mkdir()
        generate(folder)
        page = work / "report.html"
        cost = measure([sys.executable, "-m", "scrapy", "report", "--quick", f"--html={page}", f"--dir={folder}"])
        check(cost.status == 0, "the report failed")
        print(f"report --quick --html {cost}, a page of {page.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
