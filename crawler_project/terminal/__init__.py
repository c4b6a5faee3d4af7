"""What the commands print. It is not in commands/, because Scrapy imports all of that on every run."""
