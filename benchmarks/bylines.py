"""How often the date and the author are right, wrong, missing, or given where the labels have none.

python -m benchmarks.bylines PATH/dev     # in a checkout of github.com/Murrough-Foley/web-content-extraction-benchmark
python -m benchmarks.bylines PATH/test --htmldate     # beside htmldate, after `pip install htmldate`
"""

import argparse
import gzip
import json
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from crawler_project.text.metadata import stated
from crawler_project.text.model import Unreadable
from crawler_project.text.tree import parse

_OUTCOMES = ("right", "wrong", "missing", "unlabelled", "none")


def labelled_pages(split: Path) -> Iterator[tuple[str, dict[str, str | None]]]:
    for path in sorted((split / "ground-truth").glob("*.json")):
        html = gzip.decompress((split / "html" / f"{path.stem}.html.gz").read_bytes()).decode(errors="replace")
        yield html, json.loads(path.read_bytes())["ground_truth"]


def outcome(given: str | None, label: str | None) -> str:
    """A name is right if it has the label's words, whatever their case, the punctuation and an `and` between them."""
    if not label:
        return "unlabelled" if given else "none"
    if not given:
        return "missing"
    ours, theirs = ([word for word in re.findall(r"\w+", text.casefold()) if word != "and"] for text in (given, label))
    return "right" if ours == theirs else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("split", type=Path)
    parser.add_argument("--htmldate", action="store_true")
    options = parser.parse_args()
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    seconds: defaultdict[str, float] = defaultdict(float)
    for html, labels in labelled_pages(options.split):
        try:
            root = parse(html)
        except Unreadable:
            root = parse("")
        start = time.process_time()
        facts = stated(root, html).facts
        seconds["date"] += time.process_time() - start
        counts["date"][outcome((facts["date"] or "")[:10], labels.get("publish_date"))] += 1
        counts["author"][outcome(facts["author"], labels.get("author"))] += 1
        if options.htmldate:
            from htmldate import find_date

            start = time.process_time()
            day = find_date(html, original_date=True)
            seconds["htmldate"] += time.process_time() - start
            counts["htmldate"][outcome(day, labels.get("publish_date"))] += 1
    print("| | Labelled | Right | Wrong | Missing | Not labelled | Given all the same | CPU ms a page |")
    for name, count in counts.items():
        right, wrong, missing, extra, none = (count[kind] for kind in _OUTCOMES)
        labelled = right + wrong + missing
        shares = " | ".join(f"{number / labelled:.1%}" for number in (right, wrong, missing))
        cost = f"{1000 * seconds[name] / count.total():.1f}" if name in seconds else ""
        print(f"| {name} | {labelled} | {shares} | {extra + none} | {extra / (extra + none):.1%} | {cost} |")


if __name__ == "__main__":
    main()
