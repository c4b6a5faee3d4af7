"""The answer of `why`, for people."""

from collections.abc import Iterator
from pathlib import Path

from crawler_project.report.why import UNKNOWN, Answer
from crawler_project.store.records import State
from crawler_project.store.s3.cache import open_bodies
from crawler_project.web.language import deferred, gettext
from crawler_project.web.text import printable, shown_url, size_in_words

_OUTCOMES = {
    UNKNOWN: deferred("never met: no page that the crawl read links to it"),
    State.QUEUED: deferred("queued, and not fetched yet"),
    State.READ: deferred("read for its links, but not kept"),
    State.CHECKED: deferred("outside the scope, so not saved; the link was checked, and works"),
    State.GONE: deferred("gone from the site; the earlier copy stays"),
}
_ENDS_SHOWN = 8  # of a long path
_REFERRERS_SHOWN = 5


def why_lines(answer: Answer, folder: Path) -> Iterator[str]:
    yield shown_url(answer["url"] + (f"#{answer['anchor']}" if answer["anchor"] else ""))
    yield from _outcome(answer, folder)
    yield from _labelled("Leads to", list(map(shown_url, answer["redirects"])))
    if answer["destination"]:
        yield from _outcome(answer["destination"], folder, "There")
    yield from _labelled("Did you mean", list(map(shown_url, answer["similar"])))
    path = [f"{'-> ' if index else ''}{shown_url(url)}" for index, url in enumerate(answer["chain"])]
    if len(path) > 2 * _ENDS_SHOWN + 1:
        path[_ENDS_SHOWN:-_ENDS_SHOWN] = [f"… {len(path) - 2 * _ENDS_SHOWN:,} more"]
    yield from _labelled("From a seed", ["it is a seed"] if len(path) == 1 else path)
    referrers = list(map(shown_url, answer["referrers"]))
    if len(referrers) > _REFERRERS_SHOWN + 1:
        referrers[_REFERRERS_SHOWN:] = [f"and {len(referrers) - _REFERRERS_SHOWN:,} more"]
    yield from _labelled("Linked from", referrers)


def _outcome(answer: Answer, folder: Path, label: str = "Outcome") -> Iterator[str]:
    for name, lines in outcome_facts(answer, folder, label):
        yield from _labelled(name, lines)


def outcome_facts(answer: Answer, folder: Path, label: str = "") -> Iterator[tuple[str, list[str]]]:
    """What became of the URL, as labels and their lines."""
    outcome = gettext(_OUTCOMES.get(answer["state"]) or answer["state"])
    outcome += f" (HTTP {answer['status']})" if answer["status"] else ""
    if answer["depth"] is not None:
        outcome = gettext("%(outcome)s, at depth %(depth)s", outcome=outcome, depth=answer["depth"])
    yield label or gettext("Outcome"), [outcome]
    if answer["path"]:
        address = open_bodies(folder).address(answer["path"], answer.get("sha256"))
        yield gettext("File"), [f"{address} ({size_in_words(answer['size'])})"]
    for rule in [answer, *answer["other_rules"]] if answer["reason"] else []:
        yield gettext("Reason"), [f"{rule['rule']} [{rule['reason']}]"]
        if rule["setting"]:
            yield gettext("To admit it") if rule["remedy"] else gettext("Setting"), [rule["remedy"] or rule["setting"]]
    if answer["notes"]:
        yield gettext("Note"), answer["notes"]


def _labelled(label: str, lines: list[str]) -> Iterator[str]:
    for index, line in enumerate(lines):
        yield f"  {'' if index else label:<14}{printable(line)}"
