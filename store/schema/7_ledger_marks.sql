-- Both are NULL where they are unknown. `omissions` says what the view left out, as compressed JSON.
ALTER TABLE ledger_views ADD COLUMN omissions {blob};
ALTER TABLE ledger_views ADD COLUMN exit_code BIGINT;
