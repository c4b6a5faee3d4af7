"""The life of one crawl: its tasks are handed out, read and settled. The Scrapy components share these parts."""
