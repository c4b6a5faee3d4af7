"""Downloader and spider middlewares. run/_wiring.py gives their order."""
