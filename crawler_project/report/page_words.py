"""The words that the report's script shows."""

from crawler_project.web.language import deferred, gettext

HEADINGS = {
    "url": deferred("URL"), "urls": deferred("URLs"), "status": deferred("Status"), "problem": deferred("Problem"),
    "kind": deferred("Kind"), "links": deferred("Linked from"), "age": deferred("Age"), "how": deferred("How"),
    "title": deferred("Title"), "pages": deferred("Pages"), "description": deferred("Description"),
    "referrers": deferred("Referrers"), "hops": deferred("Hops"), "leads_to": deferred("Leads to"),
    "ends": deferred("Ends"), "group": deferred("Group"), "change": deferred("Change"), "rank": deferred("Rank"),
    "inlinks": deferred("In-links"), "content_type": deferred("Type"), "size": deferred("Size"),
    "elapsed": deferred("Time"), "state": deferred("State"), "reason": deferred("Reason"), "depth": deferred("Depth"),
    "language": deferred("Language"),
}  # fmt: skip
_OF_THE_SCRIPT = (
    deferred("why"), deferred("linked as %(url)s"), deferred("and %(count)s more"), deferred("known since %(date)s"),
    deferred("%(first)s–%(last)s of %(count)s"), deferred("; %(count)s more are only in the CSV files"),
    deferred("No row matches"), deferred("None found"), deferred("Only what is linked from %(folder)s"),
)  # fmt: skip
# A cell has one of a few words if its column is a kind, a change, a state or how a link was mended.
_OF_CELLS = (
    deferred("link"), deferred("asset"), deferred("seed"), deferred("new"), deferred("changed"), deferred("unchanged"),
    deferred("gone"), deferred("moved"), deferred("queued"), deferred("saved"), deferred("read"), deferred("checked"),
    deferred("redirect"), deferred("broken"), deferred("failed"), deferred("skipped"), deferred("it works again"),
    deferred("it now redirects"), deferred("no longer linked"), deferred("it is there now"),
)  # fmt: skip


def script_words() -> dict[str, str]:
    """Those that are not English."""
    return {word: said for word in (*_OF_THE_SCRIPT, *_OF_CELLS) if (said := gettext(word)) != word}
