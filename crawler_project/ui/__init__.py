"""What people see: the commands' common ground, the terminal, and the pages of `scrapy serve`."""
