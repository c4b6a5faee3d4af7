"""The process around a crawl: its start, its log, its progress and its summary."""
