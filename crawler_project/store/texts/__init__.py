"""The main text of a crawl's pages and documents, read once and shared by all that use it."""
