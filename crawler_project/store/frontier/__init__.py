"""The crawl's side of the catalogue: what is still to fetch, and what became of the rest."""
