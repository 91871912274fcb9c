CREATE TABLE originals (
    id TEXT PRIMARY KEY,
    digest TEXT NOT NULL,
    source TEXT NOT NULL,
    kind TEXT NOT NULL,
    project TEXT NOT NULL,
    created BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    packed {blob} NOT NULL
);
