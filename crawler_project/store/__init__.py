"""The catalogue, the frontier and the saved files. All of the crawl's SQL is here; no Scrapy."""
