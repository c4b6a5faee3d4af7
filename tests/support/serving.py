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
