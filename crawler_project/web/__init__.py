"""What the web's formats mean: URLs, scope, links, encodings, robots.txt, sitemaps. No I/O."""
