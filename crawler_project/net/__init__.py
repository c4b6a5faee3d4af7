"""Getting bytes from the network: the downloader, its HTTP handler, and name look-ups."""
