"""Copies of a crawl in other forms. None of them changes the crawl."""

FORMS = ("mirror", "warc", "wacz", "markdown", "jsonl")  # each is a module here, with a function `export_<form>`
