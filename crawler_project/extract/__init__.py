"""One extractor for each media type: what a body links to, its anchors, its text, and how its links are rewritten."""
