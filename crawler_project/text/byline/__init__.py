"""The date and the author that a reader sees: those of the page itself, not of a comment or a teaser on it."""
