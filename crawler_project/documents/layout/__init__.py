"""Finds paragraphs, columns and tables in a PDF, which says only where each letter and line is drawn."""
