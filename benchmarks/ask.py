"""Questions: how well `ask` ranks, by words alone and with a model, and how soon it answers.

    python -m benchmarks.ask DATA [xquad] [cranfield] [manual] [chinese] [speed] [--model NAME] [--keep FOLDER]

DATA is a folder with these public files:

- xquad.en.json and xquad.zh.json, and any more languages, from https://github.com/google-deepmind/xquad.
  XQuAD is by Mikel Artetxe, Sebastian Ruder and Dani Yogatama (2019), under CC BY-SA 4.0.
- cran.all.1400, cran.qry and cranqrel, from https://ir.dcs.gla.ac.uk/resources/test_collections/cran/.
  The Cranfield collection is by Cyril Cleverdon and his colleagues (1966).

Each paragraph or abstract becomes a page of a site, which is then crawled.
"""

import argparse
import json
import logging
import math
import re
import statistics
import sys
import time
import tomllib
from collections import defaultdict
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

from benchmarks import measure
from benchmarks.search import CHINESE, LARGE, MANUAL, _verdict
from benchmarks.sites import fetch, isolated, served
from crawler_project import open_crawl
from crawler_project.api.site import Site
from crawler_project.search.excerpt import excerpt_of
from crawler_project.search.passages import SIZE
from crawler_project.search.snippets import width_of
from crawler_project.text.blocks import plain

Judgments = list[tuple[str, set[str]]]  # each question, with the names of the pages that answer it
Pages = dict[str, tuple[str, str]]  # the title and the text of each

REFERENCE = r"/(sql|app)-"  # the manual's pages on SQL commands and on programs
_EVERYDAY, _EVERYDAY_CHINESE = (
    tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))
    for name in ("ask_questions.toml", "ask_questions_zh.toml")
)
_FIRST_LINES = 350  # columns, which are nine lines on a phone


def crawled(site: str | Path, folder: Path) -> Path:
    if not folder.exists():
        with served(site) as url:
            line = measure.ours([url], folder, OFFSITE_ASSETS=False)
            measure.check(measure.start(line).wait() == 0, f"the crawl of {site}")
    return folder


def published(pages: Pages, folder: Path) -> Path:
    with measure.scratch() as root:
        root.chmod(0o755)
        for name, (title, text) in pages.items():
            page = f"<meta charset=utf-8><title>{escape(title)}</title><main><p>{escape(text)}</main>"
            (root / f"{name}.html").write_text(page)
        (root / "index.html").write_text("".join(f'<a href="{name}.html"></a>' for name in pages))
        return crawled(root, folder)


def ranking(site: Site, question: str, limit: int, only: str | None = None) -> list[str]:
    """The names of the pages that have the best passages."""
    return list(dict.fromkeys(Path(passage.url).stem for passage in site.ask(question, limit, only=only)))


def ndcg(folder: Path, judged: Judgments, model: str | None = None) -> float:
    """At 10, with each page relevant or not."""

    def gain(ranked: list[str], right: set[str]) -> float:
        return sum(1 / math.log2(place) for place, name in enumerate(ranked[:10], 2) if name in right)

    with open_crawl(folder, embedding_model=model) as site:
        return statistics.mean(gain(ranking(site, asked, 20), right) / gain([*right], right) for asked, right in judged)


def compared(name: str, folder: Path, judged: Judgments, model: str, targets: tuple[float, float]) -> bool:
    alone, fused = ndcg(folder, judged), ndcg(folder, judged, model)
    facts = f"{name}, {len(judged):,} questions: nDCG@10 {alone:.3f} by words, {fused:.3f} with the model"
    return _verdict(facts, alone >= targets[0] and fused >= max(targets[1], alone))


def xquad(data: Path, work: Path, model: str) -> bool:
    met = []
    for file in sorted(data.glob("xquad.*.json")):
        paragraphs = [one for article in json.loads(file.read_bytes())["data"] for one in article["paragraphs"]]
        pages = {str(number): ("", one["context"]) for number, one in enumerate(paragraphs)}
        judged = [(asked["question"], {str(number)}) for number, one in enumerate(paragraphs) for asked in one["qas"]]
        target = 0.95 if file.stem in ("xquad.en", "xquad.zh") else 0
        met.append(compared(file.stem, published(pages, work / file.stem), judged, model, (target, target)))
        _print_excerpts(work / file.stem, paragraphs)
    measure.check(met, f"{data} has no xquad.*.json")
    return all(met)


def _print_excerpts(folder: Path, paragraphs: list[dict[str, Any]]) -> None:
    """Of the questions whose first passage is right, how many have the answer in the first lines that are shown."""

    def is_shown(answer: str, text: str) -> bool:
        return answer in text and width_of(text[: text.index(answer)] + answer) <= _FIRST_LINES

    shown = []
    with open_crawl(folder) as site:
        for number, asked in ((number, asked) for number, one in enumerate(paragraphs) for asked in one["qas"]):
            found = site.answers(asked["question"], 1, size=SIZE, noindex=False, only=None, exclude=None)
            for passage in (one for one in found.passages if Path(one.url).stem == str(number)):
                texts = (excerpt_of(passage, found.terms).markdown, passage.text)
                shown.append([is_shown(asked["answers"][0]["text"], plain(text)) for text in texts])
    best, top = map(statistics.mean, zip(*shown, strict=True))
    print(f"    the answer is in the first lines for {best:.0%} from the best sentence, and {top:.0%} from the top")


def cranfield(data: Path, work: Path, model: str) -> bool:
    abstracts, right = _entries(data / "cran.all.1400"), defaultdict(set)
    pages = {str(number): (entry["T"], entry["W"]) for number, entry in enumerate(abstracts, 1)}
    for question, abstract, grade in map(str.split, (data / "cranqrel").read_text().strip().splitlines()):
        if int(grade) > 0:
            right[int(question)].add(abstract)
    # The judgments count the questions in their order, and not by their own numbers.
    judged = [(entry["W"], right[number]) for number, entry in enumerate(_entries(data / "cran.qry"), 1)]
    return compared("Cranfield", published(pages, work / "cranfield"), judged, model, (0.38, 0.42))


def _entries(file: Path) -> list[dict[str, str]]:
    entries = (re.split(r"^\.([TABW])$", one, flags=re.M) for one in re.split(r"^\.I ", file.read_text(), flags=re.M))
    return [dict(zip(fields[1::2], map(str.strip, fields[2::2]), strict=True)) for fields in entries if fields[1:]]


def manual(data: Path, work: Path, model: str) -> bool:
    folder, answered = crawled(MANUAL, work / MANUAL), []
    for name in (None, model):
        with open_crawl(folder, embedding_model=name) as site:
            start = time.process_time()
            answered.append(
                sum(bool({*right} & {*ranking(site, asked, 5, REFERENCE)}) for asked, right in _EVERYDAY.items())
            )
            seconds, passages = time.process_time() - start, [*site.chunks(only=REFERENCE)]
    facts = f"{len({one.url for one in passages})} pages of {MANUAL}, {len(passages):,} passages, {seconds:.0f} CPU s"
    found = f"{answered[0]} of {len(_EVERYDAY)} by words, {answered[1]} with the model"
    return _verdict(
        f"{facts}: a right page in the first five passages for {found}", answered[1] >= 0.8 * len(_EVERYDAY)
    )


def chinese(data: Path, work: Path, model: str) -> bool:
    """By words alone."""

    def place(question: str, right: list[str]) -> int:
        numbers = ([heading.partition(". ")[0] for heading in one.headings] for one in site.ask(question))
        return next((place for place, found in enumerate(numbers, 1) if {*right} & {*found}), 0)

    with open_crawl(crawled(CHINESE, work / CHINESE)) as site:
        places = [place(*pair) for pair in _EVERYDAY_CHINESE.items()]
    for name, some in (("tuning", places[::2]), ("held-out", places[1::2])):
        found = f"first for {some.count(1)}, and among five for {sum(map(bool, some))}"
        print(f"  {CHINESE}, {len(some)} {name} questions: a right section is {found}")
    return sum(map(bool, places)) >= 0.75 * len(places)


def speed(data: Path, work: Path, model: str) -> bool:
    """By words alone. The questions are the everyday ones and Cranfield's, which are long."""
    folder = crawled(LARGE, work / LARGE)
    cost = measure.measure([sys.executable, "-m", "scrapy", "ask", "thread", f"--dir={folder}"])
    measure.check(cost.status == 0, "the first question")
    print(f"  {LARGE}, the first question: {cost}, {(folder / 'search.db').stat().st_size / 1e6:.0f} MB on disk")
    questions = [*_EVERYDAY, *(entry["W"] for entry in _entries(data / "cran.qry"))]
    questions += ["Which method of this class returns the value of the specified object, or throws an exception?"] * 20
    walls, cpus = [], []
    with open_crawl(folder) as site:
        for question in questions:
            wall, cpu = time.perf_counter(), time.process_time()
            site.ask(question)
            walls.append((time.perf_counter() - wall) * 1000)
            cpus.append((time.process_time() - cpu) * 1000)
    wall, cpu = (statistics.quantiles(times, n=20)[-1] for times in (walls, cpus))
    print(f"  CPU: median {statistics.median(cpus):.0f} ms, p95 {cpu:.0f} ms")
    return _verdict(f"wall: median {statistics.median(walls):.0f} ms, p95 {wall:.0f} ms (target: 200 ms)", wall < 200)


def main() -> None:
    parts: dict[str, Callable[[Path, Path, str], bool]] = {
        part.__name__: part for part in (xquad, cranfield, manual, chinese, speed)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"{', '.join(parts)} (default: all)")
    parser.add_argument("--model", default="Xenova/all-MiniLM-L6-v2")
    parser.add_argument("--keep", type=Path, help="a folder for the crawls, so that the next run need not embed again")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {unknown.pop()}")
    from crawler_project.search.model import load_model

    load_model(options.model)  # while there is a network
    fetch(MANUAL, CHINESE, LARGE)
    isolated()
    logging.disable()
    with measure.scratch() as work:
        met = [parts[name](options.data, options.keep or work, options.model) for name in options.parts or parts]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
