"""The mirror, the book and the ZIM file of a generated site, and the mirror's own search.

python -m benchmarks.offline [PAGES ...]
"""

import re
import shutil
import sys
import time
from pathlib import Path
from urllib.parse import quote

from playwright.sync_api import Request, sync_playwright

from benchmarks.generated import generated, page
from benchmarks.measure import measure, ours, scratch
from benchmarks.sites import isolated, require

_FORMS = {"mirror": "copy", "epub": "site.epub", "zim": "site.zim"}


def _searches(mirror: Path, count: int) -> str:
    """From asking for search.html until its results show, each in a new browser context."""
    words = re.findall(r"[a-z]{3,}", page(count // 2, count).decode().partition("<p>")[2])
    commonest = sorted(set(words), key=words.count)[-3:]
    queries = [*commonest, " ".join(commonest), *words[:10], " ".join(words[:8]), f"Page {count // 2}"]
    slowest, most = 0.0, 0
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for query in queries:
            tab, loaded = browser.new_page(), list[Request]()
            tab.on("request", loaded.append)
            started = time.perf_counter()
            tab.goto(f"{(mirror / 'search.html').as_uri()}?q={quote(query)}")
            tab.wait_for_function("document.querySelector('#results li')")
            slowest = max(slowest, time.perf_counter() - started)
            names = (request.url.partition("/@sitecrawl/")[2] for request in loaded)
            most = max(most, sum((mirror / "@sitecrawl" / name).stat().st_size for name in names if name))
            tab.close()
    whole = sum(file.stat().st_size for file in (mirror / "@sitecrawl/search").iterdir())
    return f"{slowest:.2f} s | {most / 1e6:.1f} of {whole / 1e6:.0f} MB"


def main() -> None:
    require("chromium")
    isolated()
    print("| Pages |", " | ".join(_FORMS), "| Slowest search | Most that it loaded |\n" + "| --- " * 6 + "|")
    for count in map(int, sys.argv[1:] or (2000, 10_000)):
        with scratch() as folder:
            with generated(count) as seeds:
                measure(ours(seeds, folder / "crawl"))
            line = [sys.executable, "-m", "crawler_project", "export", "--dir", str(folder / "crawl")]
            costs = [measure([*line, form, str(folder / name)]) for form, name in _FORMS.items()]
            cells = (f"{cost.wall:.0f} s / {cost.megabytes:.0f} MB" for cost in costs)
            print(f"| {count:,} |", " | ".join(cells), "|", _searches(folder / "copy", count), "|", flush=True)


if __name__ == "__main__":
    main()
