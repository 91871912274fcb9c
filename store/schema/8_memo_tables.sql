-- The memo held every kind of record in one column. Each kind gets a table, and a key's or value's shape tells which.
CREATE TABLE memo_results (
    name TEXT PRIMARY KEY,
    created BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    size BIGINT NOT NULL,
    digest TEXT NOT NULL,
    conversation TEXT NOT NULL,
    place BIGINT NOT NULL,
    edits {blob} NOT NULL
);
CREATE TABLE memo_clearings (
    name TEXT PRIMARY KEY,
    created BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    size BIGINT NOT NULL,
    clearing {blob} NOT NULL
);
CREATE TABLE memo_pulses (
    name TEXT PRIMARY KEY,
    created BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    size BIGINT NOT NULL,
    pulse {blob} NOT NULL
);
CREATE TABLE memo_terse (
    name TEXT PRIMARY KEY,
    created BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    size BIGINT NOT NULL,
    is_terse INTEGER NOT NULL
);
-- These results name no conversation, and their digest is their key.
INSERT INTO memo_results SELECT digest, 0, expires, size, digest, '', 0, edits FROM memo
WHERE length(digest) = 64 AND substr(edits, 1, 1) = CAST('[' AS {blob});
INSERT INTO memo_clearings SELECT digest, 0, expires, size, edits FROM memo WHERE length(digest) > 64;
INSERT INTO memo_pulses SELECT digest, 0, expires, size, edits FROM memo WHERE substr(edits, 1, 1) = CAST('{{' AS {blob});
INSERT INTO memo_terse SELECT digest, 0, expires, size, 1 FROM memo WHERE edits = CAST('true' AS {blob});
INSERT INTO memo_terse SELECT digest, 0, expires, size, 0 FROM memo WHERE edits = CAST('false' AS {blob});
DROP TABLE memo;
CREATE INDEX memo_results_by_digest ON memo_results (digest);
CREATE INDEX memo_results_by_expiry ON memo_results (expires);
CREATE INDEX memo_clearings_by_expiry ON memo_clearings (expires);
CREATE INDEX memo_pulses_by_expiry ON memo_pulses (expires);
CREATE INDEX memo_terse_by_expiry ON memo_terse (expires);
