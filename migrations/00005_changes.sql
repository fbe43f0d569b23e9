-- +goose Up

-- The record of changes: whose work each commit holds, and what has landed.

CREATE TABLE changes (
    project_id bigint NOT NULL REFERENCES projects ON DELETE CASCADE,
    id         text COLLATE "C" NOT NULL,
    branch     text COLLATE "C" NOT NULL,
    depth      integer NOT NULL,
    finished   boolean NOT NULL,
    folded     boolean NOT NULL,
    made_at    timestamptz NOT NULL DEFAULT overlane_now(),
    PRIMARY KEY (project_id, id)
);

CREATE TABLE marks (
    project_id bigint NOT NULL REFERENCES projects ON DELETE CASCADE,
    commit     text COLLATE "C" NOT NULL,
    revisions  jsonb NOT NULL,
    was_base   boolean NOT NULL,
    made_at    timestamptz NOT NULL DEFAULT overlane_now(),
    PRIMARY KEY (project_id, commit)
);

CREATE TABLE landed (
    project_id bigint NOT NULL REFERENCES projects ON DELETE CASCADE,
    change     text COLLATE "C" NOT NULL,
    key        text COLLATE "C" NOT NULL,
    base       text COLLATE "C" NOT NULL, -- empty for the project's
    landed_in  text COLLATE "C" NOT NULL,
    landed_at  timestamptz NOT NULL,
    PRIMARY KEY (project_id, change, key, base)
);

-- A branch has a reading of its holder's head, and one of the pushed head if that differs.
CREATE TABLE readings (
    project_id bigint NOT NULL REFERENCES projects ON DELETE CASCADE,
    branch     text COLLATE "C" NOT NULL,
    pushed     boolean NOT NULL,
    head       text NOT NULL,
    forks      jsonb NOT NULL,
    examined   text NOT NULL,
    commits    jsonb NOT NULL,
    stopped    boolean NOT NULL,
    unread     text NOT NULL,
    read_at    timestamptz NOT NULL,
    PRIMARY KEY (project_id, branch, pushed)
);

ALTER TABLE branches
    ADD landed_at    timestamptz NOT NULL DEFAULT '0001-01-01Z',
    -- When its landing was reset away.
    ADD withdrawn_at timestamptz NOT NULL DEFAULT '0001-01-01Z';
UPDATE branches SET landed_at = updated_at WHERE landed_in <> '';
