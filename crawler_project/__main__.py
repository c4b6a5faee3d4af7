"""`sitecrawl`: `scrapy` with this project's settings, in any folder."""

import os
import sys

from scrapy.cmdline import execute


def main() -> None:
    os.environ["SCRAPY_SETTINGS_MODULE"] = "crawler_project.settings"
    sys.path.append(os.getcwd())  # for a plug-in that lies in this folder, as in a checkout
    execute()


if __name__ == "__main__":
    main()
