"""The pages of `sitecrawl serve`."""
