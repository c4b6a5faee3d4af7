"""`scrapy` commands, and their plumbing. Scrapy imports all of them on every run, so each imports its work lazily."""
