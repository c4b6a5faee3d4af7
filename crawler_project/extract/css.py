"""Style sheets."""

from crawler_project.extract.attributes import naming_a_file
from crawler_project.extract.css_tokens import MAX_PARSED, css_urls
from crawler_project.extract.extractor import Extractor, Locate, PageFacts, Source
from crawler_project.web.encoding import css_encoding, decode
from crawler_project.web.links import Links
from crawler_project.web.reasons import Reason, Refusal
from crawler_project.web.roles import ASSET


class CssExtractor(Extractor):
    has_links = True

    def extract(self, source: Source, links: Links, *, nofollow: bool = False) -> PageFacts:
        read_css(css := decode(source.body, css_encoding(source.body, source.content_type)), source.url, links)
        return PageFacts(problem=Refusal(Reason.PLAINLY) if len(css) > MAX_PARSED else None)

    def rewrite(self, source: Source, locate: Locate) -> bytes:
        from crawler_project.extract.rewrite import rewrite_css

        return rewrite_css(source.body, source.url, source.content_type, locate)


def read_css(css: str, url: str, links: Links) -> None:
    links.add(naming_a_file(css_urls(css)), ASSET, url)
