CREATE TABLE ledger (
    seq {serial},
    moment BIGINT NOT NULL,
    project TEXT NOT NULL,
    run_group TEXT NOT NULL,
    source TEXT NOT NULL,
    action TEXT NOT NULL,
    kind TEXT NOT NULL,
    reason TEXT NOT NULL,
    command TEXT NOT NULL,
    original TEXT,
    tokens_whole BIGINT,
    tokens_before BIGINT,
    tokens_after BIGINT
);
CREATE INDEX ledger_by_moment ON ledger (moment);
CREATE INDEX ledger_by_original ON ledger (original, seq) WHERE original IS NOT NULL;
CREATE TABLE ledger_totals (
    span BIGINT NOT NULL,
    moment BIGINT NOT NULL,
    project TEXT NOT NULL,
    run_group TEXT NOT NULL,
    source TEXT NOT NULL,
    action TEXT NOT NULL,
    kind TEXT NOT NULL,
    reason TEXT NOT NULL,
    command TEXT NOT NULL,
    entries BIGINT NOT NULL,
    counted BIGINT NOT NULL,
    tokens_before BIGINT NOT NULL,
    tokens_after BIGINT NOT NULL,
    PRIMARY KEY (span, moment, project, run_group, source, action, kind, reason, command)
);
-- Holds all that a report needs of the longest span, in the order that it sums them.
CREATE INDEX ledger_totals_in_order ON ledger_totals (
    span, source, action, kind, reason, command, moment, project, run_group,
    entries, counted, tokens_before, tokens_after
) WHERE span = 2764800000;
CREATE TABLE ledger_runs (
    run_group TEXT NOT NULL,
    project TEXT NOT NULL,
    source TEXT NOT NULL,
    agent TEXT NOT NULL,
    switches TEXT NOT NULL,
    began BIGINT NOT NULL,
    ended BIGINT NOT NULL,
    PRIMARY KEY (run_group, project, source, agent, switches)
);
CREATE TABLE ledger_views (
    seq BIGINT PRIMARY KEY,
    bytes BIGINT NOT NULL,
    packed {blob} NOT NULL
);
