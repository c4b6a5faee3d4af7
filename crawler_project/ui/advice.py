"""What to try when a search finds nothing."""

from crawler_project.search.query import parse


def advice_on(text: str) -> str:
    query = parse(text)
    if not (query.plain or query.quoted):
        if query.excluded:
            return "A -word only leaves pages out. Add a word that the pages must have."
        return "Add a word that the pages must have."
    if query.quoted:
        return "A page must have the quoted words together, in that order. Try them without the quotation marks."
    if query.excluded or query.sites or query.kinds or query.excluded_kinds:
        return "Try it without the parts that leave pages out: -word, site: and type:."
    if query.plain[1:]:
        return "A page must have all of the words. Try fewer, or others."
    return "Try another word, or another spelling."
