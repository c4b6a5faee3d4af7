"""`scrapy` commands. Scrapy imports all of them on every run, so each imports its work lazily."""
