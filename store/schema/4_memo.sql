CREATE TABLE memo (
    digest TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    expires BIGINT NOT NULL,
    size BIGINT NOT NULL,
    edits {blob} NOT NULL
);
CREATE INDEX memo_by_expiry ON memo (expires);
