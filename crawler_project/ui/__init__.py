"""The pages of `scrapy serve`."""
