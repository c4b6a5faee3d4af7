"""Kills a crawl 100 times at seeded random moments, and compares its end with an unbroken run's."""

import random
import time
from pathlib import Path

from benchmarks import sites
from benchmarks.generated import generated
from benchmarks.measure import check, digests, measure, ours, scratch, start
from crawler_project.store.readers.catalogue import Catalogue

_KILLS, _PAGES = 100, 40_000


def _stored(folder: Path) -> tuple[dict[str, str], set[tuple], int]:
    files = {path: digest for path, digest in digests(folder).items() if not path.startswith("crawl.")}
    with Catalogue(folder) as catalogue:
        check(catalogue.run == 1, "the crawl finished before its last kill")
        rows = {(row.url, row.state, row.depth, row.sha256) for row in catalogue.records()}
        return files, rows, catalogue.db.value("SELECT count(*) FROM links")


def main() -> None:
    sites.isolated()
    chance = random.Random(1)
    with generated(_PAGES, delay=0.015) as seeds, scratch() as work:
        check(measure(ours(seeds, work / "unbroken")).status == 0, "the unbroken run failed")
        for _ in range(_KILLS):
            with start(ours(seeds, work / "killed")) as process:
                time.sleep(chance.uniform(0.3, 1.6))  # start-up is a moment too
                process.kill()
        with Catalogue(work / "killed") as catalogue:
            before = catalogue.count("path IS NOT NULL")
        check(measure(ours(seeds, work / "killed")).status == 0, "the last run failed")
        files, rows, links = _stored(work / "killed")
        check((files, rows, links) == _stored(work / "unbroken"), "the killed crawl differs from the unbroken one")
    print(f"{_KILLS} kills over the first {before:,} pages; {len(files):,} files and {links:,} links match.")


if __name__ == "__main__":
    main()
