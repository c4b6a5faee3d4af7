"""How a crawl stands, in words: what happened, whether the copy is whole, and what to do next."""

from dataclasses import dataclass, field
from typing import NamedTuple

from crawler_project.report.rows import cause
from crawler_project.serve.saved import saved_id
from crawler_project.store.last_ending import Ending, EndState
from crawler_project.store.readers import runs
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.readers.pages import Holdings, holdings
from crawler_project.store.readers.summary import Summary, label_of, summarise
from crawler_project.store.records import State
from crawler_project.web.language import deferred, gettext
from crawler_project.web.reasons import UNREMARKABLE, Cause, Reason
from crawler_project.web.urls import host_of

_SEEDS_SHOWN = 10
_RESUME = deferred("The copy is not whole yet. Resume the crawl to get the rest.")


class Wording(NamedTuple):
    tone: str  # busy, good, plain, note or bad
    label: str  # for a list
    headline: str
    advice: str = ""


WORDINGS = {
    "signing-in": Wording(
        "busy", deferred("Waiting for you"), deferred("Sign in in the window that has opened."),
        deferred("Then close that window, and the crawl begins."),
    ),
    "starting": Wording("busy", deferred("Starting"), deferred("Starting")),
    "running": Wording("busy", deferred("Crawling"), deferred("Crawling")),
    "stopping": Wording("busy", deferred("Stopping"), deferred("Stopping")),
    "ending": Wording("busy", deferred("Finishing"), deferred("Finishing")),
    "killed": Wording(
        "note", deferred("Stopped"), deferred("The crawl has stopped answering."),
        deferred("If it was killed, nothing is lost. Resume it to get the rest."),
    ),
    "finished": Wording(
        "plain", deferred("Finished"), deferred("The crawl has finished."), deferred("The report tells what it lacks."),
    ),
    "unreadable": Wording("bad", deferred("Cannot be read"), deferred("The crawl cannot be read")),
    EndState.WHOLE: Wording("good", deferred("Whole"), deferred("The crawl has finished, and the copy is whole.")),
    EndState.LIMIT: Wording("note", deferred("At its limit"), deferred("The crawl has reached your limit."), _RESUME),
    EndState.INTERRUPTED: Wording("note", deferred("Stopped"), deferred("The crawl is stopped."), _RESUME),
    EndState.URLS_FAILED: Wording(
        "bad", deferred("Not whole"), deferred("The crawl has finished, but the copy is not whole."),
        deferred("Some addresses failed, and any earlier copy of them stays. Refresh later to try them again."),
    ),
    EndState.PAGES_UNFINISHED: Wording(
        "bad", deferred("Not whole"), deferred("The crawl has finished, but some pages may lack a part."),
        deferred("They need their scripts, which could not all be run. The details name them, and the remedy."),
    ),
    EndState.SIGNED_OUT: Wording(
        "bad", deferred("Signed out"), deferred("The crawl stopped, because the site signed it out."),
        deferred("The copy is not whole yet. Sign in again to get the rest."),
    ),
    EndState.NOT_SIGNED_IN: Wording(
        "bad", deferred("Not signed in"), deferred("The site wants a sign-in, and the crawl could not sign in."),
        deferred("The copy lacks the members' pages. Give the right name and password, or sign in by hand."),
    ),
    EndState.NO_SEED: Wording(
        "bad", deferred("Failed"), deferred("The first page could not be fetched, so this run copied nothing."),
        deferred("Check the address. If the cause may pass, try again later. Any earlier copy stays."),
    ),
    EndState.ERROR: Wording(
        "bad", deferred("Failed"), deferred("The crawl has failed."),
        deferred("Nothing that was saved is lost. Mend the cause, and try again."),
    ),
}  # fmt: skip


@dataclass(frozen=True)
class Standing:
    """It has no text in any language, so it can be kept for the next request."""

    state: str  # a key of WORDINGS
    seeds: list[tuple[str, int]] = field(default_factory=list)  # each with the id of its copy
    run: int = 0  # 0 until the folder has a catalogue
    began: float | None = None
    held: Holdings | None = None
    status: runs.RunStatus | None = None
    summary: Summary | None = None  # once it has stopped
    ending: Ending | None = None
    rate: float | None = None  # URLs a second
    problem: str = ""  # why it could not start, or cannot be read

    @property
    def wording(self) -> Wording:
        return WORDINGS[self.state]

    @property
    def is_busy(self) -> bool:
        return self.wording.tone == "busy"

    @property
    def is_unfinished(self) -> bool:
        return not self.status or bool(self.status.progress.queued) or self.state in (EndState.INTERRUPTED, "killed")

    @property
    def cause(self) -> str:
        """Of a failure."""
        fault = self.summary and self.summary.seed_fault
        if self.state == EndState.NO_SEED and fault and fault[1]:
            return str(Cause(Reason(fault[1]), fault[2]))
        return self.problem or ("".join(self.ending.lines[:1]) if self.ending and self.state == EndState.ERROR else "")

    @property
    def was_refused(self) -> bool:
        """Whether some pages are only for members."""
        return self.status is not None and any(record.status in (401, 403) for record in self.status.failures)

    @property
    def failures(self) -> list[tuple[str, str]]:
        return [(record.url, cause(record)) for record in self.status.failures] if self.status else []

    @property
    def left_out(self) -> list[tuple[int, str, str]]:
        """How many URLs were not saved, in what state, and why. Failures come first."""
        rows = sorted(self.summary.reasons, key=lambda row: row[0] == State.SKIPPED) if self.summary else []
        known = ((count, State(state), Reason(code)) for state, code, count in rows if code not in UNREMARKABLE)
        return [(count, gettext(label_of(state, reason)), gettext(reason.meaning)) for count, state, reason in known]


def state_of(catalogue: Catalogue, ending: Ending | None) -> str:
    """A killed crawl leaves no word of its ending, and nor did earlier releases."""
    state = runs.state(catalogue)
    if state == "running" or ending:
        return ending.state if ending and state != "running" else state
    if state == "finished":
        failed = catalogue.count(
            "run = ? AND state = ? AND host = ?", catalogue.run, State.FAILED.value, host_of(catalogue.plan["SEEDS"][0])
        )
        return (
            EndState.NO_SEED if runs.runs(catalogue)[0].fetched_nothing else EndState.URLS_FAILED if failed else state
        )
    return "killed" if state == "silent" else EndState.INTERRUPTED


def standing_of(catalogue: Catalogue, state: str) -> Standing:
    seeds = [(seed, saved_id(catalogue, seed)) for seed in catalogue.plan["SEEDS"][:_SEEDS_SHOWN]]
    summary = None if state == "running" else summarise(catalogue.db, catalogue.run)
    began = runs.runs(catalogue)[0].started_at
    return Standing(state, seeds, catalogue.run, began, holdings(catalogue.db), runs.standing(catalogue), summary)
