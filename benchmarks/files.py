"""Large files beside wget, and what WARC, and RENDER=auto on a static site, add to a crawl."""

import os
import shutil
import statistics
from collections.abc import Sequence
from pathlib import Path

from benchmarks import sites
from benchmarks.measure import check, measure, ours, scratch

_RUNS = 3
_PNG = b"\x89PNG\r\n\x1a\n"


def _build(folder: Path, names: Sequence[str], size: int) -> Path:
    """One body under many names, so that the server reads from memory."""
    folder.mkdir()
    with open(folder / names[0], "wb") as file:
        file.write(_PNG * names[0].endswith(".png"))
        file.writelines([os.urandom(1 << 20)] * (size >> 20))
    for name in names[1:]:
        os.link(folder / names[0], folder / name)
    return folder


def _large(title: str, names: Sequence[str], size: int, hosts: int) -> None:
    with scratch() as work, sites.served(_build(work / "site", names, size), address="0.0.0.0") as root:
        urls = [root.replace("127.0.0.1", f"127.0.0.{n % hosts + 1}") + name for n, name in enumerate(names)]
        lines = {
            "sitecrawl": ours(urls, work / "out", ACCEPT_TYPE="*/*", DOWNLOAD_MAXSIZE=0),
            "wget": ["wget", "-q", "-x", "-P", str(work / "out"), *urls],
        }
        print(title)
        for name, line in lines.items():
            cost = measure(line)
            whole = sum(file.stat().st_size >= size for file in (work / "out").rglob("*"))
            check(whole == len(names), f"{name} saved {whole} of {len(names)} files")
            print(f"  {name:10}{cost} {len(names) * size / cost.wall / 1e6:6.0f} MB/s")
            shutil.rmtree(work / "out")


def _added(package: str, base: dict[str, object], **settings: object) -> None:
    walls: tuple[list[float], list[float]] = [], []
    with sites.served(package) as seed:
        for _ in range(_RUNS):
            for found, given in zip(walls, (base, base | settings), strict=True):
                with scratch() as work:
                    cost = measure(ours([seed], work / "out", **given))
                check(cost.status == 0, f"the crawl of {package} ended with status {cost.status}")
                found.append(cost.wall)
    plain, other = map(statistics.median, walls)
    print(f"{package}, {base | settings}: {plain:.2f} s to {other:.2f} s, {other / plain - 1:+.0%}")


def main() -> None:
    sites.require("nginx", "time", "wget")
    sites.fetch("postgresql-doc-15", "python3.11-doc")
    sites.isolated()
    _large("Four files of 1 GiB", [f"{n}.iso" for n in range(4)], 1 << 30, hosts=1)
    _large("48 images of 100 MB from 12 hosts", [f"{n}.png" for n in range(48)], 96 << 20, hosts=12)
    for package in ("postgresql-doc-15", "python3.11-doc"):
        _added(package, {}, WARC=True)
    _added("postgresql-doc-15", {}, RENDER="auto")  # it has no scripts; benchmarks.render times pages that have


if __name__ == "__main__":
    main()
