"""Detects views: URLs that show a page again in another form, such as its print version or its edit form.

The URLs of one pattern are a family (see policy/url_patterns.py), which is stopped once its samples add nothing.
A sample adds something if it has text that neither the referring page nor the earlier samples have, or if it links
to such a page. Only the catalogue can see the second case, so store/frontier/samples.py handles it.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from crawler_project.crawling.worker import Worker
from crawler_project.extract.extractor import PageFacts
from crawler_project.extract.fingerprints import runs_of
from crawler_project.policy import url_patterns
from crawler_project.policy.url_patterns import FILTERS, FRUITFUL, UNCOUNTED, UrlPatterns, is_derived, word_of
from crawler_project.policy.views import ViewRule
from crawler_project.store.bodies import Bodies
from crawler_project.store.captures import Capture
from crawler_project.store.recent import Recent
from crawler_project.store.records import Candidate, Outcome, Parent, Sample, State, Task, header
from crawler_project.web import media, urls
from crawler_project.web.encoding import decode_html
from crawler_project.web.links import Links
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.roles import CANONICAL, PAGE

Run = tuple[str, ...]

# New runs of three words that give a sample text of its own. _MUCH applies with three or more signs of a view.
_SOME, _MUCH = 12, 60
# A stopped family is still sampled, ever more seldom, in case only its first members were empty.
_FIRST_GAP, _WIDER = 8, 1.5  # URLs skipped until the first such sample, and the factor by which that count grows
_RUNS_KEPT, _FAMILIES_KEPT, _DIGESTS_KEPT, _LARGEST = 3000, 500, 2000, 300_000
_FIELDS = ("<textarea", 'type="password', "type='password", "type=password")
_TWIN = re.compile(r"[/+](?:json|xml|plain)$")


@dataclass(slots=True)
class _Family:
    samples: dict[str, Sample] = field(default_factory=dict)  # by URL
    runs: set[Run] | None = None  # of the samples that this process has read
    skipped: int = 0
    next_sample: float = _FIRST_GAP

    def scores(self) -> list[int]:
        return [sample.score for sample in self.samples.values()]


class Sampling:
    def __init__(self, rule: ViewRule, worker: Worker, bodies: Bodies, underway: Callable[[], Iterable[Task]]) -> None:
        self._rule, self._worker, self._bodies, self._underway = rule, worker, bodies, underway
        self._families: Recent[_Family] = Recent(_FAMILIES_KEPT)
        self._digests: Recent[int] = Recent(_DIGESTS_KEPT)

    def _family(self, shape: str) -> _Family:
        if (family := self._families.get(shape)) is None:
            self._families.put(shape, family := _Family())
        return family

    def learn(self, samples: dict[str, dict[str, Sample]]) -> None:
        """Takes the catalogue's samples, which include those of earlier processes and other workers."""
        for shape, by_url in samples.items():
            self._family(shape).samples = by_url

    def refuse(self, task: Task) -> Cause | None:
        """Refuses a task of a stopped family, just before its request. Earlier samples are always fetched again."""
        if not task.shape or task.attempts or self._rule.lets_through(task.url):
            return None
        family = self._family(task.shape)
        if task.url in family.samples:
            return None
        if not (url_patterns.is_stopped(scores := family.scores()) or self._is_about_to_stop(task.shape, scores)):
            return None
        family.skipped += 1
        if family.skipped >= family.next_sample and word_of(task.shape) in ("", FILTERS):
            family.next_sample *= _WIDER
            family.samples[task.url] = Sample(UNCOUNTED, task.referrer)
            return None
        return Cause(Reason.VIEW, f"samples of {task.shape.partition(' ')[0]} brought nothing new")

    def _is_about_to_stop(self, shape: str, scores: list[int]) -> bool:
        """Whether the samples under way would stop the family, if they scored like the lowest so far.

        If that guess proves wrong, the end of the run reopens the family.
        """
        if not (counted := [score for score in scores if score != UNCOUNTED]) or min(counted) <= FRUITFUL:
            return False
        return url_patterns.is_stopped(counted + [min(counted) for task in self._underway() if task.shape == shape])

    def is_on_trial(self, task: Task) -> bool:
        return bool(task.shape) and not url_patterns.is_proven(self._family(task.shape or "").scores())

    def assign_patterns(self, outcome: Outcome, links: Links, candidates: list[Candidate]) -> None:
        """Gives each new link its URL pattern. Call after the page has been scored."""
        task = outcome.task
        if candidates and self._rule.followed is not True:
            shapes = UrlPatterns(task.url, task.shape, is_barren=bool(outcome.score))
            for candidate in candidates:
                if candidate.roles == PAGE and not (candidate.listed or links.kinds[candidate.url] & CANONICAL):
                    candidate.shape = shapes.of(candidate.url, links.label(candidate.url))

    async def score_page(self, task: Task, capture: Capture, facts: PageFacts, links: Links) -> int:
        """Scores an HTML page whose family `is_on_trial`: FRUITFUL, UNCOUNTED, or 1 to 3 points as a likely view."""
        shape = task.shape or ""
        family, word = self._family(shape), word_of(shape)
        pages = await self._worker.in_store(self._worker.frontier.pages_before, task.id)
        if not pages or facts.problem or capture.body.size > _LARGEST:
            return FRUITFUL
        body, before = capture.body.read(), [await self._html_of(page) for page in pages]
        html, parent = decode_html(body, capture.header("Content-Type"), capture.url), pages[0]
        fields, canonicals = _count_fields(html), [url for url, kind in links.kinds.items() if kind & CANONICAL]
        signs = sum((
            # On a site where every page says `noindex`, that is no sign. But a view's own views say it too.
            facts.noindex and bool(parent.score or not parent.noindex),
            any(url != task.url and urls.host_of(url) == urls.host_of(task.url) for url in canonicals),
            fields > 0 and fields > _count_fields(before[-1]),
            0 if not word else 1 if word == FILTERS else 2,
        ))  # fmt: skip
        if not (signs or is_derived(shape)):
            return FRUITFUL
        numbers = word in ("", FILTERS)  # in a named view, such as a history, new dates are not new text
        runs = Counter(runs_of(html, numbers=numbers))
        known = {run for page in before for run in runs_of(page, numbers=numbers)}
        is_first, family.runs = family.runs is None, family.runs or set()
        has_text = _has_own_text(runs, known | family.runs, signs if is_derived(shape) or word else 0)
        if len(family.runs) < _RUNS_KEPT:
            family.runs.update(runs.keys() - known)
        if not has_text:
            return self._points(task, min(signs + 1, 3))
        # The first sample's new text may be boilerplate that the whole family shares.
        return UNCOUNTED if is_first else FRUITFUL

    async def _html_of(self, page: Parent) -> str:
        body = await self._bodies.off_reactor(0, self._bodies.read, page.path, page.sha256) if page.path else None
        return decode_html((body or b"")[: _LARGEST * 2], header(page.headers, "Content-Type"))

    def _points(self, task: Task, points: int) -> int:
        """Counts one sample for each referring page, unless the pattern has a word such as "print".

        Several links from one page are a list, and a link from another sample is a chain. The first entries of
        either say nothing about the others.
        """
        others = {url: sample for url, sample in self._family(task.shape or "").samples.items() if url != task.url}
        is_repeated = task.referrer in others or any(sample.referrer == task.referrer for sample in others.values())
        return UNCOUNTED if is_repeated and not word_of(task.shape or "") else points

    def note(self, outcome: Outcome) -> None:
        """Records a sample in its family, and first scores it if `score_page` has not, as for a redirect."""
        task = outcome.task
        if outcome.copy:
            outcome.is_repeat = (self._digests.get(outcome.copy.sha256) or task.id) != task.id
            self._digests.put(outcome.copy.sha256, task.id)
        if not self.is_on_trial(task) or not outcome.status or outcome.state == State.FAILED:
            return
        if outcome.score is None:
            is_twin = (
                not outcome.copy and _TWIN.search(outcome.content_type or "") and outcome.content_type not in media.HTML
            )
            is_empty = is_twin or outcome.state == State.REDIRECT or outcome.status in (401, 403)
            is_like_a_view = (is_derived(task.shape or "") or word_of(task.shape or "")) and task.roles == PAGE
            outcome.score = (
                self._points(task, 2 if word_of(task.shape or "") else 1) if is_empty and is_like_a_view else FRUITFUL
            )
        family = self._family(task.shape or "")
        family.samples[task.url] = Sample(outcome.score, task.referrer)
        if url_patterns.is_proven(family.scores()):
            family.runs = None


def _count_fields(html: str) -> int:
    """Counts text areas and password fields, which mark an edit form or a login form."""
    return sum(map(html.lower().count, _FIELDS))


def _has_own_text(runs: Counter[Run], known: set[Run], signs: int) -> bool:
    new = [run for run in runs if run not in known]
    count = sum(map(runs.__getitem__, new))
    if count >= (_MUCH if signs > 2 else _SOME):
        return True
    # With no sign of a view, less is enough: a fifth of the sample's text, or any word not seen before.
    words = {word for run in known for word in run}
    return not signs and bool(new) and (count * 5 >= runs.total() or any(not words.issuperset(run) for run in new))
