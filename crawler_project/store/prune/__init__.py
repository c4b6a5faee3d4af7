"""Removes what a crawl no longer needs: `choice` decides what, and `removal` does it."""
