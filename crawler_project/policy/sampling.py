"""Decides about a doubtful URL from the samples of its pattern: fetch it, take it as a sample, or skip it as a view.

A *variation* is a URL that differs from a saved page, its base, by some parameters. One that only other variations
link to, and that varies them further, is a *combination*: a filter on top of a sort.

* A variation is skipped only if samples were copies of their bases, or the site disowned them. Filters and sorts
  are therefore fetched one at a time, which costs a request for each and loses nothing.
* A combination is skipped if samples only rearranged items that the crawl has. Combinations are what has no end.
* A stub counts for neither.
"""

from collections.abc import Sequence
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from crawler_project.policy.url_patterns import Pair, Variation

_ENOUGH = 6  # samples that agree; also the most that are under way together
_ENOUGH_VALUES = 12  # different values that all gave copies, after which a value that is new need not be tried
_SEVERAL = 3  # bases, or lists. With one base, the copies may all be one stub.
MOST_SAMPLES = 40  # of one pattern; if these prove nothing, the rest is fetched without a look


class Score(IntEnum):
    """What a sample showed. It is stored in the catalogue."""

    ASKED_AGAIN = -2  # to learn what changes with every request; then it is weighed
    UNWEIGHED = -1
    OWN = 0  # it has content of its own
    STUB = 1  # it has next to nothing
    LIST = 2  # it shows known items in another order or selection
    COPY = 3  # it is its base again
    DISOWNED = 4  # it has nothing of its own, and the site says that it is no page


COPIES = (Score.COPY, Score.DISOWNED)


class Taken(NamedTuple):
    """A URL that was taken as a sample."""

    variation: Variation
    score: int
    level: int  # this and `words` are the variation's
    words: set[Pair]

    @classmethod
    def of(cls, variation: Variation, score: int) -> "Taken":
        return cls(variation, score, variation.level, variation.words)

    @property
    def is_weighed(self) -> bool:
        return self.score not in (Score.ASKED_AGAIN, Score.UNWEIGHED)


class Decision(Enum):
    PAGE = auto()  # fetch it: its parameters name content
    VARIANT = auto()  # fetch it, though it may only vary its base
    SAMPLE = auto()  # fetch it, and weigh it
    WAIT = auto()  # for the samples that are under way
    VIEW = auto()


def decide(variation: Variation, samples: Sequence[Taken], *, is_combination: bool) -> Decision:
    """`samples` vary the same kind of page by the same parameters. Its peers are those with as many parameters.

    Sampling goes on for as long as the peers could still show it to be a view, and for a few samples in any case.
    """
    level, words = variation.level, variation.words
    weighed = [sample for sample in samples if sample.is_weighed]
    peers = [sample for sample in weighed if sample.level == level]
    own = sum(peer.score == Score.OWN for peer in peers)
    if is_combination:
        is_suspect, is_proven = not own, only_rearranges(samples, level)
    else:  # copies with `tab=print` say nothing of `tab=reviews`
        alike = [peer for peer in peers if peer.words == words]
        is_suspect, is_proven = all(peer.score in COPIES for peer in alike), _are_enough(variation, alike)
    if is_suspect and is_proven:
        return Decision.VIEW
    if len(peers) >= (MOST_SAMPLES if is_suspect else _ENOUGH):
        return Decision.PAGE if own * 2 >= len(peers) else Decision.VARIANT
    under_way = sum(sample.level == level for sample in samples) - len(peers)
    return Decision.SAMPLE if under_way < _ENOUGH else Decision.WAIT


def only_rearranges(samples: Sequence[Taken], level: int) -> bool:
    """Whether samples show a parameter only to sort or narrow. If it does so in a pair, it does so among three."""
    lower = [sample for sample in samples if sample.is_weighed and sample.level <= level]
    with_content = max((sample.level for sample in lower if sample.score == Score.OWN), default=0)
    evidence = [sample for sample in lower if sample.level > with_content]
    lists = sum(sample.score == Score.LIST for sample in evidence)
    copied = {sample.variation.base for sample in evidence if sample.score in COPIES}
    return len(evidence) >= _ENOUGH and lists + len(copied) >= _SEVERAL


def _are_enough(variation: Variation, copies: Sequence[Taken]) -> bool:
    """Copies with `part=1` say nothing of `part=2`, unless many values have made no difference."""
    same = [copy for copy in copies if copy.variation.added == variation.added]
    has_many_values = len({tuple(copy.variation.added) for copy in copies}) >= _ENOUGH_VALUES
    evidence = copies if has_many_values else same
    return len(evidence) >= _ENOUGH and len({copy.variation.base for copy in evidence}) >= _SEVERAL
