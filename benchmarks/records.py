"""Times `export records` on a generated shop of 1,000 and of 10,000 pages: python -m benchmarks.records"""

import json
import sys
from pathlib import Path

from benchmarks.measure import check, measure, ours, scratch
from benchmarks.sites import served

_SIZES, _CARDS = (1000, 10_000), 12
_RECORDS = {
    "pages": "/list/",
    "each": ".card",
    "fields": {
        "name": "h2", "price": ".price", "image": "img::attr(src)", "tags": [".tag"], "number": "@data-id",
        "shop": "jsonld:Store.name",
    },
}  # fmt: skip
_MENU = "".join(f'<li class="menu-item"><a href="#section-{n}"><span>Section {n}</span></a></li>' for n in range(150))
_PROSE = "<p>A leaf from old trees, <em>picked by hand</em> and pressed in spring. 古树春茶，手工采摘。</p>" * 200
_STORE = '<script type="application/ld+json">{"@graph": [{"@type": "Store", "name": "Tea house"}]}</script>'


def _card(number: int) -> str:
    price = f'<p class="price">¥ {number % 500}.50</p>' if number % 4 else ""
    tags = '<span class="tag">green</span><span class="tag">loose</span>'
    return (
        f'<div class="card" data-id="{number:07}"><img src="../t.png"><h2>普洱 <b>{number}</b></h2>{price}{tags}</div>'
    )


def generate(root: Path, pages: int) -> None:
    (root / "list").mkdir(parents=True)
    (root / "index.html").write_text("".join(f'<a href="list/{n}.html">{n}</a>' for n in range(pages)))
    for n in range(pages):
        cards = "".join(map(_card, range(n * _CARDS, (n + 1) * _CARDS)))
        page = f"<!doctype html><meta charset=utf-8><title>List {n}</title>{_STORE}<ul>{_MENU}</ul>{cards}{_PROSE}"
        (root / f"list/{n}.html").write_text(page, "utf-8")


def main() -> None:
    for pages in _SIZES:
        with scratch() as work:
            generate(work / "shop", pages)
            with served(work / "shop") as url:
                check(measure(ours([url], work / "crawl")).status == 0, "the crawl failed")
            print(f"{pages:,} pages of {(work / 'shop/list/1.html').stat().st_size / 1000:.0f} kB")
            for name in ("rows.jsonl", "rows.csv", "rows.xlsx"):
                export = [sys.executable, "-m", "scrapy", "export", "records", str(work / name)]
                cost = measure([*export, f"--dir={work / 'crawl'}", f"-sRECORDS={json.dumps(_RECORDS)}"])
                check(cost.status == 0, "the export failed")
                print(f"  {name:11}{cost}")
            check((work / "rows.jsonl").read_bytes().count(b"\n") == pages * _CARDS, "records are missing")


if __name__ == "__main__":
    main()
