"""Search: the index, passages, duplicates, link analysis and ranking."""
