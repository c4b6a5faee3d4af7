"""A site as a book: its chapters, their order, and their pictures."""
