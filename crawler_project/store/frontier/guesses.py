"""What becomes of a URL that was only guessed from a string in a script."""

from dataclasses import replace

from crawler_project.store.records import Outcome, State
from crawler_project.web import urls
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.roles import GUESS
from crawler_project.web.scope import Scope


def excused(outcome: Outcome, scope: Scope) -> Outcome:
    """A wrong guess is ours, so it is neither a broken link nor a gap in the copy."""
    task, cause = outcome.task, outcome.cause
    if task.roles != GUESS or task.path or not cause or not _is_wrong(outcome, cause, scope):
        return outcome
    return replace(outcome, state=State.SKIPPED, cause=Cause(Reason.WRONG_GUESS, cause.detail or cause.reason.meaning))


def _is_wrong(outcome: Outcome, cause: Cause, scope: Scope) -> bool:
    """Some sites answer an unknown address with a page, or with status 500. Their other failures may hide a file."""
    if outcome.state == State.FAILED:
        return outcome.status == 500 or not scope.has_host(urls.host_of(outcome.task.url))
    return outcome.state == State.BROKEN or cause.reason == Reason.NOT_ASSET
