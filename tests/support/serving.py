"""`scrapy serve` on a free port. It ends with its crawler."""

import http.client
import re
from contextlib import closing

from tests.support.crawler import wait_until


class Served:
    def __init__(self, crawler):
        self.process = crawler.start_command("serve", "--port", 0)
        self.port = int(wait_until(lambda: re.search(r":(\d+)/", self.process.out))[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def get(self, path, **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            response.text = response.read().decode(errors="replace")
        return response


_MARKS = """() => [...CSS.highlights.get('sitecrawl') ?? []].map((mark) => {
    const range = new Range(), element = mark.startContainer.parentElement;
    range.setStart(mark.startContainer, mark.startOffset);
    range.setEnd(mark.endContainer, mark.endOffset);
    const box = range.getClientRects()[0];
    const top = box && document.elementFromPoint(box.left + 1, box.top + box.height / 2);
    return { text: String(range), id: element.closest('[id]')?.id ?? null, is_seen: top === element };
})"""


def marks_in(tab):
    """The highlighted words, each with the nearest id around it and whether it is on the screen, uncovered."""
    tab.wait_for_load_state()
    return tab.evaluate(_MARKS)


class App:
    """`scrapy app` over the crawler's folder `sites`."""

    def __init__(self, crawler, **options):
        self.folder = crawler.work / "sites"
        self.process = crawler.start_command("app", "sites", "--no-browser", OUTPUT_DIR=None, **options)
        self.url = wait_until(lambda: "\n" in self.process.out and self.process.out).partition("\n")[0].strip()
