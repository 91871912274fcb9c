-- A team server's bearer tokens. `digest` is the SHA-256 of the secret, and `created` is seconds since 1970.
CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    created BIGINT NOT NULL
);
