"""A single-page app, rendered by us and by two peers, all with the same browser and four tabs."""

import json
import shutil
import subprocess
import sys
import venv
from collections import Counter
from pathlib import Path

from benchmarks import sites
from benchmarks.measure import check, measure, ours, scratch
from crawler_project.config.browser import find

_PEERS = sites.WORK / "browsers"
_SHELL = "<!doctype html><title>App</title><div id=app></div><script src=/vue.js></script><script src=/app.js></script>"
_APP = """
fetch(`/data${location.pathname.replace(/^\\/$/, "/r/0")}.json`).then((answer) => answer.json()).then((page) =>
  Vue.createApp({ data: () => page, template: `<nav><a v-for="n in links" :href="'/r/' + n">Route {{ n }}</a></nav>
    <main><h1>{{ title }}</h1><p v-for="line in lines">{{ line }}</p></main>` }).mount("#app"));
"""


def _build(folder: Path, routes: int) -> Path:
    (folder / "data/r").mkdir(parents=True)
    shutil.copy(sites.WORK / "vue/node_modules/vue/dist/vue.global.prod.js", folder / "vue.js")
    (folder / "index.html").write_text(_SHELL)
    (folder / "app.js").write_text(_APP)
    for number in range(routes):
        (folder / f"r/{number}").parent.mkdir(exist_ok=True)
        (folder / f"r/{number}.html").write_text(_SHELL)
        links = [f"{n}.html" for n in range(number * 8 + 1, min(number * 8 + 9, routes))]
        page = {
            "title": f"Route {number}",
            "links": links,
            "lines": [f"Line {n} of route {number}." for n in range(20)],
        }
        (folder / f"data/r/{number}{'.html' * bool(number)}.json").write_text(json.dumps(page))
    return folder


def _row(name: str, line: list[str], output: Path, log: Path, routes: int) -> float:
    log.write_text("")
    cost = measure(line)
    built = sum(b"Line 19 of route" in page.read_bytes() for page in output.rglob("*.html"))
    asked = Counter(entry.split()[6] for entry in log.read_text().splitlines())
    check(built == routes, f"{name} rendered {built} of {routes} routes")
    requests = asked.total()
    print(f"  {name:18}{routes / cost.wall:6.1f} pages/s {requests:6} requests, {requests - len(asked)} repeated")
    return cost.megabytes


def _install() -> None:
    if not (_PEERS / "installed").exists():
        venv.create(_PEERS, with_pip=True)
        subprocess.run(
            [_PEERS / "bin/pip", "install", "-q", "crawlee[playwright]>=1,<2", "scrapy-playwright"], check=True
        )
        subprocess.run(["npm", "install", "--silent", "--prefix", sites.WORK / "vue", "vue@3"], check=True)
        (_PEERS / "installed").touch()


def main() -> None:
    """With a number, renders that many routes, without the peers."""
    sites.require("nginx", "time", "npm")
    _install()
    sites.isolated()
    routes, browser = int(sys.argv[1]) if sys.argv[1:] else 300, find(None) or ""
    with scratch() as work, sites.served(_build(work / "site", routes), log=work / "log") as seed:
        peak = _row("sitecrawl", ours([seed], work / "ours", RENDER="always"), work / "ours/dom", work / "log", routes)
        print(f"  {'':18}{peak:6.0f} MB")
        for peer in [] if sys.argv[1:] else ("crawlee", "scrapy-playwright"):
            line = [
                str(_PEERS / "bin/python"),
                "-m",
                "benchmarks.peers.with_browser",
                peer,
                seed,
                str(work / peer),
                browser,
            ]
            _row(peer, line, work / peer, work / "log", routes)


if __name__ == "__main__":
    main()
