"""The text of documents: PDF, Office, OpenDocument, EPUB and plain formats."""
