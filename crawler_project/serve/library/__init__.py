"""`sitecrawl app`: what the web app adds in order to make, watch, export and delete the crawls of a folder."""
