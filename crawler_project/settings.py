"""Scrapy's settings module. config/table.py has every default, and crawling/wiring.py names the components."""

from crawler_project.config import table

BOT_NAME = "sitecrawl"
SPIDER_MODULES = ["crawler_project.spiders"]
COMMANDS_MODULE = "crawler_project.commands"

globals().update(table.DEFAULTS)
