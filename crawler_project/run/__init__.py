"""The moving parts of one running crawl, which the Scrapy components share."""
