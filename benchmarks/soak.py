"""Kills a crawl and its refresh 100 times at seeded random moments, and compares their ends with unbroken ones."""

import hashlib
import random
import time
from pathlib import Path

from warcio.archiveiterator import ArchiveIterator

from benchmarks import sites
from benchmarks.generated import generated
from benchmarks.measure import check, digests, measure, ours, scratch, start
from crawler_project.store.readers.catalogue import Catalogue

_KILLS_A_RUN, _PAGES = 50, 20_000


def _stored(folder: Path) -> tuple[dict[str, str], set[tuple], set[tuple], int]:
    files = {path: digest for path, digest in digests(folder).items() if not path.startswith(("crawl.", "warc/"))}
    with Catalogue(folder) as catalogue:
        rows = {(row.url, row.state, row.depth, row.sha256) for row in catalogue.records()}
        captures = set(catalogue.db.query("SELECT url, c.run, sha256 FROM captures c JOIN entries ON id = entry"))
        return files, rows, captures, catalogue.db.value("SELECT count(*) FROM links")


def _archived(folder: Path) -> set[tuple[str, str]]:
    """The URL and digest of each response, as another reader of the format finds them."""
    found = set()
    for path in (folder / "warc").iterdir():
        with path.open("rb") as file:
            for record in ArchiveIterator(file, check_digests="raise"):
                if record.rec_type == "response":
                    digest = hashlib.sha256(record.content_stream().read()).hexdigest()
                    found.add((record.rec_headers["WARC-Target-URI"], digest))
    return found


def _run_with_kills(line: list[str], folder: Path, run: int, chance: random.Random) -> None:
    for _ in range(_KILLS_A_RUN):
        with start(line) as process:
            time.sleep(chance.uniform(0.3, 1.6))  # start-up is a moment too
            process.kill()
    with Catalogue(folder) as catalogue:
        print(f"Run {run}: {_KILLS_A_RUN} kills over {catalogue.count('change IS NOT NULL AND due IS NULL'):,} pages")
    check(measure(line).status == 0, "the last try failed")
    with Catalogue(folder) as catalogue:
        check(catalogue.run == run, "the run finished before its last kill")


def main() -> None:
    sites.isolated()
    chance, port = random.Random(1), sites.free_port()
    with scratch() as work:
        killed, unbroken = work / "killed", work / "unbroken"
        for run in (1, 2):  # the second finds every page changed
            with generated(_PAGES, delay=0.025, port=port, edition=run) as seeds:
                check(measure(ours(seeds, unbroken, WARC=True)).status == 0, "the unbroken run failed")
                _run_with_kills(ours(seeds, killed, WARC=True), killed, run, chance)
        files, _, captures, links = stored = _stored(killed)
        check(stored == _stored(unbroken), "the killed crawl differs from the unbroken one")
        check(len(captures) == len(files) == 2 * _PAGES, "a version is missing")
        check({(url, digest) for url, _, digest in captures} <= _archived(killed), "a version is not in the WARC files")
    print(f"{len(files):,} files and versions and {links:,} links match, and each version is in the WARC files.")


if __name__ == "__main__":
    main()
