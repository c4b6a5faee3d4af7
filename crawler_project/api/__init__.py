"""What programs and the commands both use: `crawl` makes a crawl, and `open_crawl` reads one."""

from crawler_project.api._audit import Audited, audit
from crawler_project.api._login import login
from crawler_project.api._mcp import serve_mcp
from crawler_project.api.crawling import Done, crawl
from crawler_project.api.page import Page
from crawler_project.api.site import Result, Site, open_crawl
from crawler_project.search._passages import Passage

__all__ = ["Audited", "Done", "Page", "Passage", "Result", "Site", "audit", "crawl", "login", "open_crawl", "serve_mcp"]
