"""Reports on a crawl: its totals and findings, what happened to one URL, and the helpers for `scrapy shell`."""
