"""Downloader and spider middlewares. wiring.py gives their order."""
