"""Search: main text, the index, duplicates, link analysis and ranking."""
