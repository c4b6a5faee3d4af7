"""The catalogue's tables, the same on SQLite and PostgreSQL. docs/format.md explains each column."""

FORMAT_VERSION = 1

TABLES = """
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    plan TEXT NOT NULL,
    started_at {real} NOT NULL,
    resumed_at {real},
    finished_at {real},
    swept BIGINT NOT NULL DEFAULT 0,
    queued BIGINT NOT NULL DEFAULT 0,
    done BIGINT NOT NULL DEFAULT 0,
    failed BIGINT NOT NULL DEFAULT 0,
    bytes BIGINT NOT NULL DEFAULT 0,
    changes TEXT
);

CREATE TABLE urls (
    id {id} PRIMARY KEY,
    url {text} NOT NULL,
    host {text} NOT NULL,
    href TEXT,
    run INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    roles INTEGER NOT NULL,
    parent BIGINT,
    hops INTEGER NOT NULL,
    lastmod {real},

    due {real},
    rank INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    worker BIGINT,

    state TEXT NOT NULL,
    reason TEXT,
    detail TEXT,
    change TEXT,
    location TEXT,
    status INTEGER,
    elapsed {real},

    content_type TEXT,
    headers TEXT,
    path TEXT,
    size BIGINT,
    sha256 TEXT,
    fetched_at {real},
    title TEXT,
    noindex INTEGER,
    fields TEXT,
    {unique_url}
);
CREATE INDEX waiting ON urls (host, rank, id) WHERE due IS NOT NULL AND worker IS NULL;
CREATE INDEX leased ON urls (worker) WHERE worker IS NOT NULL;

CREATE TABLE links (
    source BIGINT NOT NULL, target BIGINT NOT NULL, kind INTEGER NOT NULL, PRIMARY KEY (source, target)
) {clustered};

CREATE TABLE moves (id INTEGER PRIMARY KEY, source TEXT NOT NULL, target TEXT NOT NULL);
CREATE TABLE families (name TEXT PRIMARY KEY, members BIGINT NOT NULL) {clustered};

CREATE TABLE workers (id BIGINT PRIMARY KEY, expires {real} NOT NULL);
CREATE TABLE hosts (name TEXT PRIMARY KEY, paced INTEGER NOT NULL, not_before {real} NOT NULL);
CREATE TABLE permits (
    host TEXT NOT NULL, worker BIGINT NOT NULL, connections INTEGER NOT NULL, PRIMARY KEY (host, worker)
)
"""
