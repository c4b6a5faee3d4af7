"""Whether an offline copy is the site, beside wget's and HTTrack's.

python -m benchmarks.fidelity [GENERATOR ...]

Each copy is read from file:// in Chromium with the server stopped, as the live site was read before.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageChops
from playwright import sync_api as playwright

from benchmarks.generators import GENERATORS, IN_TAB, TAB, built, text_of
from benchmarks.measure import measure, ours, scratch
from benchmarks.sites import isolated, require, served

_CHECKS = ("link", "picture", "tab", "onward", "back")
_SETTLING = 1500  # ms in which a script may still take the page away
_MOST_UNLIKE = 0.01  # of the pixels


class Reading(NamedTuple):
    passed: set[str]
    look: Image.Image | None
    requests: int  # to the web


def _sitecrawl(seed: str, folder: Path) -> None:
    measure(ours([seed], folder / "crawl"))
    export = [sys.executable, "-m", "crawler_project", "export", "mirror", str(folder / "copy")]
    subprocess.run([*export, "--dir", str(folder / "crawl")], capture_output=True, check=True)


def _wget(seed: str, folder: Path) -> None:
    options = ["--quiet", "--mirror", "--page-requisites", "--convert-links", "--adjust-extension"]
    subprocess.run(["wget", *options, "--directory-prefix", str(folder / "copy"), seed], timeout=300)


def _httrack(seed: str, folder: Path) -> None:
    subprocess.run(
        ["httrack", seed, "--quiet", "--max-rate=10000000", "--path", str(folder / "copy")],
        capture_output=True,
        timeout=600,
    )


_COPIERS: dict[str, Callable[[str, Path], None]] = {"sitecrawl": _sitecrawl, "wget": _wget, "HTTrack": _httrack}


def _read(browser: playwright.Browser, home: str) -> Reading:
    passed, look, requests = set[str](), None, list[str]()

    def check(name: str, words: str) -> None:
        tab.wait_for_timeout(_SETTLING)
        passed.update([name] * (words in tab.inner_text("body")))

    with browser.new_context() as context, suppress(playwright.Error):
        tab = context.new_page()
        tab.set_default_timeout(5000)
        tab.on("requestfailed", lambda request: None if request.failure == "csp" else requests.append(request.url))
        tab.goto(home)
        tab.wait_for_timeout(_SETTLING)
        tab.get_by_role("link", name="Lesson 2").last.click()
        check("link", text_of(2))
        passed.update(
            ["picture"] * tab.evaluate("[...document.images].some((i) => i.alt == 'Wheel' && i.naturalWidth)")
        )
        tab.mouse.move(0, 0)
        look = Image.open(BytesIO(tab.screenshot(animations="disabled"))).convert("L")
        with suppress(playwright.Error):
            tab.get_by_text(TAB).first.click()
            check("tab", IN_TAB)
        tab.get_by_role("link", name="Continue").click()
        check("onward", text_of(3))
        tab.go_back()
        check("back", text_of(2))
    return Reading(passed, look, sum(url.startswith("http") for url in requests))


def _faults(live: Reading, copy: Reading) -> list[str]:
    faults = [name for name in _CHECKS if name not in copy.passed]
    if live.look and copy.look:
        unlike = sum(ImageChops.difference(live.look, copy.look).histogram()[32:])
        faults += ["look"] * (unlike > _MOST_UNLIKE * live.look.width * live.look.height)
    return faults + ["offline"] * bool(copy.requests)


def main() -> None:
    require("wget", "httrack", "chromium", "npm")
    sites = {name: built(name) for name in sys.argv[1:] or GENERATORS}
    isolated()
    print("| Generator |", " | ".join(_COPIERS), "|\n" + "| --- " * (1 + len(_COPIERS)) + "|")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for name, root in sites.items():
            with scratch() as folder:
                with served(root) as seed:
                    if (live := _read(browser, seed)).passed != set(_CHECKS):
                        sys.exit(f"The live site of {name} passes only: {', '.join(live.passed)}.")
                    for copier, copy in _COPIERS.items():
                        copy(seed, folder / copier)
                homes = (next((folder / copier).glob("copy/127*/index.html")) for copier in _COPIERS)
                cells = (", ".join(_faults(live, _read(browser, home.as_uri()))) or "right" for home in homes)
                print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
