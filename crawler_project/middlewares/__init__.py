"""Downloader and spider middlewares. crawling/wiring.py gives their order."""
