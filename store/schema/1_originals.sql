-- An expired original stays for a while with no bytes and a size of 0, so that its id reads as expired.
-- `created` is seconds since 1970; `expires` is milliseconds on the store's clock.
CREATE TABLE originals (
    id TEXT NOT NULL,
    project TEXT NOT NULL,
    digest TEXT NOT NULL,
    source TEXT NOT NULL,
    kind TEXT NOT NULL,
    created BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    size BIGINT NOT NULL,
    packed {blob},
    PRIMARY KEY (id, project)
);
CREATE INDEX originals_held ON originals (expires) WHERE size > 0;
CREATE INDEX originals_gone ON originals (expires) WHERE size = 0;
-- One row: running totals, so that no write has to count, and the store's clock as last read.
CREATE TABLE store_state (
    originals BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    refused BIGINT NOT NULL,
    clock BIGINT NOT NULL,
    wall BIGINT NOT NULL,
    uptime BIGINT NOT NULL
);
INSERT INTO store_state VALUES (0, 0, 0, 0, 0, 0);
