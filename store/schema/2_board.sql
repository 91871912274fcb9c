CREATE TABLE boards (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    seq BIGINT NOT NULL DEFAULT 0,
    plan_seq BIGINT NOT NULL DEFAULT 0,
    goal TEXT NOT NULL DEFAULT '',
    goal_author TEXT NOT NULL DEFAULT '',
    goal_seq BIGINT NOT NULL DEFAULT 0,
    goal_changed BIGINT NOT NULL DEFAULT 0,
    UNIQUE (project, name)
);
CREATE TABLE board_agents (
    board TEXT NOT NULL,
    agent TEXT NOT NULL,
    run_group TEXT NOT NULL,
    seen BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    PRIMARY KEY (board, agent, run_group)
);
CREATE TABLE board_tasks (
    board TEXT NOT NULL,
    id BIGINT NOT NULL,
    title TEXT NOT NULL,
    detail TEXT NOT NULL,
    status TEXT NOT NULL,
    owner TEXT NOT NULL,
    former_owner TEXT NOT NULL,
    seq BIGINT NOT NULL,
    detail_seq BIGINT NOT NULL,
    changed BIGINT NOT NULL,
    comes_after TEXT NOT NULL,
    PRIMARY KEY (board, id)
);
CREATE INDEX board_tasks_by_seq ON board_tasks (board, seq);
CREATE INDEX board_tasks_unfinished ON board_tasks (board, id) WHERE status <> 'done';
CREATE TABLE board_steps (
    board TEXT NOT NULL,
    task BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    agent TEXT NOT NULL,
    run_group TEXT NOT NULL,
    status TEXT NOT NULL,
    owner TEXT NOT NULL,
    taken_from TEXT NOT NULL,
    created BIGINT NOT NULL,
    PRIMARY KEY (board, task, seq)
);
CREATE TABLE board_notes (
    board TEXT NOT NULL,
    seq BIGINT NOT NULL,
    author TEXT NOT NULL,
    recipient TEXT NOT NULL,
    body TEXT NOT NULL,
    created BIGINT NOT NULL,
    pastes TEXT NOT NULL,
    run_group TEXT NOT NULL,
    PRIMARY KEY (board, seq)
);
CREATE TABLE board_locks (
    board TEXT NOT NULL,
    path TEXT NOT NULL,
    holder TEXT NOT NULL,
    created BIGINT NOT NULL,
    PRIMARY KEY (board, path)
);
