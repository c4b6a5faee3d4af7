"""STORAGE_URL: a crawl whose files are in an S3 bucket.

Each machine has a cache folder in place of OUTPUT_DIR. `cache` sets it up, and notes the URL in it, so all other code
still names a crawl by a folder. `bodies` is the `Bodies` of such a folder, and `bucket` talks to the server.
"""
