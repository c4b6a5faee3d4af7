"""Which hosts get the user's password and extra headers: those that the user named, and no other."""

from base64 import b64encode
from urllib.parse import unquote_to_bytes

from crawler_project.config.options import PLAIN_HEADERS, Options
from crawler_project.web import urls
from crawler_project.web.scope import site_of
from crawler_project.web.secrets import concealed, secret_parameters, with_parameters


def _basic(secret: bytes) -> str:
    return "Basic " + b64encode(secret).decode()


class Credentials:
    """Reads DEFAULT_REQUEST_HEADERS, HTTPAUTH_USER, HTTPAUTH_PASS, HTTPAUTH_DOMAIN and the seeds' own passwords."""

    def __init__(self, options: Options) -> None:
        given = options.default_request_headers
        self.public = {name: value for name, value in given.items() if name in PLAIN_HEADERS}
        private = {name: value for name, value in given.items() if name not in PLAIN_HEADERS}
        self.private_names = list(private)
        self._domain = (options.httpauth_domain or "").lower().lstrip(".")
        self._password: dict[str, str] = {}
        if options.httpauth_user or options.httpauth_pass:
            secret = f"{options.httpauth_user or ''}:{options.httpauth_pass or ''}"
            self._password = {"Authorization": _basic(secret.encode())}
        common = private if self._domain else private | self._password

        self._by_site = {prefix.site: common for prefix in options.include_prefixes}
        self._plain_http: set[str] = set()  # sites that the user reaches without TLS
        for seed in options.seeds:
            userinfo, _, host = urls.host_of(seed).rpartition("@")
            site = site_of(host)
            self._by_site.setdefault(site, common)
            if userinfo:
                secret = userinfo if ":" in userinfo else userinfo + ":"
                self._by_site[site] = common | {"Authorization": _basic(unquote_to_bytes(secret))}
            if seed.startswith("http:"):
                self._plain_http.add(site)
        self._plain_http.update(p.site for p in options.include_prefixes if p.origin.startswith("http:"))
        # Maps each placeholder to the secret query parameter it hides. Keyed by site, and by seed without its scheme.
        self._secret_pairs: dict[str, dict[str, str]] = {}
        for seed in options.seeds:
            if stand_ins := secret_parameters(seed):
                for key in _site_and_target(concealed(urls.without_userinfo(seed))):
                    self._secret_pairs.setdefault(key, {}).update({new: old for old, new in stand_ins.items()})
        in_seeds = {pair.partition("=")[2] for pairs in self._secret_pairs.values() for pair in pairs.values()}
        self.tokens = [*in_seeds, *(value for name, value in private.items() if name != "Cookie")]
        self.any = bool(self._password or any(self._by_site.values()))

    def headers_for(self, url: str) -> dict[str, str]:
        host = urls.host_of(url)
        site, name = site_of(host), urls.hostname_of(host)
        if url.startswith("http:") and site not in self._plain_http:
            return {}
        headers = self._by_site.get(site, {})
        in_domain = self._domain and (self._domain in (host, name) or name.endswith("." + self._domain))
        return self._password | headers if in_domain else headers

    def revealed(self, url: str) -> str:
        """The URL to send, with a seed's secret parameters put back. Everywhere else, URLs have placeholders."""
        if not self._secret_pairs:
            return url
        site, name = _site_and_target(url)
        return with_parameters(url, self._secret_pairs.get(name) or self._secret_pairs.get(site, {}))


def _site_and_target(url: str) -> tuple[str, str]:
    _, host, target = urls.split(url.partition("#")[0])
    return site_of(host), site_of(host) + target
