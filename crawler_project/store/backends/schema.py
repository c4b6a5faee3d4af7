"""The catalogue's tables, the same on SQLite and PostgreSQL. docs/format.md explains each column."""

FORMAT_VERSION = 4

# In parts, since an upgrade keeps the earlier ones and adds the later.
SINCE_FORMAT_1 = """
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

CREATE TABLE links (
    source BIGINT NOT NULL, target BIGINT NOT NULL, kind INTEGER NOT NULL, PRIMARY KEY (source, target)
) {clustered};

CREATE TABLE moves (id INTEGER PRIMARY KEY, source TEXT NOT NULL, target TEXT NOT NULL);
CREATE TABLE families (name TEXT PRIMARY KEY, members BIGINT NOT NULL) {clustered};

CREATE TABLE workers (id BIGINT PRIMARY KEY, expires {real} NOT NULL);
CREATE TABLE hosts (name TEXT PRIMARY KEY, paced INTEGER NOT NULL, not_before {real} NOT NULL);
CREATE TABLE permits (
    host TEXT NOT NULL, worker BIGINT NOT NULL, connections INTEGER NOT NULL, PRIMARY KEY (host, worker)
);
"""

SINCE_FORMAT_2 = """
ALTER TABLE runs ADD COLUMN settings TEXT;
ALTER TABLE links ADD COLUMN text TEXT;
ALTER TABLE links ADD COLUMN fragments TEXT;
CREATE INDEX inbound ON links (target);

CREATE TABLE entries (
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
    broken_since INTEGER,
    read_as TEXT,
    {unique_url}
);
CREATE INDEX waiting ON entries (host, rank, id) WHERE due IS NOT NULL AND worker IS NULL;
CREATE INDEX leased ON entries (worker) WHERE worker IS NOT NULL;

CREATE TABLE captures (
    entry BIGINT NOT NULL,
    kind TEXT NOT NULL,
    run INTEGER NOT NULL,
    replaced INTEGER NOT NULL,

    status INTEGER NOT NULL,
    content_type TEXT NOT NULL,
    path TEXT NOT NULL,
    size BIGINT NOT NULL,
    sha256 TEXT NOT NULL,
    fetched_at {real} NOT NULL,
    title TEXT,
    noindex INTEGER NOT NULL,
    headers TEXT NOT NULL,
    fields TEXT,
    variant TEXT,
    archived TEXT,
    description TEXT,
    anchors TEXT,
    language TEXT,
    PRIMARY KEY (entry, kind, replaced)
);
CREATE INDEX earlier_bodies ON captures (sha256) WHERE replaced > 0;

CREATE TABLE replacements (entry BIGINT PRIMARY KEY, answer TEXT NOT NULL, earlier TEXT NOT NULL);
CREATE INDEX answers ON replacements (answer);
CREATE TABLE same_answers (answer TEXT PRIMARY KEY);
CREATE TABLE replaced_links (source BIGINT NOT NULL, target BIGINT, kind INTEGER, text TEXT, fragments TEXT);
CREATE INDEX replaced_sources ON replaced_links (source);

CREATE TABLE sessions (id INTEGER PRIMARY KEY, seed TEXT NOT NULL);
CREATE TABLE absent_pages (host TEXT PRIMARY KEY, location TEXT, size BIGINT NOT NULL, answer TEXT, title TEXT);
"""

SINCE_FORMAT_3 = """
ALTER TABLE entries ADD COLUMN shape {text};
ALTER TABLE entries ADD COLUMN score INTEGER;
CREATE INDEX samples ON entries (shape) WHERE score IS NOT NULL;
CREATE INDEX left_out ON entries (shape) WHERE reason = 'view' AND shape IS NOT NULL;

CREATE TABLE import_maps (host TEXT NOT NULL, name TEXT NOT NULL, url TEXT NOT NULL, PRIMARY KEY (host, name));
CREATE TABLE query_repeats (path TEXT PRIMARY KEY, links BIGINT NOT NULL);
CREATE TABLE passed_over (entry BIGINT PRIMARY KEY, family TEXT NOT NULL, stage INTEGER NOT NULL);
CREATE INDEX passed_families ON passed_over (family, stage);
CREATE TABLE were_broken (entry BIGINT PRIMARY KEY);
CREATE TABLE sign_ins (id BIGINT PRIMARY KEY, worker BIGINT NOT NULL, sealed TEXT);
CREATE TABLE past_changes (run INTEGER NOT NULL, url TEXT NOT NULL, change TEXT NOT NULL, location TEXT);
CREATE INDEX past_runs ON past_changes (run);
{entry_ids};
ALTER TABLE runs ADD COLUMN pages BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN files BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN new_bytes BIGINT NOT NULL DEFAULT 0;
"""

SINCE_FORMAT_4 = """
ALTER TABLE entries ADD COLUMN link_kind TEXT;
ALTER TABLE captures ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
CREATE TABLE acting_kinds (link_kind TEXT PRIMARY KEY, url TEXT NOT NULL, run INTEGER NOT NULL);

ALTER TABLE entries ADD COLUMN base BIGINT;
UPDATE entries SET shape = NULL, score = NULL WHERE shape IS NOT NULL;
DROP INDEX left_out;
DROP TABLE passed_over;
CREATE INDEX unweighed ON entries (id) WHERE score < 0;
CREATE TABLE noise (kind_of_page TEXT PRIMARY KEY, lines TEXT NOT NULL);

CREATE TABLE robots (origin TEXT PRIMARY KEY, rules TEXT NOT NULL);
CREATE TABLE failures (entry BIGINT PRIMARY KEY, failed_at {real} NOT NULL);

DROP VIEW IF EXISTS urls {cascade};
CREATE VIEW urls AS SELECT
    id, url, host, href, e.run, depth, roles, parent, hops, lastmod, due, rank, attempts, worker,
    state, reason, detail, change, location, e.status, elapsed, broken_since, read_as, shape, score, link_kind,
    base, e.content_type, c.headers, c.path, c.size, c.sha256, c.fetched_at, c.variant, c.archived,
    coalesce(d.title, c.title) AS title, coalesce(d.noindex, c.noindex) AS noindex,
    coalesce(d.fields, c.fields) AS fields,
    d.path AS dom_path, d.sha256 AS dom_sha256
FROM entries AS e
LEFT JOIN captures AS c ON c.entry = e.id AND c.kind = 'served' AND c.replaced = 0
LEFT JOIN captures AS d ON d.entry = e.id AND d.kind = 'rendered' AND d.replaced = 0;
"""

TABLES = SINCE_FORMAT_1 + SINCE_FORMAT_2 + SINCE_FORMAT_3 + SINCE_FORMAT_4
