"""The crawlers that we are compared with. Each takes a seed and a folder."""
