"""A site crawler: `scrapy crawl site -s SEEDS=URL` copies a site to disk."""

__version__ = "1.0.0"
