"""The main text of an HTML page, as Markdown and as plain lines."""
