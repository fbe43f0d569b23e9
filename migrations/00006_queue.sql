-- +goose Up

-- The merge queue. An entry's state is not stored: it is derived from these rows, the claims and the branches.

ALTER TABLE projects ADD last_run bigint NOT NULL DEFAULT 0;
CREATE INDEX branches_landed ON branches (project_id, landed_at) WHERE landed_at > '0001-01-01Z';

-- Holds, approvals, offers, bumps and the lander's findings.
CREATE TABLE queue_branches (
    project_id bigint NOT NULL REFERENCES projects ON DELETE CASCADE,
    name       text COLLATE "C" NOT NULL,
    record     jsonb NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT overlane_now(),
    PRIMARY KEY (project_id, name)
);

-- The pause, the lander's lease, and whether the base passes.
CREATE TABLE queue_bases (LIKE queue_branches INCLUDING ALL,
    FOREIGN KEY (project_id) REFERENCES projects ON DELETE CASCADE);

CREATE TABLE runs (
    project_id bigint NOT NULL REFERENCES projects ON DELETE CASCADE,
    id         bigint NOT NULL,
    lander     text NOT NULL,
    serial     bigint NOT NULL,
    base       text COLLATE "C" NOT NULL,
    onto       text NOT NULL,
    commit     text COLLATE "C" NOT NULL,
    heads      jsonb NOT NULL,
    command    text NOT NULL,
    principal  text NOT NULL,
    host       text NOT NULL,
    started_at timestamptz NOT NULL,
    ended_at   timestamptz,
    outcome    text NOT NULL DEFAULT 'running',
    detail     text NOT NULL DEFAULT '',
    bytes      bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (project_id, id)
);
-- As with claim_history_id, the + 0 keeps each of these to the query that it is for.
CREATE INDEX runs_running ON runs ((project_id + 0)) WHERE ended_at IS NULL;
CREATE INDEX runs_commit ON runs (commit, (project_id + 0));

CREATE TABLE run_branches (
    project_id bigint NOT NULL,
    run        bigint NOT NULL,
    branch     text COLLATE "C" NOT NULL,
    PRIMARY KEY (project_id, run, branch),
    FOREIGN KEY (project_id, run) REFERENCES runs ON DELETE CASCADE
);
CREATE INDEX run_branches_branch ON run_branches (branch, (project_id + 0), run);

CREATE TABLE run_output (
    project_id bigint NOT NULL,
    run        bigint NOT NULL,
    start      bigint NOT NULL, -- how much the run had printed before
    data       bytea NOT NULL,
    PRIMARY KEY (project_id, run, start),
    FOREIGN KEY (project_id, run) REFERENCES runs ON DELETE CASCADE
);
