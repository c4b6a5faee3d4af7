"""Sitemaps and feeds. A body is one by its role, whatever its type."""

from crawler_project.extract.extractor import Extractor, PageFacts, Source
from crawler_project.web import urls
from crawler_project.web.compression import Corrupt, TooLarge
from crawler_project.web.links import Links
from crawler_project.web.reasons import Reason, Refusal
from crawler_project.web.roles import LISTED, PAGE, SITEMAP
from crawler_project.web.sitemaps import sitemap_entries


class SitemapExtractor(Extractor):
    has_links = True

    def extract(self, source: Source, links: Links, *, nofollow: bool = False) -> PageFacts:
        limit = self.reading.max_sitemap_size
        try:
            if 0 < limit < len(source.body):
                raise TooLarge(f"more than {limit:,} bytes")
            for entry in sitemap_entries(source.body, limit):
                url = urls.resolve(entry.location, source.url) or f"invalid:{entry.location}"
                name = links.put(url, SITEMAP if entry.is_sitemap else PAGE | LISTED)
                if name and entry.lastmod is not None:
                    links.lastmods[name] = entry.lastmod
        except TooLarge as error:
            return PageFacts(problem=Refusal(Reason.SITEMAP_SIZE, str(error)))
        except Corrupt as error:
            return PageFacts(problem=Refusal(Reason.NO_SITEMAP, str(error)))
        return PageFacts()
