ALTER TABLE board_tasks ADD COLUMN priority TEXT NOT NULL DEFAULT 'normal';
ALTER TABLE board_tasks ADD COLUMN editor TEXT NOT NULL DEFAULT '';
ALTER TABLE board_locks ADD COLUMN tasks TEXT NOT NULL DEFAULT '';
ALTER TABLE board_notes ADD COLUMN task BIGINT NOT NULL DEFAULT 0;
ALTER TABLE board_notes ADD COLUMN kind TEXT NOT NULL DEFAULT 'note';
CREATE INDEX board_notes_by_kind ON board_notes (board, kind, seq);
CREATE INDEX board_notes_by_task ON board_notes (board, task, seq) WHERE task > 0;
-- Set when a board is archived: `expires` is milliseconds on the store's clock, and `size` counts towards its cap.
ALTER TABLE boards ADD COLUMN expires BIGINT NOT NULL DEFAULT 0;
ALTER TABLE boards ADD COLUMN size BIGINT NOT NULL DEFAULT 0;
CREATE INDEX boards_archived ON boards (expires) WHERE expires > 0;
-- One row for each agent that a note must reach. `state` goes from new to sent to confirmed.
CREATE TABLE board_mail (
    board TEXT NOT NULL,
    note BIGINT NOT NULL,
    agent TEXT NOT NULL,
    sender TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'new',
    receipt TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (board, note, agent)
);
CREATE INDEX board_mail_due ON board_mail (board, agent, note) WHERE state <> 'confirmed';
CREATE INDEX board_mail_new ON board_mail (board, sender, agent) WHERE state = 'new';
-- The name that a client's own id for an agent goes by on a board.
CREATE TABLE board_callers (
    caller TEXT NOT NULL,
    board TEXT NOT NULL,
    agent TEXT NOT NULL,
    PRIMARY KEY (caller, board)
);
-- Nothing says which earlier notes were read. Those since the day before an agent's last call are sent to it.
INSERT INTO board_mail (board, note, agent, sender)
SELECT board, seq, recipient, author FROM board_notes AS note
WHERE recipient NOT IN ('', author) AND created + 86400 >= COALESCE(
    (SELECT MAX(seen) FROM board_agents WHERE board = note.board AND agent = note.recipient), 0
);
INSERT INTO board_mail (board, note, agent, sender)
SELECT note.board, seq, agent, author FROM board_notes AS note
JOIN (SELECT board, agent, MAX(seen) AS seen FROM board_agents GROUP BY board, agent) AS team ON team.board = note.board
WHERE author = 'human' AND recipient = '' AND agent <> 'human' AND created + 86400 >= seen;
