"""wabac.js, the engine of ReplayWeb.page, in Chromium. `python run.py wabac` puts it in .venv."""

import re
from contextlib import closing, contextmanager
from pathlib import Path

from tests.support.needs import need
from tests.support.server import Reply, Site, text

_OPEN = """async () => {
    await navigator.serviceWorker.register("/sw.js");
    const worker = (await navigator.serviceWorker.ready).active;
    if (!navigator.serviceWorker.controller) await new Promise(go => navigator.serviceWorker.oncontrollerchange = go);
    await new Promise((resolve, reject) => {
        navigator.serviceWorker.onmessage = ({data}) => {
            if (data.error) reject(data.error);
            if (data.msg_type == "collAdded") resolve();
        };
        setTimeout(reject, 60000, "the archive did not open");
        worker.postMessage({msg_type: "addColl", name: "site", file: {sourceUrl: location.origin + "/site.wacz"}});
    });
}"""
_FETCH = """async ([url, options]) => {
    const response = await fetch(url, options);
    return [response.status, await response.text()];
}"""
_SHOW = "url => document.body.append(Object.assign(document.createElement('iframe'), {src: url}))"


def need_wabac():
    script = Path(__file__).parents[2] / ".venv" / "wabac" / "sw.js"
    return need(script.is_file() and script, "wabac.js (`python run.py wabac`)")


class Replay:
    """`when` is a time such as 20260101. Without it, the latest answer is given."""

    def __init__(self, tab):
        self._tab = tab

    def pages(self):
        return self._tab.evaluate("fetch('/w/api/c/site?all=1').then(response => response.json())")["pages"]

    def fetch(self, url, when="", **options):
        """The status and the text."""
        return tuple(self._tab.evaluate(_FETCH, [f"/w/site/{when}id_/{url}", options]))

    def show(self, url):
        """Gives the frame that has the page."""
        self._tab.evaluate(_SHOW, f"/w/site/mp_/{url}")
        return self._tab.locator("iframe").last.content_frame


@contextmanager
def replaying(browser, wacz):
    data = wacz.read_bytes()

    def part(hit):
        if not (asked := re.fullmatch(r"bytes=(\d+)-(\d*)", hit.headers["Range"] or "")):
            return Reply(data, "application/zip")
        start, end = int(asked[1]), min(int(asked[2] or len(data)), len(data) - 1)
        return Reply(
            data[start : end + 1], "application/zip", 206, {"Content-Range": f"bytes {start}-{end}/{len(data)}"}
        )

    host = Site({"/": "<body>", "/sw.js": text(need_wabac().read_bytes(), "text/javascript"), "/site.wacz": part})
    try:
        with closing(browser.new_context()) as context:
            tab = context.new_page()
            tab.goto(host.url())
            tab.evaluate(_OPEN)
            yield Replay(tab)
    finally:
        host.stop()
