"""Copies of a crawl in other forms. None of them changes the crawl."""

# Each is a module here, with a function `export_<form>`.
FORMS = ("mirror", "epub", "zim", "warc", "wacz", "markdown", "jsonl", "records", "sitemap", "llms", "chunks")
STDOUT = ("-", "/dev/stdout")
