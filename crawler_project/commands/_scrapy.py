"""Makes the reading commands count as Scrapy's. Scrapy imports these modules by name, so this one comes first."""

from scrapy.commands import ScrapyCommand

from crawler_project.commands import reading

ScrapyCommand.register(reading.ReadingCommand)  # type: ignore[type-abstract]
