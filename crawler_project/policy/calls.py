"""Classifies a script's POST by its URL, headers and body: a read, a write, or unknown."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from crawler_project.policy.address import ID, Address
from crawler_project.policy.verbs import Verb, name_changes, name_reads, verb_in_name, verb_of
from crawler_project.web.patterns import lazy

_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")
_OPERATION_KEYS = ("action", "method", "op", "operation", "operationName", "cmd", "do", "act")
_NOT_CODE = lazy(r'"""[\s\S]*?(?:"""|\Z)|"(?:[^"\\\n]|\\.)*+"?|#[^\n\r]*+')  # GraphQL's strings and comments
_MUTATION = lazy(r"(?:^|\})[\s,\ufeff]*+mutation\b")
_QUERY = lazy(r"[\s,\ufeff]*+(?:\{|(?:query|fragment)\b[^{]*+\{)")
_RENEWAL = lazy(r"(?:(?:access|refresh|csrf)[-_]?)?token|refresh", re.I)
_ABOVE_RENEWAL = lazy(r"[\w-]*api|v\d+|o?auth\w*|sessions?|token|jwt|connect|identity", re.I)  # not /user/token
_REPORT = lazy(r"rum|beacon|telemetry|analytics|collect|track(?:ing)?|heartbeat|ping|envelope|csp-report", re.I)
_LONGEST_BODY = 1_000_000  # bytes; more is an upload


class Post(NamedTuple):
    url: str
    headers: Mapping[str, str]  # names in lower case
    body: bytes


def writes(call: Post) -> bool:
    address, operations = Address(call.url), _operations(call)
    methods = [call.headers.get(name) for name in _OVERRIDES] + [fields.get("_method") for fields in operations]
    if any(method and str(method).upper() not in ("GET", "POST") for method in methods):
        return True
    if any(_MUTATION.search(_graphql(fields)) for fields in operations):
        return True
    names = [*address.steps[-1:], *(name for fields in operations if not _graphql(fields) for name in _names(fields))]
    return any(verb_in_name(name) >= Verb.PLAIN for name in names)


def only_reports(url: str) -> bool:
    """Whether it is an analytics or telemetry call, which brings nothing that the page shows."""
    return any(map(_REPORT.fullmatch, Address(url).steps[-1:]))


def reads(call: Post) -> bool:
    """A batch reads only if each of its operations does."""
    address = Address(call.url)
    return len(call.body) <= _LONGEST_BODY and all(_reads(fields, address) for fields in _operations(call))


def _reads(fields: Mapping[str, Any], address: Address) -> bool:
    if _QUERY.match(_graphql(fields)):
        return True
    words = [step for step in address.steps if not ID.fullmatch(step)]
    if any(name_changes(word) or verb_of(word) >= Verb.PLAIN for word in words):
        return False
    if (names := list(_names(fields))) or not words:
        return bool(names) and all(map(name_reads, names))
    # A POST to /posts/5/view may record a view, and one to a plural such as /api/lists creates an item.
    last = words[-1].rpartition(".")[2]
    is_collection = last.lower() != "queries" and last.endswith("s") and name_reads(last[:-1]) and last.islower()
    if address.step_after_object.lower() == "view" or is_collection:
        return False
    return name_reads(last) or _renews_session(last, fields, address)


def _renews_session(name: str, fields: Mapping[str, Any], address: Address) -> bool:
    """Whether the call only refreshes an access token, which an app must do before it can read anything.

    A call that creates a new token has other fields, such as the token's name.
    """
    only_asks = not fields or "refresh" in str(fields.keys() | {str(fields.get("grant_type"))}).lower()
    return bool(_RENEWAL.fullmatch(name)) and only_asks and all(map(_ABOVE_RENEWAL.fullmatch, address.steps[:-1]))


def _operations(call: Post) -> list[dict[str, Any]]:
    """The fields of the body, with those of the query. JSON may hold several operations."""
    text = call.body[:_LONGEST_BODY].decode(errors="replace")
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = _form_fields(text, call.headers.get("content-type", ""))
    in_url = dict(parse_qsl(call.url.partition("?")[2]))
    members = (body if isinstance(body, list) else [body]) or [{}]
    return [in_url | (member if isinstance(member, dict) else {}) for member in members]


def _form_fields(text: str, content_type: str) -> dict[str, str]:
    if "multipart/" in content_type:
        return dict(re.findall(r'; name="([^"]*)"\r\n\r\n([^\r]*)', text))
    is_graphql = "graphql" in content_type or re.match(r"\s*(?:mutation|query)\b[^=]*\{", text)
    return {"query": text} if is_graphql else dict(parse_qsl(text))


def _graphql(fields: Mapping[str, Any]) -> str:
    query = fields.get("query")
    return _NOT_CODE.sub(" ", query) if isinstance(query, str) and "{" in query else ""


def _names(fields: Mapping[str, Any]) -> Iterator[str]:
    """The operation names in the fields, as in JSON-RPC or a persisted GraphQL query."""
    for key in _OPERATION_KEYS:
        if isinstance(name := fields.get(key), str) and name:
            yield name.rpartition(".")[2]
