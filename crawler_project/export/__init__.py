"""Copies of a crawl in other forms. None of them changes the crawl."""
