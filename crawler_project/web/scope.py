"""Which pages belong to the crawl: URL prefixes, and how a seed's redirect moves them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from crawler_project.web import urls


def site_of(host: str) -> str:
    return host.removeprefix("www.")


class Prefix(NamedTuple):
    """With no `origin` it covers http and https, with and without `www.`; with no `site`, any host."""

    site: str
    path: str
    origin: str = ""

    @classmethod
    def of(cls, url: str, *, exact: bool = False) -> "Prefix":
        _, host, target = urls.split(url)
        return cls(site_of(host), target, urls.origin_of(url) if exact else "")

    def __str__(self) -> str:
        return urls.readable((self.origin or self.site) + self.path)


class Prefixes:
    """A set of prefixes. A match costs one look-up for each length that a site's paths have, however many they are."""

    def __init__(self, prefixes: Iterable[Prefix] = ()) -> None:
        self.by_site: dict[str, dict[Prefix, int]] = {}  # with how often each was added
        self._lengths: dict[str, set[int]] = {}
        for prefix in prefixes:
            self.add(prefix)

    def add(self, prefix: Prefix) -> None:
        group = self.by_site.setdefault(prefix.site, {})
        group[prefix] = group.get(prefix, 0) + 1
        self._lengths.setdefault(prefix.site, set()).add(len(prefix.path))

    def remove(self, prefix: Prefix) -> None:
        """Undoes one `add`. A prefix that was added twice stays."""
        group = self.by_site[prefix.site]
        group[prefix] -= 1
        if not group[prefix]:
            del group[prefix]

    def match(self, url: str) -> Prefix | None:
        scheme, host, target = urls.split(url)
        for site in (site_of(host), ""):
            for length in self._lengths.get(site, ()):
                group, path = self.by_site[site], target[:length]
                if (key := (site, path, "")) in group or (key := (site, path, f"{scheme}://{host}")) in group:
                    return Prefix(*key)
        return None


def _folder(url: str) -> Prefix:
    _, host, path = urls.split(url.partition("#")[0].partition("?")[0])
    return Prefix(site_of(host), path[: path.rfind("/") + 1])


def _named_folder(reached: Prefix, *asked: str) -> str | None:
    """`/docs/`, if `/docs` was asked for and led into it."""
    folders = (Prefix.of(url).path + "/" for url in asked)
    return next((folder for folder in folders if reached.path.startswith(folder)), None)


class Scope:
    """`include` if given, else each seed's folder. It follows the seeds' redirects."""

    def __init__(self, seeds: Sequence[str], include: Sequence[Prefix] = ()) -> None:
        self._folders = {seed: _folder(seed) for seed in seeds}
        self._given = bool(include)
        self.sites = {folder.site for folder in self._folders.values()}
        placed = [p._replace(site=site) for p in include for site in ([p.site] if p.site else self.sites)]
        self._prefixes = Prefixes(placed or self._folders.values())
        self.sites.update(self._prefixes.by_site)
        self.moves: dict[str, str] = {}
        self._seed_of = {seed: seed for seed in self._folders}  # for each URL that a seed has led to
        self._landed: dict[str, Prefix] = {}  # what each seed's latest hop added
        self._listed: list[str] = []  # the prefixes as text, until the next move

    def __contains__(self, url: str) -> bool:
        return self._prefixes.match(url) is not None

    def has_host(self, host: str) -> bool:
        return site_of(host) in self.sites

    def prefixes(self) -> list[str]:
        self._listed = self._listed or sorted({str(p) for group in self._prefixes.by_site.values() for p in group})
        return self._listed.copy()

    def move(self, source: str, target: str) -> None:
        """Notes that a seed, or the URL that it led to, redirects."""
        seed = self._seed_of.get(source)
        if source in self.moves or not seed or not target.startswith(urls.WEB):
            return
        self.moves[source], self._listed = target, []
        self._seed_of.setdefault(target, seed)
        self.sites.add(Prefix.of(target).site)
        if self._given:
            self._carry_prefixes(source, target)
            return
        # Only the end of a seed's redirects counts, not a consent or login page on the way.
        if passed := self._landed.get(seed):
            self._prefixes.remove(passed)
        new, home = _folder(target), _folder(seed)
        if Prefix.of(seed) != home and (named := _named_folder(new, seed, source)):
            new = new._replace(path=named)
            if self._folders.pop(seed, None):
                self._prefixes.remove(home)
        elif new.path.startswith(home.path):
            new = new._replace(path=home.path)
        self._landed[seed] = new
        self._prefixes.add(new)

    def _carry_prefixes(self, source: str, target: str) -> None:
        moved = Prefix.of(target, exact=True)
        for prefix in list(self._prefixes.by_site.get(Prefix.of(source).site, ())):
            self._prefixes.add(Prefix(moved.site, prefix.path, prefix.origin and moved.origin))
